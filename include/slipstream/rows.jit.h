/* What a fused kernel and the host that launches it agree on. Part of fusion.h. */
#ifndef SLIPSTREAM_ROWS_JIT_H
#define SLIPSTREAM_ROWS_JIT_H

#include "slipstream/element.jit.h"

/* All that a fused run reads. */
typedef struct {
    const void *in[SL_MAX_INPUTS];
    const void *weights; /* the table of its SL_FUSE_CUT */
    int64_t first;       /* as in sl_work */
} sl_arrays;

/* An element of one edge: number `n` of the batch, which is number `i` of `frame`. */
typedef struct {
    int64_t n, frame, i;
} sl_at;

SL_ELEMENT sl_at sl_at_frame(int64_t frame, int64_t i, int64_t elements)
{
    const sl_at at = {frame * elements + i, frame, i};
    return at;
}

SL_ELEMENT sl_at sl_at_element(int64_t n, int64_t elements)
{
    const sl_at at = {n, (int64_t)((uint64_t)n / (uint64_t)elements),
                      (int64_t)((uint64_t)n % (uint64_t)elements)};
    return at;
}

#endif
