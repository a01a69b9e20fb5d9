/* A traced run: when each op ran, in which lane, what it last waited for, and what that adds up to.
 */
#ifndef SL_REPORT_TIMELINE_TIMELINE_H
#define SL_REPORT_TIMELINE_TIMELINE_H

#include "run/run.h"

/* A longer run keeps only its first batches. */
#define SL_TIMELINE_MOST_BARS 200000

typedef enum {
    SL_WAITED_NOTHING,
    SL_WAITED_DATA,
    SL_WAITED_EVENT,
    SL_WAITED_STREAM,
    SL_WAITED_SLOT,
    SL_WAITED_ENGINE,
    SL_WAITED_HOST,
    SL_WAITED_COUNT
} sl_waited;

/* In the order of their lanes. */
typedef enum {
    SL_USES_ISSUER,
    SL_USES_READERS,
    SL_USES_WORKERS,
    SL_USES_UPLOAD,
    SL_USES_COMPUTE,
    SL_USES_DOWNLOAD,
    SL_USES_WRITERS,
    SL_USES_COUNT
} sl_uses;

/* One span, and what was worked out about it. Those that are empty are not drawn. */
typedef struct {
    sl_op_span span;
    sl_waited waited;
    int cause; /* the bar that it waited for, or after which the host was late; or SL_NONE */
    int lane;
    int copy_lane;  /* where a copy on a shared stream shows again, or SL_NONE */
    int issue_lane; /* of the thread that gave it to its stream, or SL_NONE */
} sl_bar;

typedef struct {
    sl_description name;
    const char *kind; /* "stream", "bus" or "thread" */
    sl_uses uses;
    int crowd; /* of threads that are drawn thin under one name; otherwise 0 */
    bool leads_crowd;
} sl_timeline_lane;

typedef struct {
    const sl_plan *plan;
    const sl_backend *backend;
    const char *name; /* that tells it from others in one trace: its schedule, unless changed */
    sl_bar *bars;     /* by batch, then by op; a read may have several */
    int bar_count;
    bool windowed; /* later batches were left out */

    /* The rest is set by sl_timeline_finish, and covers the batches that were kept. */
    sl_run_result result; /* but this, the whole run */
    int batches;          /* with the empty ones that end the stream */
    double seconds;
    sl_timeline_lane *lanes;
    int lane_count;
    double busy[SL_USES_COUNT]; /* shares of `seconds`; negative if unused or unknown */
    double overlap;             /* the mean number of ops under way, while any is */
    sl_uses bottleneck;         /* has the most of the critical path */
    double bottleneck_share;    /* of that path */
    int bottleneck_node;        /* or SL_NONE */
    bool short_of_slots;        /* the path often waits for one, and seldom for a shared queue */
} sl_timeline;

/* Points `params` at the timeline, which must stay where it is. So must `plan` and `backend`. */
sl_status sl_timeline_start(sl_timeline *timeline, const sl_plan *plan, const sl_backend *backend,
                            sl_run_params *params, sl_error *err);
sl_status sl_timeline_finish(sl_timeline *timeline, const sl_run_result *result, sl_error *err);
/* Moves a finished timeline later, to line it up with one that started that much earlier. */
void sl_timeline_delay(sl_timeline *timeline, double seconds);
/* Also accepts one that is only zeroed. */
void sl_timeline_release(sl_timeline *timeline);

sl_uses sl_op_uses(const sl_plan_op *op);

/* True of one bar of each batch that missed its deadline; that bar may be empty. */
static inline bool sl_bar_marks_miss(const sl_bar *bar)
{
    return bar->span.overdue > 0 && bar->span.op == 0 && bar->span.piece == 0;
}

static inline sl_uses sl_bar_uses(const sl_timeline *timeline, const sl_bar *bar)
{
    return sl_op_uses(&timeline->plan->ops[bar->span.op]);
}

#endif
