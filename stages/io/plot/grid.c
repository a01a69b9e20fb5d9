#include "io/plot/grid.h"

#include <math.h>
#include <stdlib.h>

enum { PIECE = 1024 };
#define NOTHING ((sl_extremes){INFINITY, -INFINITY})

bool sl_grid_start(sl_grid *grid)
{
    grid->down = 1;
    grid->across = sl_divide_up(grid->width, SL_GRID_COLUMNS);
    grid->columns = (int)sl_divide_up(grid->width, grid->across);
    grid->peak = -INFINITY;
    grid->cells = malloc(sizeof *grid->cells * SL_GRID_ROWS * (size_t)grid->columns);
    return grid->cells != NULL;
}

void sl_grid_release(sl_grid *grid)
{
    free(grid->cells);
}

/* NaN fails both tests. */
static sl_extremes widen(sl_extremes e, double low, double high)
{
    return (sl_extremes){low < e.low ? low : e.low, high > e.high ? high : e.high};
}

static void halve_rows(sl_grid *grid)
{
    grid->rows /= 2;
    grid->down *= 2;
    for (int row = 0; row < grid->rows; row++) {
        for (int column = 0; column < grid->columns; column++) {
            const sl_extremes next = *sl_grid_cell(grid, 2 * row + 1, column);
            *sl_grid_cell(grid, row, column) =
                widen(*sl_grid_cell(grid, 2 * row, column), next.low, next.high);
        }
    }
}

static void open_row(sl_grid *grid)
{
    if (grid->rows == SL_GRID_ROWS)
        halve_rows(grid);
    for (int column = 0; column < grid->columns; column++)
        *sl_grid_cell(grid, grid->rows, column) = NOTHING;
    grid->rows++;
}

static void load(const sl_grid *grid, const void *data, int64_t first, int64_t count, double *to)
{
    if (grid->is_coloured) {
        const uint8_t *rgb = (const uint8_t *)data + 3 * first;
        for (int64_t i = 0; i < count; i++, rgb += 3)
            to[i] =
                0x1p24 * (3 * rgb[0] + 6 * rgb[1] + rgb[2]) + (rgb[0] << 16 | rgb[1] << 8 | rgb[2]);
        return;
    }
    switch (grid->type) {
#define CASE(constant, T)                                                                          \
    case constant:                                                                                 \
        for (int64_t i = 0; i < count; i++)                                                        \
            to[i] = (double)((const T *)data)[first + i];                                          \
        break;
        SL_EACH_REAL_TYPE(CASE)
#undef CASE
    default:
        break;
    }
}

/* Folds the values from `first` in `data` into the last row, from `place` in it. */
static void add_run(sl_grid *grid, const void *data, int64_t first, int64_t place, int64_t count)
{
    sl_extremes *cell = sl_grid_cell(grid, grid->rows - 1, (int)(place / grid->across));
    int64_t room = grid->across - place % grid->across;
    double values[PIECE] = {0};
    for (int64_t done = 0; done < count; done += PIECE) {
        const int64_t piece = sl_min(count - done, PIECE);
        load(grid, data, first + done, piece, values);
        for (int64_t i = 0; i < piece; i++) {
            *cell = widen(*cell, values[i], values[i]);
            if (--room == 0) {
                cell++;
                room = grid->across;
            }
        }
        for (int64_t i = 0; grid->frames == 0 && i < piece; i++) {
            if (values[i] > grid->peak) {
                grid->peak = values[i];
                grid->peak_at = place + done + i;
            }
        }
    }
}

/* For frames so short that many make one piece, and each value has a column. */
static void add_short_frames(sl_grid *grid, const void *data, int64_t first, int64_t count)
{
    double values[PIECE] = {0};
    const int64_t width = grid->width;
    load(grid, data, first * width, count * width, values);
    for (int64_t i = 0; i < width; i++) {
        sl_extremes *cell =
            sl_grid_cell(grid, grid->rows - 1, (int)((i - grid->leftmost + width) % width));
        sl_extremes found = *cell;
        for (int64_t at = i; at < count * width; at += width)
            found = widen(found, values[at], values[at]);
        *cell = found;
    }
}

void sl_grid_add(sl_grid *grid, const void *frames, int64_t count)
{
    const int64_t width = grid->width, leftmost = grid->leftmost;
    for (int64_t done = 0; done < count;) {
        if (grid->frames == grid->rows * grid->down)
            open_row(grid);
        const int64_t room = grid->rows * grid->down - grid->frames;
        const int64_t together = sl_max(sl_min(sl_min(room, count - done), PIECE / width), 1);
        if (together > 1) {
            add_short_frames(grid, frames, done, together);
        } else {
            add_run(grid, frames, done * width + leftmost, 0, width - leftmost);
            add_run(grid, frames, done * width, width - leftmost, leftmost);
        }
        grid->frames += together;
        done += together;
    }
}

void sl_grid_skip_to(sl_grid *grid, int64_t frame)
{
    while (grid->rows * grid->down < frame)
        open_row(grid);
    grid->frames = sl_max(grid->frames, frame);
}

sl_extremes sl_grid_extremes(const sl_grid *grid)
{
    sl_extremes all = NOTHING;
    for (int i = 0; i < grid->rows * grid->columns; i++) {
        const sl_extremes cell = grid->cells[i];
        if (isfinite(cell.low))
            all = widen(all, cell.low, cell.low);
        if (isfinite(cell.high))
            all = widen(all, cell.high, cell.high);
    }
    return all;
}
