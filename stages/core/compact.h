/* What the CPU and the GPU share of `compact`: the test, and the layout of a record. */
#ifndef SL_STAGES_COMPACT_H
#define SL_STAGES_COMPACT_H

#include "slipstream/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Every test, on every type, is one comparison of integers. An element's bits, with `flip` applied
 * if it is negative, are a key that rises with its value. The `count` keys from `first` on pass;
 * `keep` says which bits of the distance from `first` matter.
 */
typedef struct {
    uint64_t flip, first, keep, count;
} compact_test;

/* For elements of up to 4 bytes, extended with zeros. */
SL_ELEMENT bool compact_passes_32(const compact_test *t, uint32_t bits)
{
    const uint32_t key = bits ^ ((0 - (bits >> 31)) & (uint32_t)t->flip);
    return ((key - (uint32_t)t->first) & (uint32_t)t->keep) < (uint32_t)t->count;
}

SL_ELEMENT bool compact_passes_64(const compact_test *t, uint64_t bits)
{
    const uint64_t key = bits ^ ((0 - (bits >> 63)) & t->flip);
    return ((key - t->first) & t->keep) < t->count;
}

compact_test sl_compact_test_nonzero(sl_type type);
/* Passes what lies strictly between the bounds when converted to f64. Either may be NULL. */
compact_test sl_compact_test_between(sl_type type, const double *above, const double *below);

/* What a record holds before its value. */
typedef enum {
    COMPACT_FRAME, /* i64 */
    COMPACT_INDEX, /* i32 */
    COMPACT_Y_X,   /* i32, i32 */
} compact_place;

typedef struct {
    compact_test test;
    compact_place place;
    uint32_t elements, width; /* of a frame, and of its last axis */
    uint32_t record_bytes;
} compact_layout;

typedef struct {
    double above, below;
    compact_layout layout;
} compact_options;

/* The first bytes of a record, little-endian, for element `index` of frame `frame`. */
SL_ELEMENT uint64_t compact_place_bits(const compact_layout *l, int64_t frame, uint32_t index)
{
    if (l->place == COMPACT_Y_X)
        return (uint64_t)(index % l->width) << 32 | index / l->width;
    return l->place == COMPACT_INDEX ? index : (uint64_t)frame;
}

sl_status sl_compact_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
