/*
 * What the CPU and the GPU share of `gather`: the checks on each row.
 *
 * Rows fill a list exactly once if one starts at 0 and each ends either where another starts or at
 * the list's end. A chain of rows then covers the list, whose length is the sum of all counts, so
 * only empty rows are left out of it. One pass therefore marks the starts, and a second checks
 * ends.
 */
#ifndef SL_STAGES_GATHER_H
#define SL_STAGES_GATHER_H

#include "core/indices.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { GATHER_FINE = -1, GATHER_BAD_COUNT, GATHER_OUTSIDE, GATHER_UNEVEN };

typedef struct {
    int64_t frames, rows, width;
    sl_indices counts, offsets;
    uint32_t *starts; /* a bit for each value of the batch: a row starts at this place of a list */
    size_t starts_bytes;
    sl_frames out;
} gather_batch;

gather_batch sl_gather_batch(const sl_work *work);

/* Rows are numbered through the batch. One with a bad count is taken as empty. */
SL_ELEMENT int64_t gather_count(const gather_batch *b, int64_t row)
{
    const uint64_t count = sl_index_at(b->counts, row);
    return count <= (uint64_t)b->width ? (int64_t)count : 0;
}

/* The bit of `starts` that a row sets, or -1. */
SL_ELEMENT int64_t gather_start_bit(const gather_batch *b, int64_t frame, int64_t row)
{
    const uint64_t offset = sl_index_at(b->offsets, row);
    const int64_t room = b->rows * b->width;
    return gather_count(b, row) > 0 && offset < (uint64_t)room ? frame * room + (int64_t)offset
                                                               : -1;
}

SL_ELEMENT bool gather_row_starts_at(const gather_batch *b, int64_t frame, int64_t offset)
{
    const int64_t bit = frame * b->rows * b->width + offset;
    return b->starts[bit >> 5] >> (bit & 31) & 1;
}

/* What is wrong with a row. It needs the frame's starts, and the offsets of the output. */
SL_ELEMENT int gather_check(const gather_batch *b, int64_t frame, int64_t row)
{
    const uint64_t count = sl_index_at(b->counts, row), offset = sl_index_at(b->offsets, row);
    const uint64_t length = (uint64_t)(b->out.offsets[frame + 1] - b->out.offsets[frame]);
    if (count == 0)
        return GATHER_FINE;
    if (count > (uint64_t)b->width)
        return GATHER_BAD_COUNT;
    if (offset > length - count)
        return GATHER_OUTSIDE;
    const bool joins =
        offset + count == length || gather_row_starts_at(b, frame, (int64_t)(offset + count));
    return joins && gather_row_starts_at(b, frame, 0) ? GATHER_FINE : GATHER_UNEVEN;
}

sl_status sl_gather_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
