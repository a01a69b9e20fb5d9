/* The kinds of plot, each drawn from a grid as SVG. */
#ifndef SL_IO_PLOT_PLOT_H
#define SL_IO_PLOT_PLOT_H

#include "io/format.h"
#include "io/plot/axes.h"
#include "io/plot/grid.h"

enum { SL_PLOT_WIDTH = 960, SL_PLOT_HEIGHT = 540, SL_PLOT_MOST_LINES = 8 };

/* What the numbers along one side of the grid stand for: `first + n * step`. */
typedef struct {
    sl_scale scale; /* its ends are for the kind of plot to set */
    double first, step;
} sl_ruler;

typedef struct {
    FILE *svg;
    const sl_grid *grid;
    const sl_plot_options *options;
    sl_box box;           /* for the data */
    sl_ruler time, place; /* of a frame, and of a value within it */
    sl_scale level;       /* of the values; its ends are set if the user gave them */
    bool in_decibels;
} sl_plot;

/* The one frame of the grid. */
void sl_plot_frame(sl_plot *plot);
/* A line along time for each column. */
void sl_plot_series(sl_plot *plot);
/* False if out of memory. */
bool sl_plot_waterfall(sl_plot *plot);

static inline void sl_plot_border(FILE *svg, sl_box box)
{
    fprintf(svg,
            "<rect x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\" fill=\"none\" stroke=\"#333\"/>\n",
            box.left, box.top, box.width, box.height);
}

#endif
