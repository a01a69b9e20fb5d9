/* The scales of a plot: where a value lies, and its ticks and labels, as SVG. */
#ifndef SL_IO_PLOT_AXES_H
#define SL_IO_PLOT_AXES_H

#include <stdbool.h>
#include <stdio.h>

typedef struct {
    double left, top, width, height;
} sl_box;

typedef struct {
    double from, to;   /* the values at its left and right ends, or at its bottom and top */
    const char *name;  /* "Frequency" */
    const char *unit;  /* "Hz", or NULL */
    bool takes_prefix; /* as in kHz */
    bool is_whole;     /* has ticks only at whole numbers */
} sl_scale;

typedef enum { SL_BELOW, SL_LEFT, SL_RIGHT } sl_side;

/* 0 at `from` and 1 at `to`. Halving keeps the widest span of doubles finite. */
static inline double sl_scale_share(const sl_scale *scale, double value)
{
    return (value / 2 - scale->from / 2) / (scale->to / 2 - scale->from / 2);
}

/* Sets a rising scale to hold `low` to `high`, with a tick at each end. */
void sl_scale_fit(sl_scale *scale, double low, double high);
void sl_scale_draw(FILE *svg, const sl_scale *scale, sl_box box, sl_side side, bool with_grid);

/* A value with up to `digits` digits and, if the scale has one, its unit: "1.953 kHz". */
void sl_scale_print(FILE *svg, const sl_scale *scale, double value, int digits);
/* Any bytes, as the text of an element. */
void sl_svg_text(FILE *svg, const char *text);

#endif
