/* A table of sets of small numbers, one set a row. */
#ifndef SL_BASE_BITS_H
#define SL_BASE_BITS_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t *words; /* NULL if there was no memory; the caller frees it */
    size_t width;    /* words in a row */
} sl_bits;

static inline sl_bits sl_bits_create(int rows, int members)
{
    const size_t width = (size_t)members / 64 + 1;
    return (sl_bits){calloc((size_t)rows + 1, width * sizeof(uint64_t)), width};
}

static inline uint64_t *sl_bits_row(sl_bits bits, int row)
{
    return bits.words + (size_t)row * bits.width;
}

static inline bool sl_bits_has(sl_bits bits, int row, int member)
{
    return sl_bits_row(bits, row)[member / 64] >> (member % 64) & 1;
}

static inline void sl_bits_add(sl_bits bits, int row, int member)
{
    sl_bits_row(bits, row)[member / 64] |= UINT64_C(1) << (member % 64);
}

static inline void sl_bits_clear(sl_bits bits, int row)
{
    memset(sl_bits_row(bits, row), 0, bits.width * sizeof(uint64_t));
}

/* Adds all of one row to another, in the same table or one as wide. */
static inline void sl_bits_merge(sl_bits to, int to_row, sl_bits from, int from_row)
{
    for (size_t w = 0; w < to.width; w++)
        sl_bits_row(to, to_row)[w] |= sl_bits_row(from, from_row)[w];
}

#endif
