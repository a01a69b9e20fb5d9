/* Any number of frames of any length, boiled down to what a plot can show, in bounded memory. */
#ifndef SL_IO_PLOT_GRID_H
#define SL_IO_PLOT_GRID_H

#include "slipstream/stage.h"

enum { SL_GRID_ROWS = 1024, SL_GRID_COLUMNS = 1200 };

/* The extremes of the values in a cell. `low` is above `high` if all were NaN, or dropped. */
typedef struct {
    double low, high;
} sl_extremes;

/* A row stands for `down` frames, and a column for `across` values; the last of each for fewer. */
typedef struct {
    sl_type type;
    bool is_coloured; /* a value is three bytes, and is kept as brightness << 24 | 0xRRGGBB */
    int64_t width;    /* values in a frame */
    int64_t leftmost; /* the value that is drawn first; the rest follow, going round */

    int64_t frames, down, across;
    int rows, columns;
    sl_extremes *cells;
    int64_t peak_at; /* of the first frame's highest value, counted from `leftmost` */
    double peak;
} sl_grid;

/* Once the first four members are set. False if out of memory. */
bool sl_grid_start(sl_grid *grid);
void sl_grid_add(sl_grid *grid, const void *frames, int64_t count);
/* Leaves a gap for the frames up to `frame`, which were dropped. */
void sl_grid_skip_to(sl_grid *grid, int64_t frame);
void sl_grid_release(sl_grid *grid);

static inline sl_extremes *sl_grid_cell(const sl_grid *grid, int row, int column)
{
    return grid->cells + (ptrdiff_t)row * grid->columns + column;
}

/* Of all finite extremes; `low` is above `high` if there are none. */
sl_extremes sl_grid_extremes(const sl_grid *grid);

#endif
