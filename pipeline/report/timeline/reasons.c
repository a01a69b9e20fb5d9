/*
 * What each op last waited for. The plan says what it had to follow, and the last of those to end
 * held it. If the host issued it later still, the host was late; if it began later than even that,
 * just as another op left its engine, the engine was busy.
 */
#include "report/timeline/steps.h"

#include <math.h>
#include <stdlib.h>

/* Where the host does the waiting, it may take this long to notice, or this share of the time that
 * it has waited, and not be late. */
#define NOTICE_SECONDS 30e-6
#define NOTICE_SHARE 0.15
#define LAUNCH_SECONDS 2e-6 /* that an op takes to reach a device */

#define QUEUED_SECONDS 1e-6   /* a shorter delay needs no explaining */
enum { MOST_BLOCKERS = 256 }; /* that are looked at, so that the search stays linear */

typedef struct {
    int bar; /* or SL_NONE */
    sl_waited waited;
    bool by_host;
} hold;

/* The last bar to end on a stream: before the CUDA graph under way, and of all so far. */
typedef struct {
    int floor, top;
} stream_end;

typedef struct {
    sl_timeline *t;
    const sl_plan *plan;
    int *last_of_op;     /* by batch and op: the last of its bars to end */
    int *last_of_batch;  /* likewise, of it and all before it, since they retire in order */
    stream_end *streams; /* by stream and slot */
    hold *holds;         /* by bar */
} finder;

static double end_of(const finder *f, int bar)
{
    return bar == SL_NONE ? 0 : f->t->bars[bar].span.end;
}

static int later_of(const finder *f, int a, int b)
{
    return end_of(f, b) >= end_of(f, a) ? b : a;
}

static int *last_of(const finder *f, int64_t batch, int op)
{
    return &f->last_of_op[batch * f->plan->op_count + op];
}

static void index_bars(finder *f)
{
    int last = SL_NONE;
    for (int b = 0; b < f->t->bar_count; b++) {
        const sl_op_span *span = &f->t->bars[b].span;
        int *of_op = last_of(f, span->batch, span->op);
        *of_op = span->piece == 0 ? b : later_of(f, *of_op, b);
        last = span->empty ? last : later_of(f, last, b);
        f->last_of_batch[span->batch] = last;
        f->holds[b].bar = SL_NONE;
    }
    for (int s = 0; s < f->plan->schedule.stream_count * f->plan->depth; s++)
        f->streams[s] = (stream_end){SL_NONE, SL_NONE};
}

/* An empty op only passes on what held it. Of two that end together, the later call wins. */
static void consider(const finder *f, hold *best, hold h)
{
    if (h.bar != SL_NONE && f->t->bars[h.bar].span.empty) {
        const hold passed = f->holds[h.bar];
        h = passed.by_host ? passed : (hold){passed.bar, h.waited, h.by_host};
    }
    if (h.bar != SL_NONE && end_of(f, h.bar) >= end_of(f, best->bar))
        *best = h;
}

static stream_end *stream_of(const finder *f, const sl_op_span *span)
{
    const int stream = f->plan->schedule.seats[span->op].stream, depth = f->plan->depth;
    const int64_t slot = f->plan->schedule.streams[stream].per_slot ? span->batch % depth : 0;
    return &f->streams[(int64_t)stream * depth + slot];
}

static void consider_stream(const finder *f, int bar, hold *best)
{
    const sl_op_span *span = &f->t->bars[bar].span;
    const sl_schedule *schedule = &f->plan->schedule;
    const sl_seat *seat = &schedule->seats[span->op];
    if (seat->stream == SL_NONE) {
        if (f->plan->ops[span->op].in_order && span->batch > 0)
            consider(f, best,
                     (hold){*last_of(f, span->batch - 1, span->op), SL_WAITED_STREAM, true});
        return;
    }
    stream_end *stream = stream_of(f, span);
    const bool branches = span->replayed && f->plan->target.is_gpu; /* others replay in order */
    if (!branches || span->op == 0 || seat[-1].recording != seat->recording)
        stream->floor = stream->top;
    consider(f, best, (hold){stream->floor, SL_WAITED_STREAM, false});
}

/* The host issues nothing of a batch until all of it is read. */
static void consider_reads(const finder *f, const sl_op_span *span, hold *best)
{
    const sl_plan_op *ops = f->plan->ops;
    if (ops[span->op].action == SL_DO_READ || f->plan->unsafe)
        return;
    for (int op = 0; op < span->op && ops[op].action == SL_DO_READ; op++)
        consider(f, best, (hold){*last_of(f, span->batch, op), SL_WAITED_DATA, true});
}

static int64_t wave_of(const finder *f, int64_t batch)
{
    return batch - batch % f->plan->depth;
}

/* The merge of whole groups keeps batch order only among the batches in which it has work. */
static bool is_waived(const finder *f, const sl_op_span *span, const sl_wait *wait)
{
    return wait->on == span->op && f->plan->nodes[f->plan->ops[span->op].owner.node].whole_groups &&
           (span->empty || f->t->bars[*last_of(f, span->batch - wait->lag, wait->on)].span.empty);
}

static void consider_wait(const finder *f, const sl_op_span *span, const sl_wait *wait, hold *best)
{
    const sl_schedule *schedule = &f->plan->schedule;
    if (span->batch < wait->lag || is_waived(f, span, wait))
        return;
    if (schedule->in_waves && wait->by_host && wait->lag == 0) {
        const int64_t first = wave_of(f, span->batch);
        for (int64_t k = first; k < sl_min(first + f->plan->depth, f->t->batches); k++) {
            const int fellow = *last_of(f, k, wait->on);
            if (end_of(f, fellow) <= span->issued)
                consider(f, best, (hold){fellow, SL_WAITED_HOST, true});
        }
    }
    const bool same_stream =
        wait->lag == 0 && schedule->seats[wait->on].stream == schedule->seats[wait->op].stream;
    const sl_waited waited = wait->buffer == SL_NONE        ? SL_WAITED_HOST
                             : wait->by_host || same_stream ? SL_WAITED_DATA
                                                            : SL_WAITED_EVENT;
    consider(f, best,
             (hold){*last_of(f, span->batch - wait->lag, wait->on), waited, wait->by_host});
}

static bool feeds(const sl_plan_op *earlier, const sl_plan_op *later)
{
    for (const sl_access *a = earlier->accesses; a < earlier->accesses + earlier->access_count; a++)
        for (const sl_access *b = later->accesses; b < later->accesses + later->access_count; b++)
            if (a->writes && a->buffer == b->buffer)
                return true;
    return false;
}

static hold find_hold(const finder *f, int bar)
{
    const sl_plan *plan = f->plan;
    const sl_op_span *span = &f->t->bars[bar].span;
    const sl_seat *seat = &plan->schedule.seats[span->op];
    hold best = {SL_NONE, SL_WAITED_NOTHING, true};
    consider_stream(f, bar, &best);
    consider_reads(f, span, &best);
    for (int w = 0; w < seat->wait_count; w++)
        consider_wait(f, span, &plan->schedule.waits[seat->first_wait + w], &best);
    const int64_t leaver =
        plan->schedule.in_waves ? wave_of(f, span->batch) - 1 : span->batch - plan->depth;
    if (leaver >= 0)
        consider(f, &best, (hold){f->last_of_batch[leaver], SL_WAITED_SLOT, true});

    /* The stream is to blame only if the op before has nothing that this one needs. */
    const sl_op_span *cause = best.bar == SL_NONE ? NULL : &f->t->bars[best.bar].span;
    if (cause && best.waited == SL_WAITED_STREAM && cause->batch == span->batch &&
        feeds(&plan->ops[cause->op], &plan->ops[span->op]))
        best.waited = SL_WAITED_DATA;
    return best;
}

/* Of `by_end`. */
static int count_ended(sl_bar_order by_end, double time)
{
    int low = 0, high = by_end.count;
    while (low < high) {
        const int middle = (low + high) / 2;
        if (by_end.bars[middle]->span.end <= time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The last op to leave the engine or the thread after `since`, and before `bar` began. */
static const sl_bar *find_blocker(const sl_timeline *t, sl_bar_order by_end, const sl_bar *bar,
                                  double since)
{
    const sl_uses uses = sl_bar_uses(t, bar);
    const bool on_stream = bar->span.runner == SL_ON_STREAM;
    if (t->plan->ops[bar->span.op].in_order || (uses == SL_USES_COMPUTE && t->plan->target.is_gpu))
        return NULL; /* its thread is its own; or a kernel's queueing lies within its span */
    const sl_bar *on_device = NULL; /* a modelled GPU may have one queue, or one copy engine */
    const int ended = count_ended(by_end, bar->span.begin);
    for (int b = ended - 1; b >= 0 && b >= ended - MOST_BLOCKERS; b--) {
        const sl_bar *other = by_end.bars[b];
        if (other->span.end <= since || (on_device && other->span.end < on_device->span.end))
            break;
        if (other == bar || other->span.runner != bar->span.runner)
            continue;
        if (on_stream ? sl_bar_uses(t, other) == uses : other->span.thread == bar->span.thread)
            return other;
        if (on_stream && t->backend->modelled)
            on_device = other;
    }
    return on_device;
}

/* An op that the host issues after this is late. */
static double deadline_of(const finder *f, hold h)
{
    if (h.bar == SL_NONE)
        return NOTICE_SECONDS;
    const sl_op_span *cause = &f->t->bars[h.bar].span;
    if (h.by_host)
        return cause->end + fmax(NOTICE_SECONDS, NOTICE_SHARE * (cause->end - cause->issued));
    return cause->end - (f->plan->target.has_own_memory ? LAUNCH_SECONDS : 0);
}

static void explain(const finder *f, sl_bar_order by_end, sl_bar *bar, hold h)
{
    const double ready = end_of(f, h.bar);
    const double handed = fmin(bar->span.issued, bar->span.begin);
    bar->waited = handed > deadline_of(f, h) ? SL_WAITED_HOST : h.waited;
    bar->cause = h.bar;

    const double queued = bar->span.begin - fmax(ready, handed);
    const sl_bar *blocker = queued > QUEUED_SECONDS
                                ? find_blocker(f->t, by_end, bar, bar->span.begin - queued / 2)
                                : NULL;
    if (blocker) {
        bar->waited = SL_WAITED_ENGINE;
        bar->cause = (int)(blocker - f->t->bars);
    }
}

sl_status sl_timeline_find_reasons(sl_timeline *t, sl_bar_order by_end, sl_error *err)
{
    const sl_plan *plan = t->plan;
    finder f = {
        .t = t,
        .plan = plan,
        .last_of_op = calloc((size_t)t->bar_count + 1, sizeof(int)),
        .last_of_batch = calloc((size_t)t->batches + 1, sizeof(int)),
        .streams =
            calloc((size_t)plan->schedule.stream_count * plan->depth + 1, sizeof(stream_end)),
        .holds = calloc((size_t)t->bar_count + 1, sizeof(hold)),
    };
    const bool ready = f.last_of_op && f.last_of_batch && f.streams && f.holds;
    if (ready)
        index_bars(&f);
    for (int b = 0; b < t->bar_count && ready; b++) {
        sl_op_span *span = &t->bars[b].span;
        f.holds[b] = find_hold(&f, b);
        if (span->empty) /* it was not timed */
            span->begin = span->end = end_of(&f, f.holds[b].bar);
        else
            explain(&f, by_end, &t->bars[b], f.holds[b]);
        if (span->runner == SL_ON_STREAM)
            stream_of(&f, span)->top = later_of(&f, stream_of(&f, span)->top, b);
    }
    free(f.last_of_op);
    free(f.last_of_batch);
    free(f.streams);
    free(f.holds);
    return ready ? SL_OK : sl_out_of_memory(err);
}
