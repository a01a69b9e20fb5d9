/* What the files of `histogram` share. */
#ifndef SL_STAGES_HISTOGRAM_H
#define SL_STAGES_HISTOGRAM_H

#include "core/histogram.jit.h"
#include "slipstream/stage.h"

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What is counted. Of a dense input only `type` is set. */
typedef struct {
    sl_type type;
    int64_t offset, record_bytes;
    bool is_frame; /* the number of the record's frame, where the record does not hold it */
} histogram_column;

typedef struct {
    int64_t bins, over;
    double range[2];
    const char *field;
    histogram_bins layout;
    histogram_column column;
} histogram_options;

/* Of a list, the batch's elements are its frames. */
histogram_batch sl_histogram_batch(const sl_work *work);

/* The scratch, and the state: one row of cells for the group that is open. */
static inline size_t histogram_open_bytes(const histogram_options *o)
{
    return o->over == 1 ? 0 : (size_t)(o->bins + HISTOGRAM_OUTSIDE) * sizeof(int64_t);
}

static inline void histogram_clear_row(histogram_row row)
{
    memset(row.bins, 0, (size_t)row.count * sizeof(int64_t));
    memset(row.outside, 0, HISTOGRAM_OUTSIDE * sizeof(int64_t));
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

void sl_histogram_merge_cpu(const sl_work *work);
sl_status sl_histogram_clear_cuda(const sl_work *work, const histogram_batch *batch, sl_error *err);
sl_status sl_histogram_part_cuda(const sl_work *work, sl_error *err);
sl_status sl_histogram_merge_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
