/* Collects the spans of a run, and takes them through the steps. */
#include "report/timeline/steps.h"

#include <math.h>
#include <stdlib.h>

sl_uses sl_op_uses(const sl_plan_op *op)
{
    switch (op->action) {
    case SL_DO_READ:
        return SL_USES_READERS;
    case SL_DO_UPLOAD:
        return SL_USES_UPLOAD;
    case SL_DO_DOWNLOAD:
        return SL_USES_DOWNLOAD;
    case SL_DO_WRITE:
        return SL_USES_WRITERS;
    default:
        return op->on_host ? SL_USES_WORKERS : SL_USES_COMPUTE;
    }
}

static void drop_batch(sl_timeline *t, int64_t batch)
{
    while (t->bar_count > 0 && t->bars[t->bar_count - 1].span.batch == batch)
        t->bar_count--;
}

/* Scheduler thread. */
static void keep(void *context, const sl_op_span *span)
{
    sl_timeline *t = context;
    if (t->bar_count == SL_TIMELINE_MOST_BARS) {
        t->windowed = true;
        drop_batch(t, span->batch);
    }
    if (!t->windowed)
        t->bars[t->bar_count++] = (sl_bar){*span, .cause = SL_NONE, .lane = SL_NONE,
                                           .copy_lane = SL_NONE, .issue_lane = SL_NONE};
}

sl_status sl_timeline_start(sl_timeline *timeline, const sl_plan *plan, const sl_backend *backend,
                            sl_run_params *params, sl_error *err)
{
    *timeline = (sl_timeline){plan, backend, sl_schedule_names[plan->schedule.kind],
                              .bars = calloc(SL_TIMELINE_MOST_BARS, sizeof(sl_bar))};
    params->trace = keep;
    params->trace_context = timeline;
    return timeline->bars ? SL_OK : sl_out_of_memory(err);
}

static int compare_times(double a, double b, const sl_bar *x, const sl_bar *y)
{
    return a != b ? (a > b) - (a < b) : (x > y) - (x < y);
}

static int compare_ends(const void *left, const void *right)
{
    const sl_bar *a = *(sl_bar *const *)left, *b = *(sl_bar *const *)right;
    return compare_times(a->span.end, b->span.end, a, b);
}

static int compare_begins(const void *left, const void *right)
{
    const sl_bar *a = *(sl_bar *const *)left, *b = *(sl_bar *const *)right;
    return compare_times(a->span.begin, b->span.begin, a, b);
}

/* A GPU reaches the event before a copy while the engine is still busy with another stream's. So a
 * copy is taken to begin no sooner than the one before it in the same direction has ended. */
static void queue_copies(const sl_timeline *t, sl_bar_order by_end)
{
    double free_at[SL_USES_COUNT] = {0};
    for (int b = 0; b < by_end.count; b++) {
        sl_op_span *span = &by_end.bars[b]->span;
        const sl_uses uses = sl_bar_uses(t, by_end.bars[b]);
        if (uses == SL_USES_UPLOAD || uses == SL_USES_DOWNLOAD) {
            span->begin = fmax(span->begin, free_at[uses]);
            free_at[uses] = span->end;
        }
    }
}

static sl_status take_steps(sl_timeline *t, sl_bar_order order, sl_error *err)
{
    qsort(order.bars, (size_t)order.count, sizeof(sl_bar *), compare_ends);
    if (t->plan->target.is_gpu)
        queue_copies(t, order);
    SL_TRY(sl_timeline_find_reasons(t, order, err));
    qsort(order.bars, (size_t)order.count, sizeof(sl_bar *), compare_begins);
    SL_TRY(sl_timeline_make_lanes(t, order, err));
    return sl_timeline_measure(t, order, err);
}

sl_status sl_timeline_finish(sl_timeline *timeline, const sl_run_result *result, sl_error *err)
{
    sl_timeline *t = timeline;
    t->result = *result;
    if (t->bar_count > 0 && t->bars[t->bar_count - 1].span.op < t->plan->op_count - 1)
        drop_batch(t, t->bars[t->bar_count - 1].span.batch); /* the device failed in it */
    t->batches = t->bar_count > 0 ? (int)t->bars[t->bar_count - 1].span.batch + 1 : 0;

    sl_bar_order order = {calloc((size_t)t->bar_count + 1, sizeof(sl_bar *)), 0};
    if (!order.bars)
        return sl_out_of_memory(err);
    for (sl_bar *bar = t->bars; bar < t->bars + t->bar_count; bar++) {
        /* The device's clock is tied to the host's only within a few microseconds. */
        bar->span.begin = fmax(bar->span.begin, 0);
        bar->span.end = fmax(bar->span.end, bar->span.begin);
        if (!bar->span.empty) {
            order.bars[order.count++] = bar;
            t->seconds = fmax(t->seconds, bar->span.end);
        }
    }
    const sl_status status = take_steps(t, order, err);
    free(order.bars);
    return status;
}

void sl_timeline_delay(sl_timeline *timeline, double seconds)
{
    for (sl_bar *bar = timeline->bars; bar < timeline->bars + timeline->bar_count; bar++) {
        bar->span.issued += seconds;
        bar->span.begin += seconds;
        bar->span.end += seconds;
        bar->span.due += seconds;
    }
    timeline->seconds += seconds;
}

void sl_timeline_release(sl_timeline *timeline)
{
    free(timeline->bars);
    free(timeline->lanes);
    *timeline = (sl_timeline){0};
}
