/* `histogram` of one column of a list. */
#ifndef SL_STAGES_HISTOGRAM_FIELD_H
#define SL_STAGES_HISTOGRAM_FIELD_H

#include "core/count.h"
#include "core/histogram.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One batch of the list. */
typedef struct {
    sl_frames list;
    int64_t first; /* the number of its first frame */
    histogram_column column;
} histogram_records;

static inline histogram_records sl_histogram_records(const sl_work *work)
{
    const histogram_records records = {work->in[0], work->first,
                                       ((const histogram_options *)work->options)->column};
    return records;
}

/* The frame of the batch that holds `record`, which is known to be from `low` to `high`. */
SL_ELEMENT int64_t histogram_frame_of(const histogram_records *r, int64_t record, int64_t low,
                                      int64_t high)
{
    if (!r->list.offsets) { /* a late record, or any with a wait dropped, may lie outside */
        const int64_t number = count_frame_of(r->list.data, r->column.record_bytes, record);
        return sl_min(sl_max(number, r->first + low) - r->first, high);
    }
    while (low < high) {
        const int64_t middle = (low + high + 1) / 2;
        if (r->list.offsets[middle] <= record)
            low = middle;
        else
            high = middle - 1;
    }
    return low;
}

/* The cell of a record of the batch's frame `frame`. `type` is the column's. */
SL_ELEMENT int32_t histogram_record_cell(const histogram_records *r, const histogram_bins *bins,
                                         sl_type type, int64_t record, int64_t frame)
{
    if (r->column.is_frame)
        return histogram_cell(bins, (double)(r->first + frame));
    const char *at =
        (const char *)r->list.data + record * r->column.record_bytes + r->column.offset;
    switch (type) {
#define CASE(constant, T)                                                                          \
    case constant: {                                                                               \
        T x;                                                                                       \
        memcpy(&x, at, sizeof x);                                                                  \
        return (constant) <= SL_I32 ? histogram_integer_cell(bins, (int64_t)x)                     \
                                    : histogram_cell(bins, (double)x);                             \
    }
        SL_EACH_REAL_TYPE(CASE)
#undef CASE
    default:
        return 0;
    }
}

/* Finds the column that `field` names, and picks the node's ops. */
sl_status sl_histogram_field_shape(sl_node *node, sl_error *err);
sl_status sl_histogram_field_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
