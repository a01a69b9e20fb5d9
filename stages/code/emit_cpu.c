/*
 * A kernel that emits, on the CPU. Records come in order, so the pool holds those of the first
 * frames, as many as fit whole. The later frames are computed again, straight into the list.
 */
#include "code/kernel.h"

#include <string.h>

typedef struct {
    const sl_work *work;
    int64_t *offsets;
    emit_walk walk;
} call;

static void make_call(void *argument)
{
    call *c = argument;
    const void *in[SL_MAX_INPUTS];
    for (int i = 0; i < c->work->node->inputs; i++)
        in[i] = c->work->in[i].data;
    ((const kernel_options *)c->work->options)->emit.loop(in, c->offsets, &c->walk);
}

/* Returns false after a fault. Without `offsets` it sets none. */
static bool walk_frames(const sl_work *work, int64_t *offsets, emit_walk *walk)
{
    call c = {work, offsets, *walk};
    const int crash = sl_code_guard(make_call, &c);
    *walk = c.walk;
    if (crash != SL_NO_CRASH || walk->too_many)
        sl_fault(work->outcome, walk->frame, walk->too_many ? EMIT_FAULT_TOO_MANY : crash);
    return crash == SL_NO_CRASH && !walk->too_many;
}

void sl_emit_fill_cpu(const sl_work *work)
{
    const sl_frames *list = &work->out[0];
    const int64_t pooled = *(const int64_t *)work->scratch;
    if (list->offsets[pooled] > 0)
        memcpy(list->data, work->pool,
               (size_t)list->offsets[pooled] * sl_edge_bytes(&work->node->out[0]));
    work->outcome->again = 0;
    for (int64_t frame = pooled; frame < work->steps; frame++) {
        const int64_t first = list->offsets[frame], end = list->offsets[frame + 1];
        emit_walk walk = {list->data, end, first, frame, frame + 1, false};
        if (first == end)
            continue;
        work->outcome->again++;
        if (!walk_frames(work, NULL, &walk))
            return;
        if (walk.count != end)
            sl_fault(work->outcome, frame, EMIT_FAULT_DIFFERS);
    }
}

/* Waves of one frame need no room of their own, so they go straight into the list. */
void sl_emit_count_cpu(const sl_work *work)
{
    const int strategy = ((const kernel_options *)work->options)->emit.strategy;
    const sl_frames *list = &work->out[0];
    const size_t record_bytes = sl_edge_bytes(&work->node->out[0]);
    const bool direct = strategy == EMIT_WAVES;
    emit_walk walk = {direct ? list->data : work->pool,
                      direct ? list->records : (int64_t)(work->pool_bytes / record_bytes),
                      .end_frame = work->steps};
    list->offsets[0] = 0;
    if (!walk_frames(work, list->offsets, &walk))
        return;

    int64_t pooled = direct ? 0 : work->steps;
    while (list->offsets[pooled] > walk.room)
        pooled--;
    *(int64_t *)work->scratch = pooled;
    work->outcome->records = walk.count;
    work->outcome->pool_bytes = strategy == EMIT_POOL ? (int64_t)((size_t)walk.count * record_bytes)
                                                      : (int64_t)work->pool_bytes;
    work->outcome->again = 0;
    if (!direct && walk.count <= list->records)
        sl_emit_fill_cpu(work);
}
