/* What the smallest pieces of work cost: the host to issue them, and the device to do them. */
#include "measure/rig.h"

#include <math.h>

enum { TRIALS = 7, BURST = 32, SMALL_COPY_BYTES = 256, GRAPH_STEPS = 9 };

typedef struct burst {
    void (*issue)(sl_rig *rig, const struct burst *burst);
    sl_recording *recording;
} burst;

static void launch(sl_rig *rig, const burst *b)
{
    (void)b;
    sl_rig_launch_nothing(rig, 0);
}

static void copy(sl_rig *rig, const burst *b)
{
    (void)b;
    sl_rig_copy(rig, 0, SL_BUS_DOWN, SMALL_COPY_BYTES, 0);
}

static void copy_and_launch(sl_rig *rig, const burst *b)
{
    copy(rig, b);
    launch(rig, b);
}

static void launch_and_record(sl_rig *rig, const burst *b)
{
    launch(rig, b);
    SL_RIG_CALL(rig, record, rig->streams[0], rig->done);
}

/* A kernel on each of two streams, each waiting for the other's. */
static void launch_in_turn(sl_rig *rig, const burst *b)
{
    (void)b;
    for (int s = 0; s < 2; s++) {
        sl_rig_launch_nothing(rig, s);
        SL_RIG_CALL(rig, record, rig->streams[s], rig->done);
        SL_RIG_CALL(rig, wait, rig->streams[1 - s], rig->done);
    }
}

static void replay(sl_rig *rig, const burst *b)
{
    SL_RIG_CALL(rig, replay, rig->streams[0], b->recording);
}

static double host_trial(sl_rig *rig, const void *context)
{
    const burst *b = context;
    const double start = sl_rig_now(rig);
    for (int i = 0; i < BURST; i++)
        b->issue(rig, b);
    const double seconds = sl_rig_now(rig) - start;
    sl_rig_await(rig, 0);
    return seconds / BURST;
}

/* All is queued before any of it starts, so the host's pace does not count. */
static double device_trial(sl_rig *rig, const void *context)
{
    const burst *b = context;
    sl_rig_hold(rig, 0);
    SL_RIG_CALL(rig, record, rig->streams[0], rig->begin);
    for (int i = 0; i < BURST; i++)
        b->issue(rig, b);
    return sl_rig_stop_clock(rig) / BURST;
}

static double host_us(sl_rig *rig, burst b)
{
    return 1e6 * sl_rig_median(rig, 3 * TRIALS, host_trial, &b);
}

static double device_us(sl_rig *rig, burst b)
{
    return 1e6 * sl_rig_median(rig, TRIALS, device_trial, &b);
}

static double query_trial(sl_rig *rig, const void *context)
{
    (void)context;
    bool done;
    sl_rig_hold(rig, 0);
    SL_RIG_CALL(rig, record, rig->streams[0], rig->done);
    const double start = sl_rig_now(rig);
    for (int i = 0; i < BURST; i++)
        SL_RIG_CALL(rig, query, rig->done, &done);
    const double seconds = sl_rig_now(rig) - start;
    sl_rig_await(rig, 0);
    return seconds / BURST;
}

static double round_trip_trial(sl_rig *rig, const void *context)
{
    (void)context;
    const double start = sl_rig_now(rig);
    sl_rig_launch_nothing(rig, 0);
    sl_rig_await(rig, 0);
    return sl_rig_now(rig) - start;
}

/* A chain of kernels. */
static sl_recording *capture(sl_rig *rig, int steps)
{
    sl_recording *recording = NULL;
    SL_RIG_CALL(rig, capture_begin, rig->streams[0], steps);
    if (rig->err->status != SL_OK)
        return NULL;
    for (int step = 0; step < steps; step++) {
        SL_RIG_CALL(rig, capture_step, rig->streams[0], &(int){step - 1}, step > 0);
        sl_rig_launch_nothing(rig, 0);
    }
    rig->backend->calls->capture_end(rig->backend, rig->streams[0], &recording, rig->err);
    return recording;
}

static void destroy(sl_rig *rig, sl_recording *recording)
{
    sl_rig_await(rig, 0);
    if (recording)
        rig->backend->calls->recording_destroy(rig->backend, recording);
}

/* The first replay is part of it, since that is what sends a graph to the device. */
static double capture_trial(sl_rig *rig, const void *context)
{
    (void)context;
    const double start = sl_rig_now(rig);
    const burst graph = {replay, capture(rig, GRAPH_STEPS)};
    replay(rig, &graph);
    const double seconds = sl_rig_now(rig) - start;
    destroy(rig, graph.recording);
    return seconds;
}

static void measure_graphs(sl_rig *rig, sl_model *m)
{
    const burst one = {replay, capture(rig, 1)}, many = {replay, capture(rig, GRAPH_STEPS)};
    const double one_us = host_us(rig, one), many_us = host_us(rig, many);
    m->replay_step_us = fmax(0, (many_us - one_us) / (GRAPH_STEPS - 1));
    m->replay_us = fmax(0, one_us - m->replay_step_us);
    m->replayed_kernel_us = device_us(rig, many) / GRAPH_STEPS;
    m->capture_step_us =
        fmax(0, 1e6 * sl_rig_median(rig, TRIALS, capture_trial, NULL) - many_us) / GRAPH_STEPS;
    destroy(rig, one.recording);
    destroy(rig, many.recording);
}

/* What cannot be timed alone is timed with a launch, whose own cost is then taken off. */
void sl_measure_calls(sl_rig *rig, sl_model *m)
{
    m->launch_us = host_us(rig, (burst){.issue = launch});
    m->copy_call_us = host_us(rig, (burst){.issue = copy});
    m->record_us = fmax(0, host_us(rig, (burst){.issue = launch_and_record}) - m->launch_us);
    m->wait_us =
        fmax(0, host_us(rig, (burst){.issue = launch_in_turn}) / 2 - m->launch_us - m->record_us);
    m->query_us = 1e6 * sl_rig_median(rig, TRIALS, query_trial, NULL);

    m->kernel_us = device_us(rig, (burst){.issue = launch});
    m->copy_us = device_us(rig, (burst){.issue = copy});
    m->handover_us =
        fmax(0, device_us(rig, (burst){.issue = copy_and_launch}) - m->copy_us - m->kernel_us) / 2;
    m->event_us = fmax(0, device_us(rig, (burst){.issue = launch_in_turn}) / 2 - m->kernel_us);
    m->round_trip_us = fmax(0, 1e6 * sl_rig_median(rig, 9 * TRIALS, round_trip_trial, NULL) -
                                   m->launch_us - m->kernel_us - m->query_us);
    measure_graphs(rig, m);
}
