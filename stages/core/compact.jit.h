/* What the CPU and the GPU share of `compact`: the test, and the layout of a record. */
#ifndef SL_STAGES_COMPACT_JIT_H
#define SL_STAGES_COMPACT_JIT_H

#include "core/tiles.jit.h"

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

/* The first bytes of a record, little-endian, for element `index` of frame `frame`. */
SL_ELEMENT uint64_t compact_place_bits(const compact_layout *l, int64_t frame, uint32_t index)
{
    if (l->place == COMPACT_Y_X)
        return (uint64_t)(index % l->width) << 32 | index / l->width;
    return l->place == COMPACT_INDEX ? index : (uint64_t)frame;
}

/* The consecutive 16-byte vectors that a thread of the GPU tests, for elements of some size. An odd
 * number meets no bank conflict, and they may hold up to 32 elements. */
#define COMPACT_VECTORS(bytes) ((bytes) == 1 ? 2 : (bytes) == 2 ? 3 : 7)
#define COMPACT_TILE(bytes) (16 / (bytes)*COMPACT_VECTORS(bytes) * SL_TILE_THREADS)

typedef struct {
    compact_layout layout;
    int64_t elements, first_frame;
    sl_tile_post *posts;
    void *records;
    int64_t room; /* in records */
    int64_t *offsets;
    sl_outcome *outcome;
} compact_job;

#endif
