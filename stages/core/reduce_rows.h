/* Reduces groups of rows of a matrix, column by column, in a fixed order. */
#ifndef SL_REDUCE_ROWS_H
#define SL_REDUCE_ROWS_H

#include "core/reduce_groups.jit.h"
#include "slipstream/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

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

/* Ends a reduction whose groups are already in `pieces` totals each: [groups][pieces][width]. */
sl_status sl_reduce_pieces_cuda(const sl_work *work, const sl_reduction *r,
                                const reduce_total *totals, int64_t pieces, reduce_total *scratch,
                                sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
