/* Frames that the caller sends batch by batch. */
#include "api/library/state.h"

#include "base/clock.h"

#include <inttypes.h>
#include <math.h>
#include <sched.h>

/* The copy of a 16 MiB batch takes about this long at 34 GB/s. */
#define SPIN_SECONDS 500e-6

static void announce_handover(sl_pipeline *p)
{
    p->handovers++;
    pthread_cond_broadcast(&p->changed);
}

/* A nap, for a wait that began at `since`. In a long push the caller and a source's thread pass
 * every slot to and fro, and waking each other would add a sixth to its time. So they spin. */
static void await_handover(sl_pipeline *p, double since)
{
    if (!p->pushing || !p->copiers || sl_now() >= since + SPIN_SECONDS) {
        sl_pipeline_nap(p, INFINITY);
        return;
    }
    const unsigned seen = p->handovers;
    pthread_mutex_unlock(&p->mutex);
    while ((p->handovers == seen && sl_now() < since + SPIN_SECONDS) ||
           pthread_mutex_trylock(&p->mutex) != 0)
        sched_yield();
}

/* On the source's own thread. It never takes back a buffer that the caller may be filling. */
sl_status sl_inlet_await_push(const sl_node *node, sl_read *request, sl_error *err)
{
    sl_inlet *inlet = (sl_inlet *)sl_gate_of(node);
    sl_pipeline *p = inlet->gate.pipeline;
    pthread_mutex_lock(&p->mutex);
    request->ended = false;
    inlet->offer = request;
    announce_handover(p);
    const double since = sl_now();
    while (inlet->offer && !p->abandoned &&
           (p->reserved || !(p->pushes_ended || sl_stopping(node))))
        await_handover(p, since);
    request->ended = inlet->offer && p->pushes_ended;
    inlet->offer = NULL;
    pthread_mutex_unlock(&p->mutex);
    return sl_fence_wait(&inlet->gate.fence, err);
}

/* The first pushed inlet after `inlet`, or with NULL, the first of all. */
static sl_inlet *next_pushed(const sl_pipeline *p, sl_inlet *inlet)
{
    for (int i = inlet ? (int)(inlet - p->inlets) + 1 : 0; i < p->inlet_count; i++) {
        if (p->inlets[i].array.pushed)
            return &p->inlets[i];
    }
    return NULL;
}

bool sl_pipeline_has_room(const sl_pipeline *p)
{
    bool room = p->pushed_count > 0 && !p->reserved && !p->pushes_ended;
    for (sl_inlet *inlet = NULL; (inlet = next_pushed(p, inlet));)
        room &= inlet->offer != NULL;
    return room;
}

static sl_status check_turn(sl_call *call, const sl_pipeline *p)
{
    if (p->pushed_count == 0)
        return sl_call_refuse(call, "no node was fed with 'pushed'");
    if (p->pushing)
        return sl_call_refuse(call, "another thread is pushing");
    if (p->reserved)
        return sl_call_refuse(call, "commit the buffers that are reserved first");
    return SL_OK;
}

/* Gives the frames that the buffers hold. A push `has_turn` from its first batch to its last. */
static sl_status reserve(sl_call *call, sl_pipeline *p, bool has_turn, int64_t *room)
{
    for (const double since = sl_now();; await_handover(p, since)) {
        SL_TRY(has_turn ? SL_OK : check_turn(call, p));
        if (p->pushes_ended)
            return sl_call_refuse(call, "the frames have been ended");
        if (sl_pipeline_is_ending(p)) {
            sl_error_keep(&call->err, &p->outcome);
            return sl_stopped(&call->err);
        }
        if (sl_pipeline_has_room(p))
            break;
    }
    p->reserved = true;
    *room = next_pushed(p, NULL)->offer->wanted;
    return SL_OK;
}

/* With no frames, the buffers stay on offer. After a failure, so they do too. */
static sl_status commit(sl_call *call, sl_pipeline *p, int64_t frames, void *stream)
{
    p->reserved = false;
    announce_handover(p);
    for (sl_inlet *inlet = NULL; (inlet = next_pushed(p, inlet));) {
        if (inlet->array.on_device)
            SL_TRY(sl_fence_place(&inlet->gate.fence, p->gpu, stream, &call->err));
    }
    for (sl_inlet *inlet = NULL; frames > 0 && (inlet = next_pushed(p, inlet));) {
        inlet->offer->got = frames;
        inlet->offer = NULL;
    }
    return SL_OK;
}

static sl_status lend(sl_call *call, sl_pipeline *p, void **data, int64_t *frames)
{
    if (!data || !frames)
        return sl_call_refuse(call, "'data' or 'frames' is NULL");
    SL_TRY(reserve(call, p, false, frames));
    for (sl_inlet *inlet = NULL; (inlet = next_pushed(p, inlet));)
        *data++ = inlet->offer->out[0];
    return SL_OK;
}

sl_status sl_pipeline_reserve(sl_pipeline *p, void **data, int64_t *frames, sl_error *err)
{
    sl_call call;
    if (sl_call_enter(&call, __func__, p, SL_RUNNING))
        lend(&call, p, data, frames);
    return sl_call_leave(&call, err);
}

static sl_status take_back(sl_call *call, sl_pipeline *p, int64_t frames, void *stream)
{
    if (!p->reserved || p->pushing)
        return sl_call_refuse(call, "no buffers are reserved");
    const int64_t room = next_pushed(p, NULL)->offer->wanted;
    if (frames < 0 || frames > room)
        return sl_call_refuse(call, "the buffers hold %" PRId64 " frames, not %" PRId64, room,
                              frames);
    return commit(call, p, frames, stream);
}

sl_status sl_pipeline_commit(sl_pipeline *p, int64_t frames, void *stream, sl_error *err)
{
    sl_call call;
    if (sl_call_enter(&call, __func__, p, SL_RUNNING))
        take_back(&call, p, frames, stream);
    return sl_call_leave(&call, err);
}

/* Nothing touches the offers while they are reserved, so the mutex is free for those who pull. */
static sl_status fill(sl_pipeline *p, const void *const *data, int64_t first, int64_t frames,
                      void *stream, sl_error *err)
{
    pthread_mutex_unlock(&p->mutex);
    for (sl_inlet *inlet = NULL; (inlet = next_pushed(p, inlet)); data++) {
        const char *from = (const char *)*data + sl_gate_bytes(&inlet->gate, first);
        const size_t bytes = sl_gate_bytes(&inlet->gate, frames);
        if (inlet->array.on_device)
            sl_foreign_copy(p->gpu, inlet->offer->out[0], from, bytes, stream, err);
        else
            sl_copiers_copy(p->copiers, inlet->offer->out[0], from, bytes);
    }
    pthread_mutex_lock(&p->mutex);
    return err->status;
}

static sl_status push(sl_call *call, sl_pipeline *p, const void *const *data, int64_t frames,
                      void *stream)
{
    SL_TRY(check_turn(call, p));
    if (frames < 0)
        return sl_call_refuse(call, "cannot push %" PRId64 " frames", frames);
    for (int i = 0; i < p->pushed_count && frames > 0; i++) {
        if (!data || !data[i])
            return sl_call_refuse(call, "'data' needs a pointer for each of %d pushed nodes",
                                  p->pushed_count);
    }
    p->pushing = true;
    for (int64_t sent = 0, count = 0; sent < frames && call->err.status == SL_OK; sent += count) {
        if (reserve(call, p, true, &count) != SL_OK)
            break;
        count = sl_min(count, frames - sent);
        const bool filled = fill(p, data, sent, count, stream, &call->err) == SL_OK;
        commit(call, p, filled ? count : 0, stream);
    }
    p->pushing = false;
    return call->err.status;
}

sl_status sl_pipeline_push(sl_pipeline *p, const void *const *data, int64_t frames, void *stream,
                           sl_error *err)
{
    sl_call call;
    if (sl_call_enter(&call, __func__, p, SL_RUNNING))
        push(&call, p, data, frames, stream);
    return sl_call_leave(&call, err);
}

sl_status sl_pipeline_end(sl_pipeline *p, sl_error *err)
{
    sl_call call;
    if (sl_call_enter(&call, __func__, p, SL_RUNNING) && check_turn(&call, p) == SL_OK) {
        p->pushes_ended = true;
        pthread_cond_broadcast(&p->changed);
    }
    return sl_call_leave(&call, err);
}
