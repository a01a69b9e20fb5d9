/* A waterfall: the highest value of each cell as a colour, in a PNG inside the SVG. */
#include "io/plot/plot.h"

#if SL_HAVE_PNG

#include "image/colormap.h"

#include <math.h>
#include <png.h>
#include <stdlib.h>
#include <string.h>

enum { BAR_ROOM = 104, BAR_GAP = 16, BAR_WIDTH = 16 };
#define QUIET_SHARE 0.05 /* of the cells get the lowest colour, so that noise stays dark */
#define MOST_DECIBELS 120

static void print_base64(FILE *svg, const uint8_t *bytes, size_t count)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (size_t at = 0; at < count; at += 3) {
        uint32_t bits = 0;
        for (size_t k = 0; k < 3; k++)
            bits = bits << 8 | (at + k < count ? bytes[at + k] : 0);
        for (size_t k = 0; k < 4; k++)
            fputc(at + k <= count ? digits[bits >> (18 - 6 * k) & 63] : '=', svg);
    }
}

/* Stretches the picture over `box`. With no table its pixels are RGB. */
static bool draw_picture(FILE *svg, sl_box box, int height, int width, const uint8_t *pixels,
                         const colormap_table *table)
{
    png_image image = {.version = PNG_IMAGE_VERSION,
                       .width = (png_uint_32)width,
                       .height = (png_uint_32)height,
                       .format = table ? PNG_FORMAT_RGB_COLORMAP : PNG_FORMAT_RGB,
                       .colormap_entries = table ? COLORMAP_COLORS : 0};
    png_alloc_size_t bytes = PNG_IMAGE_PNG_SIZE_MAX(image);
    uint8_t *file = malloc(bytes);
    const bool made = file && png_image_write_to_memory(&image, file, &bytes, 0, pixels, 0, table);
    if (made) {
        fprintf(svg,
                "<image x=\"%g\" y=\"%g\" width=\"%g\" height=\"%g\" preserveAspectRatio=\"none\" "
                "xlink:href=\"data:image/png;base64,",
                box.left, box.top, box.width, box.height);
        print_base64(svg, file, bytes);
        fputs("\"/>\n", svg);
    }
    free(file);
    return made;
}

static int compare_values(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static bool fit_colours(sl_plot *plot)
{
    const sl_grid *grid = plot->grid;
    const double top = sl_grid_extremes(grid).high;
    double *values = malloc(sizeof *values * (size_t)grid->rows * (size_t)grid->columns);
    if (!values)
        return false;
    size_t count = 0;
    for (int i = 0; i < grid->rows * grid->columns; i++) {
        const double value = grid->cells[i].high;
        if (isfinite(value) && (!plot->in_decibels || value >= top - MOST_DECIBELS))
            values[count++] = value;
    }
    qsort(values, count, sizeof *values, compare_values);
    const double low = count > 0 ? values[(size_t)(QUIET_SHARE * (double)count)] : INFINITY;
    free(values);
    sl_scale_fit(&plot->level, low, top);
    if (top - low > 1e-6 * fabs(top) + 1e-290) { /* rounded ends would waste colours */
        plot->level.from = low;
        plot->level.to = top;
    }
    return true;
}

static void paint(const sl_plot *plot, double value, uint8_t *pixel)
{
    if (plot->grid->is_coloured) {
        const int64_t rgb = (int64_t)fmax(value, 0);
        memcpy(pixel, (uint8_t[]){(uint8_t)(rgb >> 16), (uint8_t)(rgb >> 8), (uint8_t)rgb}, 3);
        return;
    }
    const double place = sl_scale_share(&plot->level, value) * COLORMAP_COLORS;
    *pixel = (uint8_t)fmin(fmax(place, 0), COLORMAP_COLORS - 1);
}

/* One side of the picture. Viewers blur what they enlarge, so few cells get many pixels each. */
typedef struct {
    int64_t values, group;
    int pixels;
} side;

static side side_of(int64_t values, int64_t group, int cells)
{
    return (side){values, group, cells * (int)sl_max(SL_GRID_ROWS / cells, 1)};
}

static int cell_at(side s, int pixel)
{
    return (int)((pixel + 0.5) / s.pixels * (double)s.values / (double)s.group);
}

static bool draw_cells(const sl_plot *plot, const colormap_table *table)
{
    const sl_grid *grid = plot->grid;
    const bool turned = plot->options->time == SL_TIME_ACROSS;
    const side time = side_of(grid->frames, grid->down, grid->rows);
    const side place = side_of(grid->width, grid->across, grid->columns);
    const int height = turned ? place.pixels : time.pixels;
    const int width = turned ? time.pixels : place.pixels, bytes = table ? 1 : 3;
    uint8_t *pixels = malloc((size_t)height * (size_t)width * (size_t)bytes), *pixel = pixels;
    for (int y = 0; pixels && y < height; y++) {
        for (int x = 0; x < width; x++, pixel += bytes) {
            const int row = cell_at(time, turned ? x : y);
            const int column = cell_at(place, turned ? height - 1 - y : x);
            paint(plot, sl_grid_cell(grid, row, column)->high, pixel);
        }
    }
    const bool drawn = pixels && draw_picture(plot->svg, plot->box, height, width, pixels, table);
    free(pixels);
    return drawn;
}

static bool draw_bar(const sl_plot *plot, const colormap_table *table)
{
    sl_box bar = plot->box;
    bar.left += bar.width + BAR_GAP;
    bar.width = BAR_WIDTH;
    uint8_t ramp[COLORMAP_COLORS];
    for (int i = 0; i < COLORMAP_COLORS; i++)
        ramp[i] = (uint8_t)(COLORMAP_COLORS - 1 - i);
    const bool drawn = draw_picture(plot->svg, bar, COLORMAP_COLORS, 1, ramp, table);
    sl_plot_border(plot->svg, bar);
    sl_scale_draw(plot->svg, &plot->level, bar, SL_RIGHT, false);
    return drawn;
}

/* A value lies in the middle of its cell, and a frame lasts until the next begins. */
static void draw_axes(const sl_plot *plot)
{
    const bool turned = plot->options->time == SL_TIME_ACROSS;
    sl_scale time = plot->time.scale, place = plot->place.scale;
    const double end = plot->time.first + plot->time.step * (double)plot->grid->frames;
    time.from = turned ? plot->time.first : end;
    time.to = turned ? end : plot->time.first;
    place.from = plot->place.first - plot->place.step / 2;
    place.to = place.from + plot->place.step * (double)plot->grid->width;
    sl_scale_draw(plot->svg, turned ? &time : &place, plot->box, SL_BELOW, false);
    sl_scale_draw(plot->svg, turned ? &place : &time, plot->box, SL_LEFT, false);
    sl_plot_border(plot->svg, plot->box);
}

bool sl_plot_waterfall(sl_plot *plot)
{
    bool drawn;
    if (plot->grid->is_coloured) {
        drawn = draw_cells(plot, NULL);
    } else {
        colormap_table table;
        sl_colormap_fill(&table, plot->options->map);
        plot->box.width -= BAR_ROOM;
        drawn = (plot->level.from != plot->level.to || fit_colours(plot)) &&
                draw_cells(plot, &table) && draw_bar(plot, &table);
    }
    draw_axes(plot);
    return drawn;
}

#endif
