/* The colours of `colormap`, and how a value picks one. */
#ifndef SLIPSTREAM_STAGES_COLORMAP_H
#define SLIPSTREAM_STAGES_COLORMAP_H

#include "slipstream/stage.h"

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

/* NaN fails both tests, and gets the lowest colour. */
SL_ELEMENT int colormap_index(const colormap_options *o, double x)
{
    const double place = (x - o->range[0]) / (o->range[1] - o->range[0]) * COLORMAP_COLORS;
    return place >= COLORMAP_COLORS ? COLORMAP_COLORS - 1 : place > 0 ? (int)place : 0;
}

sl_status sl_colormap_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
