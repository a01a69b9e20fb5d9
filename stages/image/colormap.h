/* The colours of `colormap`, and how a value picks one. */
#ifndef SLIPSTREAM_STAGES_COLORMAP_H
#define SLIPSTREAM_STAGES_COLORMAP_H

#include "slipstream/stage.h"

#include <math.h>

#ifdef __cplusplus
extern "C" {
#endif

#define COLORMAP_COLORS 256

typedef struct {
    double range[2];
    int map; /* in sl_colormap_names */
} colormap_options;

typedef struct {
    uint8_t rgb[COLORMAP_COLORS][3];
} colormap_table;

extern const char *const sl_colormap_names[];
void sl_colormap_fill(colormap_table *table, int map);

/* The range in force in one batch. Its first `blank` elements came before any was found. */
typedef struct {
    double low, high;
    int64_t blank;
} colormap_range;

/* With no `range`, the stream is taken in runs of step.look frames, until one is not flat. */
typedef struct {
    double low, high; /* equal until then */
    int64_t skip;     /* frames from the start of the next batch to that of the next run */
} colormap_search;

/* One batch of that. It may see `frames`, and colours the first `steps`. */
typedef struct {
    int64_t steps, frames, run, elements;
} colormap_batch;

static inline colormap_batch sl_colormap_batch(const sl_work *work)
{
    const colormap_batch batch = {work->steps, work->in[0].frames, work->node->step.look,
                                  sl_edge_elements(work->node->in[0])};
    return batch;
}

SL_ELEMENT void colormap_widen(double *low, double *high, double x)
{
    *low = isfinite(x) && x < *low ? x : *low;
    *high = isfinite(x) && x > *high ? x : *high;
}

/* Ends a batch's search, which has come to the run at frame `next`. */
SL_ELEMENT void colormap_conclude(const colormap_batch *b, colormap_range last_run, int64_t next,
                                  colormap_search *search, colormap_range *range)
{
    *range = last_run;
    if (last_run.low < last_run.high) {
        search->low = last_run.low;
        search->high = last_run.high;
    } else {
        search->skip = next - b->steps;
        range->blank = INT64_MAX;
    }
}

/* Element i of a batch. NaN fails both tests, and gets the lowest colour. */
SL_ELEMENT int colormap_index(colormap_range range, int64_t i, double x)
{
    if (i < range.blank)
        return 0;
    const double place = (x - range.low) / (range.high - range.low) * COLORMAP_COLORS;
    return place >= COLORMAP_COLORS ? COLORMAP_COLORS - 1 : place > 0 ? (int)place : 0;
}

static inline bool sl_colormap_searches(const colormap_options *o)
{
    return o->range[0] == o->range[1];
}

sl_status sl_colormap_search_cuda(const sl_work *work, sl_error *err);
sl_status sl_colormap_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
