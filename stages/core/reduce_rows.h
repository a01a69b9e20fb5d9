/* Reduces groups of rows of a matrix, column by column, in a fixed order. */
#ifndef SL_REDUCE_ROWS_H
#define SL_REDUCE_ROWS_H

#include "core/reduce_rule.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Group g is the `length` rows from g * advance - pending, as far as the matrix has them. Only the
 * first and the last may be cut short. */
typedef struct {
    int64_t count;
    int64_t length, advance, pending;
    int64_t rows; /* in the matrix */
} reduce_groups;

typedef struct {
    int64_t begin, end;
} reduce_span;

SL_ELEMENT reduce_span reduce_span_of(const reduce_groups *groups, int64_t g)
{
    const int64_t begin = g * groups->advance - groups->pending;
    const reduce_span span = {sl_max(begin, 0), sl_min(begin + groups->length, groups->rows)};
    return span;
}

typedef struct {
    reduce_rule rule;
    const void *in; /* [groups.rows][width] */
    int64_t width;  /* a complex number is two columns */
    reduce_groups groups;
    void *out;                 /* [groups.count][width]; only whole groups are written */
    reduce_total *head, *tail; /* [width]: the first group, and a later one, if cut short */
} sl_reduction;

/* Where the totals of group g go, or NULL if it is whole. */
SL_ELEMENT reduce_total *reduce_unfinished(const sl_reduction *r, int64_t g)
{
    const reduce_span span = reduce_span_of(&r->groups, g);
    if (span.end - span.begin == r->groups.length)
        return NULL;
    return g == 0 ? r->head : r->tail;
}

/* `type` is real. */
reduce_rule sl_reduce_rule(reduce_operation operation, sl_type type);

void sl_reduce_rows(const sl_reduction *r);

/* The GPU cuts long groups into pieces, and keeps at most this many totals of those. */
#define REDUCE_MOST_PARTIALS (1 << 19)

/* The scratch that sl_reduce_rows_cuda needs, if the groups hold that many values in all. */
static inline size_t sl_reduce_rows_scratch_bytes(size_t values)
{
    const size_t partials = values / 32;
    return (partials < REDUCE_MOST_PARTIALS ? partials : REDUCE_MOST_PARTIALS) *
           sizeof(reduce_total);
}

sl_status sl_reduce_rows_cuda(const sl_work *work, const sl_reduction *r, reduce_total *scratch,
                              sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
