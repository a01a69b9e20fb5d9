/* What the files of mean, sum, min and max share, and how a group crosses from batch to batch. */
#ifndef SL_REDUCE_H
#define SL_REDUCE_H

#include "core/reduce_rows.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { REDUCE_OVER_ALL = -1, REDUCE_OVER_FRAME = -2 };

typedef struct {
    int64_t over;

    /* Settled by `shape`. */
    reduce_rule rule;
    int64_t width, rows_per_frame, group_rows;
    int64_t unfinished; /* the most groups that a batch leaves to `merge` */
} reduce_options;

sl_reduction sl_reduction_of(const sl_work *work);

extern const struct sl_fusion sl_reduce_fusion;

/* The groups that `part` could not finish. */
typedef struct {
    reduce_rule rule;
    reduce_total *open;                    /* the node's state */
    const reduce_total *head, *tail;       /* as `part` left them */
    int64_t pending, head_rows, tail_rows; /* in each of those three; one with none is not read */
    bool first_ends, last;
    void *out;
    int64_t tail_at; /* where in `out` the last group starts */
} reduce_ends;

SL_ELEMENT void reduce_merge_column(const reduce_ends *e, int64_t c)
{
    reduce_total total = e->pending > 0 ? e->open[c] : reduce_of_whole(0);
    if (e->head_rows > 0)
        total = reduce_merge(e->rule.method, total, e->head[c]);
    if (e->first_ends)
        reduce_finish(&e->rule, total, e->pending + e->head_rows, e->out, c);
    if (e->tail_rows > 0) {
        total = e->tail[c];
        if (e->last)
            reduce_finish(&e->rule, total, e->tail_rows, e->out, e->tail_at + c);
    }
    e->open[c] = total;
}

sl_status sl_reduce_merge_cuda(const sl_work *work, const reduce_ends *ends, int64_t width,
                               sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
