/*
 * What each call costs the host. A call is cheapest in a burst of its own kind, so they are timed
 * in a small run, whose batches go round the streams.
 */
#include "measure/rig.h"

#include <math.h>

enum { TRIALS = 7, BATCHES = 128, KERNELS = 4, FEW_STEPS = 2, MANY_STEPS = 9 };

typedef enum { PASSED_QUERY, COPY, WAIT, WORK, RECORD, CALLS } call;

typedef struct {
    call timed;
    sl_recording *graphs[SL_RIG_STREAMS]; /* the work; without them, KERNELS launches */
} run;

/* Returns when the query that found the stream done began. */
static double await_slot(sl_rig *rig, int stream)
{
    for (bool done = false;; rig->backend->calls->idle(rig->backend, 0, true)) {
        const double start = sl_rig_now(rig);
        SL_RIG_CALL(rig, query, rig->done[stream], &done);
        if (done || rig->err->status != SL_OK)
            return start;
    }
}

static double batch_seconds(sl_rig *rig, const run *r, int batch)
{
    const int s = batch % SL_RIG_STREAMS, before = (s + SL_RIG_STREAMS - 1) % SL_RIG_STREAMS;
    double at[CALLS + 1];
    at[PASSED_QUERY] = await_slot(rig, s);
    at[COPY] = sl_rig_now(rig);
    sl_rig_copy(rig, s, SL_BUS_UP, SL_RIG_SMALL_BYTES, batch);
    at[WAIT] = sl_rig_now(rig);
    if (r->timed == WAIT)
        SL_RIG_CALL(rig, wait, rig->streams[s], rig->done[before]);
    at[WORK] = sl_rig_now(rig);
    if (r->graphs[s])
        SL_RIG_CALL(rig, replay, rig->streams[s], r->graphs[s]);
    for (int k = 0; k < KERNELS && !r->graphs[s]; k++)
        sl_rig_launch_small(rig, s);
    at[RECORD] = sl_rig_now(rig);
    SL_RIG_CALL(rig, record, rig->streams[s], rig->done[s]);
    at[CALLS] = sl_rig_now(rig);
    return at[r->timed + 1] - at[r->timed];
}

static double run_trial(sl_rig *rig, const void *context)
{
    double seconds = 0;
    for (int batch = 0; batch < BATCHES; batch++)
        seconds += batch_seconds(rig, context, batch);
    rig->backend->calls->finish(rig->backend, rig->err);
    return seconds / BATCHES;
}

static double call_us(sl_rig *rig, call timed)
{
    return 1e6 * sl_rig_median(rig, TRIALS, run_trial, &(run){.timed = timed});
}

/* A graph never overlaps itself, so each stream has its own. */
static double replay_us(sl_rig *rig, int steps)
{
    run r = {.timed = WORK};
    for (int s = 0; s < SL_RIG_STREAMS; s++)
        r.graphs[s] = sl_rig_capture(rig, steps);
    const double seconds = sl_rig_median(rig, TRIALS, run_trial, &r);
    for (int s = 0; s < SL_RIG_STREAMS; s++)
        sl_rig_recording_destroy(rig, r.graphs[s]);
    return 1e6 * seconds;
}

/* The first replay is part of it, since that is what sends a graph to the device. */
static double capture_trial(sl_rig *rig, const void *context)
{
    (void)context;
    const double start = sl_rig_now(rig);
    sl_recording *graph = sl_rig_capture(rig, MANY_STEPS);
    SL_RIG_CALL(rig, replay, rig->streams[0], graph);
    const double seconds = sl_rig_now(rig) - start;
    sl_rig_recording_destroy(rig, graph);
    return seconds;
}

static double query_trial(sl_rig *rig, const void *context)
{
    (void)context;
    bool done;
    sl_rig_hold(rig, NULL);
    SL_RIG_CALL(rig, record, rig->streams[0], rig->done[0]);
    const double start = sl_rig_now(rig);
    for (int i = 0; i < BATCHES; i++)
        SL_RIG_CALL(rig, query, rig->done[0], &done);
    const double seconds = sl_rig_now(rig) - start;
    sl_rig_await(rig, 0);
    return seconds / BATCHES;
}

void sl_measure_calls(sl_rig *rig, sl_model *m)
{
    m->launch_us = call_us(rig, WORK) / KERNELS;
    m->copy_call_us = call_us(rig, COPY);
    m->record_us = call_us(rig, RECORD);
    m->wait_us = call_us(rig, WAIT);
    m->passed_query_us = call_us(rig, PASSED_QUERY);
    m->query_us = 1e6 * sl_rig_median(rig, TRIALS, query_trial, NULL);

    const double few_us = replay_us(rig, FEW_STEPS), many_us = replay_us(rig, MANY_STEPS);
    m->replay_step_us = fmax(0, many_us - few_us) / (MANY_STEPS - FEW_STEPS);
    m->replay_us = fmax(0, few_us - FEW_STEPS * m->replay_step_us);
    m->capture_step_us =
        fmax(0, 1e6 * sl_rig_median(rig, TRIALS, capture_trial, NULL) - many_us) / MANY_STEPS;
}
