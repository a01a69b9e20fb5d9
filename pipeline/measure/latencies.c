/* How long the device takes over the smallest pieces of work, and between them. */
#include "measure/rig.h"

#include <math.h>

enum { TRIALS = 7, BURST = 32, TINY_BYTES = 256, FEW_STEPS = 2, MANY_STEPS = 9 };

/* Something to issue again and again: each part that is set, in this order. */
typedef struct {
    size_t copy_bytes;
    bool kernel;
    bool detour; /* a kernel on another stream, tied to this one by an event each way */
    sl_recording *graph;
} piece;

static void hand_over(sl_rig *rig, int from, int to)
{
    SL_RIG_CALL(rig, record, rig->streams[from], rig->done[from]);
    SL_RIG_CALL(rig, wait, rig->streams[to], rig->done[from]);
}

static void issue(sl_rig *rig, const piece *p)
{
    if (p->copy_bytes > 0)
        sl_rig_copy(rig, 0, SL_BUS_UP, p->copy_bytes, 0);
    if (p->kernel)
        sl_rig_launch_small(rig, 0);
    if (p->detour) {
        hand_over(rig, 0, 1);
        sl_rig_launch_small(rig, 1);
        hand_over(rig, 1, 0);
    }
    if (p->graph)
        SL_RIG_CALL(rig, replay, rig->streams[0], p->graph);
}

/* All is queued before any of it starts, so the host's pace does not count. */
static double burst_trial(sl_rig *rig, const void *context)
{
    sl_rig_hold(rig, NULL);
    SL_RIG_CALL(rig, record, rig->streams[0], rig->begin);
    for (int i = 0; i < BURST; i++)
        issue(rig, context);
    return sl_rig_stop_clock(rig) / BURST;
}

static double piece_us(sl_rig *rig, piece p)
{
    return 1e6 * sl_rig_median(rig, TRIALS, burst_trial, &p);
}

static double handover_us(sl_rig *rig, const sl_model *m, size_t bytes)
{
    const double both_us = piece_us(rig, (piece){.copy_bytes = bytes, .kernel = true});
    return fmax(0, both_us - piece_us(rig, (piece){.copy_bytes = bytes}) - m->kernel_us) / 2;
}

static double copy_and_graph_us(sl_rig *rig, int steps)
{
    sl_recording *graph = sl_rig_capture(rig, steps);
    const double us = piece_us(rig, (piece){.copy_bytes = TINY_BYTES, .graph = graph});
    sl_rig_recording_destroy(rig, graph);
    return us;
}

static double round_trip_trial(sl_rig *rig, const void *context)
{
    (void)context;
    const double start = sl_rig_now(rig);
    sl_rig_launch_small(rig, 0);
    sl_rig_await(rig, 0);
    return sl_rig_now(rig) - start;
}

/* A pause cannot be timed alone, so the work on either side of it is taken off. */
void sl_measure_latencies(sl_rig *rig, sl_model *m)
{
    m->kernel_us = piece_us(rig, (piece){.kernel = true});
    m->copy_us = piece_us(rig, (piece){.copy_bytes = TINY_BYTES});
    m->handover_us = handover_us(rig, m, SL_RIG_SMALL_BYTES); /* a tiny copy shows no pause */
    m->event_us =
        fmax(0, piece_us(rig, (piece){.kernel = true, .detour = true}) / 2 - m->kernel_us);
    m->round_trip_us = fmax(0, 1e6 * sl_rig_median(rig, 9 * TRIALS, round_trip_trial, NULL) -
                                   m->launch_us - m->kernel_us - m->passed_query_us);

    const double few_us = copy_and_graph_us(rig, FEW_STEPS);
    m->replayed_kernel_us =
        fmax(0, copy_and_graph_us(rig, MANY_STEPS) - few_us) / (MANY_STEPS - FEW_STEPS);
    m->graph_us = fmax(0, few_us - m->copy_us - 2 * handover_us(rig, m, TINY_BYTES) -
                              FEW_STEPS * m->replayed_kernel_us);
}
