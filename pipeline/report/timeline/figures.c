/* Busy shares, the overlap and the bottleneck. */
#include "report/timeline/steps.h"

#include <math.h>
#include <stdlib.h>

/* A wait is common on the critical path if it occurs once in this many batches. */
enum { COMMON_BATCHES = 16 };

/* The length of a union of intervals, which are added in the order of their beginnings. */
typedef struct {
    double seconds, until;
} cover;

static void extend(cover *c, const sl_op_span *span)
{
    c->seconds += fmax(0, span->end - fmax(span->begin, c->until));
    c->until = fmax(c->until, span->end);
}

static sl_status measure_shares(sl_timeline *t, sl_bar_order by_begin, sl_error *err)
{
    /* The threads that share a read count as one op. */
    cover *of_op = calloc((size_t)t->bar_count + 1, sizeof *of_op);
    if (!of_op)
        return sl_out_of_memory(err);
    cover of_resource[SL_USES_COUNT] = {0}, of_all = {0};
    for (int b = 0; b < by_begin.count; b++) {
        const sl_bar *bar = by_begin.bars[b];
        extend(&of_op[bar - t->bars - bar->span.piece], &bar->span);
        extend(&of_resource[sl_bar_uses(t, bar)], &bar->span);
        extend(&of_all, &bar->span);
    }
    for (int b = 0; b < t->bar_count && of_all.seconds > 0; b++)
        t->overlap += of_op[b].seconds / of_all.seconds;
    free(of_op);

    for (int r = 0; r < SL_USES_COUNT; r++)
        t->busy[r] = of_resource[r].until > 0 ? of_resource[r].seconds / t->seconds : -1;
    if (t->seconds > 0 && t->result.seconds > 0 && !t->plan->schedule.issued_by_slot)
        t->busy[SL_USES_ISSUER] = fmin(1, t->result.issuing_seconds / t->result.seconds);
    return SL_OK;
}

/* Follows the causes back from the op that ended last. Time between two is the host's. */
static void walk_path(sl_timeline *t, const sl_bar *bar, double *of_resource)
{
    int slot_waits = 0, order_waits = 0;
    double time = t->seconds;
    for (int steps = 0; bar && steps < t->bar_count; steps++) {
        const double end = fmin(bar->span.end, time), begin = fmin(bar->span.begin, end);
        of_resource[SL_USES_ISSUER] += time - end;
        of_resource[sl_bar_uses(t, bar)] += end - begin;
        const sl_bar *cause = bar->cause == SL_NONE ? NULL : &t->bars[bar->cause];
        slot_waits += bar->waited == SL_WAITED_SLOT;
        order_waits += cause && bar->waited == SL_WAITED_ENGINE &&
                       sl_bar_uses(t, cause) != sl_bar_uses(t, bar);
        time = begin;
        bar = cause;
    }
    of_resource[SL_USES_ISSUER] += time;
    t->short_of_slots =
        slot_waits * COMMON_BATCHES >= t->batches && order_waits * COMMON_BATCHES < t->batches;
}

/* Of the nodes that use the bottleneck, the one that uses it longest. */
static sl_status find_bottleneck_node(sl_timeline *t, sl_error *err)
{
    double *of_node = calloc((size_t)t->plan->graph->count, sizeof *of_node), longest = 0;
    if (!of_node)
        return sl_out_of_memory(err);
    for (const sl_bar *bar = t->bars; bar < t->bars + t->bar_count; bar++) {
        const int node = t->plan->ops[bar->span.op].owner.node;
        if (bar->span.empty || sl_bar_uses(t, bar) != t->bottleneck)
            continue;
        of_node[node] += bar->span.end - bar->span.begin;
        if (of_node[node] > longest) {
            longest = of_node[node];
            t->bottleneck_node = node;
        }
    }
    free(of_node);
    return SL_OK;
}

static void find_bottleneck(sl_timeline *t, const sl_bar *last)
{
    double of_resource[SL_USES_COUNT] = {0};
    walk_path(t, last, of_resource);
    for (int r = 0; r < SL_USES_COUNT; r++)
        if (of_resource[r] > of_resource[t->bottleneck])
            t->bottleneck = (sl_uses)r;
    t->bottleneck_share = of_resource[t->bottleneck] / t->seconds;
}

sl_status sl_timeline_measure(sl_timeline *t, sl_bar_order by_begin, sl_error *err)
{
    t->bottleneck_node = SL_NONE;
    SL_TRY(measure_shares(t, by_begin, err));
    if (t->seconds <= 0)
        return SL_OK;
    int last = by_begin.count - 1;
    while (by_begin.bars[last]->span.end < t->seconds)
        last--;
    find_bottleneck(t, by_begin.bars[last]);
    return find_bottleneck_node(t, err);
}
