/* The `sim` backend: CPU code, in memory of its own, under a model of a GPU and its host. */
#include "backend/machine.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define US 1e-6

/* As floats these bytes are NaN, so that what is read too early spoils all that follows. */
enum { POISON = 0xff };

static double call_seconds(const sl_model *model, const sl_item *item)
{
    if (item->replayed)
        return 0;
    if (item->kind == SL_ITEM_TASK)
        return model->launch_us * US;
    return (item->kind == SL_ITEM_COPY ? model->copy_call_us : model->event_call_us) * US;
}

static void pushed(sl_queues *q, sl_stream *stream, sl_item *item)
{
    (void)stream;
    sl_machine *m = (sl_machine *)q;
    m->caller += call_seconds(&m->model, item);
    item->issued = m->caller;
    if (item->kind == SL_ITEM_COPY && sl_copy_crosses_bus(&item->copy) &&
        sl_copy_is_pageable(&item->copy))
        m->caller += (double)item->copy.bytes / (m->model.pageable_gbps * 1e9);
}

static sl_status sim_replay(sl_backend *b, sl_stream *stream, sl_recording *recording,
                            sl_error *err)
{
    sl_machine *m = (sl_machine *)b;
    m->caller += m->model.replay_us * US;
    return sl_queues_replay(b, stream, recording, err);
}

static void catch_up(sl_machine *m, double until)
{
    while (sl_machine_step(m, until))
        continue;
}

static sl_status sim_query(sl_backend *b, sl_event *event, bool *done, sl_error *err)
{
    sl_machine *m = (sl_machine *)b;
    catch_up(m, m->caller);
    return sl_queues_query(b, event, done, err);
}

static void sim_idle(sl_backend *b, double idle_seconds, bool device_busy)
{
    (void)idle_seconds, (void)device_busy;
    sl_machine *m = (sl_machine *)b;
    while (!m->news && sl_machine_step(m, INFINITY))
        continue;
    if (!m->news)
        sl_real_sleep(b); /* only a live source, which is read in real time, is left to wait for */
    m->news = false;
    m->caller = fmax(m->caller, m->now);
}

static sl_status sim_finish(sl_backend *b, sl_error *err)
{
    (void)err;
    sl_machine *m = (sl_machine *)b;
    catch_up(m, INFINITY);
    m->caller = fmax(m->caller, m->now);
    return SL_OK;
}

static sl_status sim_allocate(sl_backend *b, sl_memory memory, size_t bytes, void **address,
                              sl_error *err)
{
    (void)b, (void)memory;
    SL_TRY(sl_pageable_allocate(bytes, address, err));
    memset(*address, POISON, bytes);
    return SL_OK;
}

static double sim_now(sl_backend *b)
{
    return ((sl_machine *)b)->caller;
}

static void sim_submit(sl_backend *b, sl_pool *pool, sl_job *job)
{
    sl_machine_submit((sl_machine *)b, pool, job);
}

static void sim_close(sl_backend *b)
{
    sl_machine_destroy((sl_machine *)b);
}

static const sl_backend_calls sim_calls = {
    SL_QUEUES_CALLS,          .finish = sim_finish, .close = sim_close,
    .allocate = sim_allocate, .query = sim_query,   .replay = sim_replay,
    .now = sim_now,           .submit = sim_submit, .idle = sim_idle,
};

sl_status sl_sim_open(const sl_backend_params *params, sl_backend **backend, sl_error *err)
{
    sl_machine *m = sl_backend_allocate(sizeof *m, &sim_calls);
    if (!m)
        return sl_out_of_memory(err);
    sl_queues_init(&m->queues, pushed);
    m->queues.random = params->seed * UINT64_C(0x9e3779b97f4a7c15);
    sl_backend *b = *backend = &m->queues.backend;
    SL_TRY(sl_model_find(params->model, &m->model, err));

    snprintf(b->name, sizeof b->name, "sim");
    snprintf(b->description, sizeof b->description, "a model of %s", m->model.description);
    b->modelled = true;
    b->target = (sl_target){
        .has_own_memory = true,
        .workers = m->model.cores,
        .memory_bytes = (size_t)fmin(m->model.memory_gb * 1e9, (double)sl_host_memory_bytes() / 2),
    };
    return SL_OK;
}
