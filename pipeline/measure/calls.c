/* What the smallest pieces of work cost: the host to issue them, and the device to do them. */
#include "measure/rig.h"

#include <math.h>

enum { TRIALS = 7, BURST = 32, TINY_BYTES = 256, GRAPH_STEPS = 9 };

/* Something to issue again and again. */
typedef struct burst {
    void (*issue)(sl_rig *rig, const struct burst *burst, int stream);
    size_t upload_bytes; /* not 0 to put a copy before each */
    sl_recording *recordings[SL_RIG_STREAMS];
} burst;

static void launch(sl_rig *rig, const burst *b, int stream)
{
    (void)b;
    sl_rig_launch_small(rig, stream);
}

static void launch_and_record(sl_rig *rig, const burst *b, int stream)
{
    launch(rig, b, stream);
    SL_RIG_CALL(rig, record, rig->streams[stream], rig->done);
}

/* A kernel on each of two streams, each waiting for the other's. */
static void launch_in_turn(sl_rig *rig, const burst *b, int stream)
{
    for (int turn = 0; turn < 2; turn++, stream ^= 1) {
        launch_and_record(rig, b, stream);
        SL_RIG_CALL(rig, wait, rig->streams[stream ^ 1], rig->done);
    }
}

static void replay(sl_rig *rig, const burst *b, int stream)
{
    SL_RIG_CALL(rig, replay, rig->streams[stream], b->recordings[stream]);
}

static void issue(sl_rig *rig, const burst *b, int stream)
{
    if (b->upload_bytes > 0)
        sl_rig_copy(rig, stream, SL_BUS_UP, b->upload_bytes, 0);
    if (b->issue)
        b->issue(rig, b, stream);
}

/* Round the streams, as a run goes round its slots. */
static double host_trial(sl_rig *rig, const void *context)
{
    const double start = sl_rig_now(rig);
    for (int i = 0; i < BURST; i++)
        issue(rig, context, i % SL_RIG_STREAMS);
    const double seconds = sl_rig_now(rig) - start;
    for (int s = 0; s < SL_RIG_STREAMS; s++)
        sl_rig_await(rig, s);
    return seconds / BURST;
}

/* All is queued before any of it starts, so the host's pace does not count. */
static double device_trial(sl_rig *rig, const void *context)
{
    sl_rig_hold(rig, 0);
    SL_RIG_CALL(rig, record, rig->streams[0], rig->begin);
    for (int i = 0; i < BURST; i++)
        issue(rig, context, 0);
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
    sl_rig_launch_small(rig, 0);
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
        sl_rig_launch_small(rig, 0);
    }
    rig->backend->calls->capture_end(rig->backend, rig->streams[0], &recording, rig->err);
    return recording;
}

/* A graph never overlaps itself, so each of the first `streams` has its own. */
static burst make_graphs(sl_rig *rig, int steps, int streams)
{
    burst graphs = {.issue = replay};
    for (int s = 0; s < streams; s++)
        graphs.recordings[s] = capture(rig, steps);
    return graphs;
}

static void destroy_graphs(sl_rig *rig, const burst *graphs)
{
    rig->backend->calls->finish(rig->backend, rig->err);
    for (int s = 0; s < SL_RIG_STREAMS && graphs->recordings[s]; s++)
        rig->backend->calls->recording_destroy(rig->backend, graphs->recordings[s]);
}

/* The first replay is part of it, since that is what sends a graph to the device. */
static double capture_trial(sl_rig *rig, const void *context)
{
    (void)context;
    const double start = sl_rig_now(rig);
    const burst graph = make_graphs(rig, GRAPH_STEPS, 1);
    replay(rig, &graph, 0);
    const double seconds = sl_rig_now(rig) - start;
    destroy_graphs(rig, &graph);
    return seconds;
}

/* A short graph and a long one tell what each step costs, and what is left is the graph's own. */
static void measure_graphs(sl_rig *rig, sl_model *m)
{
    burst few = make_graphs(rig, 2, SL_RIG_STREAMS);
    burst many = make_graphs(rig, GRAPH_STEPS, SL_RIG_STREAMS);
    const int more = GRAPH_STEPS - 2;
    few.upload_bytes = many.upload_bytes = SL_RIG_SMALL_BYTES;
    const double few_us = host_us(rig, few) - m->copy_call_us;
    const double many_us = host_us(rig, many) - m->copy_call_us;
    m->replay_step_us = fmax(0, (many_us - few_us) / more);
    m->replay_us = fmax(0, few_us - 2 * m->replay_step_us);
    m->capture_step_us =
        fmax(0, 1e6 * sl_rig_median(rig, TRIALS, capture_trial, NULL) - many_us) / GRAPH_STEPS;

    few.upload_bytes = many.upload_bytes = TINY_BYTES;
    const double few_run_us = device_us(rig, few);
    m->replayed_kernel_us = fmax(0, (device_us(rig, many) - few_run_us) / more);
    m->graph_us = fmax(0, few_run_us - m->copy_us - 2 * (m->handover_us + m->replayed_kernel_us));
    destroy_graphs(rig, &few);
    destroy_graphs(rig, &many);
}

/* A call costs more among others than alone, so it is timed with a launch, which is taken off. */
void sl_measure_calls(sl_rig *rig, sl_model *m)
{
    const burst kernels = {.issue = launch}, in_turn = {.issue = launch_in_turn};
    m->launch_us = host_us(rig, kernels);
    m->copy_call_us =
        fmax(0, host_us(rig, (burst){launch, .upload_bytes = SL_RIG_SMALL_BYTES}) - m->launch_us);
    m->record_us = fmax(0, host_us(rig, (burst){.issue = launch_and_record}) - m->launch_us);
    m->wait_us = fmax(0, host_us(rig, in_turn) / 2 - m->launch_us - m->record_us);
    m->query_us = 1e6 * sl_rig_median(rig, TRIALS, query_trial, NULL);

    m->kernel_us = device_us(rig, kernels);
    m->copy_us = device_us(rig, (burst){.upload_bytes = TINY_BYTES});
    const double both_us = device_us(rig, (burst){launch, .upload_bytes = TINY_BYTES});
    m->handover_us = fmax(0, both_us - m->copy_us - m->kernel_us) / 2;
    m->event_us = fmax(0, device_us(rig, in_turn) / 2 - m->kernel_us);
    m->round_trip_us = fmax(0, 1e6 * sl_rig_median(rig, 9 * TRIALS, round_trip_trial, NULL) -
                                   m->launch_us - m->kernel_us - m->query_us);
    measure_graphs(rig, m);
}
