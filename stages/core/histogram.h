/* What the files of `histogram` share. */
#ifndef SL_STAGES_HISTOGRAM_H
#define SL_STAGES_HISTOGRAM_H

#include "core/histogram.jit.h"
#include "slipstream/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    int64_t bins, over;
    double range[2];
    histogram_bins layout;
} histogram_options;

histogram_batch sl_histogram_batch(const sl_work *work);

/* The scratch, and the state: one row of cells for the group that is open. */
static inline size_t histogram_open_bytes(const histogram_options *o)
{
    return o->over == 1 ? 0 : (size_t)(o->bins + HISTOGRAM_OUTSIDE) * sizeof(int64_t);
}

extern const struct sl_fusion sl_histogram_fusion;

/* Adds what earlier batches counted to the first group, and keeps the open group for the next. */
SL_ELEMENT void histogram_merge_cell(const histogram_batch *batch, bool continues, int64_t *state,
                                     int32_t cell)
{
    if (continues)
        *histogram_at(histogram_row_of(batch, 0), cell) += state[cell];
    if (batch->groups > batch->finished)
        state[cell] = batch->open[cell];
}

sl_status sl_histogram_clear_cuda(const sl_work *work, const histogram_batch *batch, sl_error *err);
sl_status sl_histogram_part_cuda(const sl_work *work, sl_error *err);
sl_status sl_histogram_merge_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
