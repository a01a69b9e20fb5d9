/* The arithmetic of `histogram`: which cell a value falls in, and where that cell lies. */
#ifndef SL_STAGES_HISTOGRAM_JIT_H
#define SL_STAGES_HISTOGRAM_JIT_H

#include "slipstream/element.jit.h"

/* A group is counted in cells: its bins, and then these. */
enum { HISTOGRAM_BELOW, HISTOGRAM_ABOVE, HISTOGRAM_NAN, HISTOGRAM_OUTSIDE };

typedef struct {
    int32_t count;
    double low, high;
    double width, per_unit; /* of a bin, and its reciprocal */
    /* If the edges are whole numbers 2^shift apart, integers need no floats. Otherwise -1. */
    int32_t shift;
    int64_t whole_low, whole_high;
} histogram_bins;

/* Rounded as in numpy.linspace. The last edge is `high` itself. */
SL_ELEMENT double histogram_edge(const histogram_bins *b, double bin)
{
    return bin * b->width + b->low;
}

SL_ELEMENT int32_t histogram_cell(const histogram_bins *b, double x)
{
    if (!(x >= b->low && x <= b->high))
        return b->count + (x < b->low    ? HISTOGRAM_BELOW
                           : x > b->high ? HISTOGRAM_ABOVE
                                         : HISTOGRAM_NAN);
    /* Next to an edge, the guess may be off by one. */
    const int32_t last = b->count - 1;
    int32_t bin = (int32_t)((x - b->low) * b->per_unit);
    bin = bin < last ? bin : last;
    if (x < histogram_edge(b, bin))
        return bin - 1;
    return bin + (bin < last && x >= histogram_edge(b, (double)bin + 1));
}

/* The same, but faster, for integers of up to 32 bits. */
SL_ELEMENT int32_t histogram_integer_cell(const histogram_bins *b, int64_t x)
{
    if (b->shift < 0)
        return histogram_cell(b, (double)x);
    if (x < b->whole_low || x > b->whole_high)
        return b->count + (x < b->whole_low ? HISTOGRAM_BELOW : HISTOGRAM_ABOVE);
    return (int32_t)((x - b->whole_low) >> b->shift) - (x == b->whole_high);
}

/* The cells of one group. */
typedef struct {
    int64_t *bins, *outside;
    int32_t count; /* of the bins */
} histogram_row;

SL_ELEMENT int64_t *histogram_at(histogram_row row, int32_t cell)
{
    return cell < row.count ? row.bins + cell : row.outside + (cell - row.count);
}

/* The groups that a batch touches. Those it finishes are counted straight into the outputs; one
 * more may stay open, and is counted into the scratch. */
typedef struct {
    int64_t groups, finished;
    int64_t elements;    /* in the batch */
    int64_t length;      /* no group has more of them */
    int64_t missing;     /* how many fewer than `length` the first group has */
    const int64_t *cuts; /* if set, where the groups start, in frames of `each` elements */
    int64_t each;
    histogram_row out;
    int64_t *open;
} histogram_batch;

/* The first element of a group, which is also the end of the group before. */
SL_ELEMENT int64_t histogram_start(const histogram_batch *batch, int64_t group)
{
    if (batch->cuts)
        return batch->cuts[group] * batch->each;
    return sl_min(sl_max(group * batch->length - batch->missing, 0), batch->elements);
}

SL_ELEMENT int64_t histogram_group_of(const histogram_batch *batch, int64_t element)
{
    if (!batch->cuts)
        return (element + batch->missing) / batch->length;
    int64_t low = 0;
    for (int64_t high = batch->groups; high - low > 1;) {
        const int64_t middle = (low + high) / 2;
        if (histogram_start(batch, middle) <= element)
            low = middle;
        else
            high = middle;
    }
    return low;
}

SL_ELEMENT histogram_row histogram_row_of(const histogram_batch *batch, int64_t group)
{
    histogram_row row = batch->out;
    row.bins = group < batch->finished ? row.bins + group * row.count : batch->open;
    row.outside =
        group < batch->finished ? row.outside + group * HISTOGRAM_OUTSIDE : batch->open + row.count;
    return row;
}

#endif
