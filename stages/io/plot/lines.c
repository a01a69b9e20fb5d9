/* Line plots. Where a point stands for many values, the line visits both of their extremes. */
#include "io/plot/plot.h"

#include <math.h>

/* Okabe and Ito's colours, which the colour-blind can tell apart, with grey for their yellow. */
static const char *const colours[SL_PLOT_MOST_LINES] = {"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                        "#e69f00", "#56b4e9", "#000000", "#999999"};

/* A run of cells, each of `group` values but the last. */
typedef struct {
    const sl_extremes *cells;
    int count, stride;
    int64_t group, values;
} line;

static double height_of(const sl_plot *plot, double value)
{
    const double share = fmin(fmax(sl_scale_share(&plot->level, value), 0), 1);
    return plot->box.top + (1 - share) * plot->box.height;
}

static void draw_line(const sl_plot *plot, const sl_ruler *ruler, line l, const char *colour)
{
    fprintf(plot->svg,
            "<path class=\"line\" fill=\"none\" stroke=\"%s\" stroke-width=\"1.2\" "
            "stroke-linejoin=\"round\" stroke-linecap=\"round\" d=\"",
            colour);
    double last_y = NAN;
    for (int i = 0; i < l.count; i++) {
        const sl_extremes cell = l.cells[(ptrdiff_t)i * l.stride];
        if (cell.low > cell.high) {
            last_y = NAN;
            continue;
        }
        const int64_t first = i * l.group, last = sl_min(first + l.group, l.values) - 1;
        const double at = ruler->first + ruler->step * (double)(first + last) / 2;
        const double x = plot->box.left + sl_scale_share(&ruler->scale, at) * plot->box.width;
        const double top = height_of(plot, cell.high), bottom = height_of(plot, cell.low);
        const bool rises = last_y > (top + bottom) / 2;
        fprintf(plot->svg, "%c%.2f %.2f", isnan(last_y) ? 'M' : 'L', x, rises ? bottom : top);
        if (top != bottom || isnan(last_y)) /* so that a lone point shows as a dot */
            fprintf(plot->svg, "V%.2f", rises ? top : bottom);
        last_y = rises ? top : bottom;
    }
    fputs("\"/>\n", plot->svg);
}

static void draw_axes(sl_plot *plot, sl_ruler *ruler, int64_t values)
{
    const double margin = values == 1 ? ruler->step : 0;
    ruler->scale.from = ruler->first - margin;
    ruler->scale.to = ruler->first + ruler->step * (double)(values - 1) + margin;
    if (plot->level.from == plot->level.to) {
        const sl_extremes all = sl_grid_extremes(plot->grid);
        sl_scale_fit(&plot->level, all.low, all.high);
    }
    sl_scale_draw(plot->svg, &ruler->scale, plot->box, SL_BELOW, true);
    sl_scale_draw(plot->svg, &plot->level, plot->box, SL_LEFT, true);
    sl_plot_border(plot->svg, plot->box);
}

void sl_plot_frame(sl_plot *plot)
{
    const sl_grid *grid = plot->grid;
    draw_axes(plot, &plot->place, grid->width);
    draw_line(plot, &plot->place, (line){grid->cells, grid->columns, 1, grid->across, grid->width},
              colours[0]);
}

void sl_plot_series(sl_plot *plot)
{
    const sl_grid *grid = plot->grid;
    const bool has_legend = grid->columns > 1;
    plot->box.width -= has_legend ? 96 : 0;
    draw_axes(plot, &plot->time, grid->frames);
    for (int c = 0; c < grid->columns; c++) {
        draw_line(plot, &plot->time,
                  (line){grid->cells + c, grid->rows, grid->columns, grid->down, grid->frames},
                  colours[c]);
        const double x = plot->box.left + plot->box.width + 14, y = plot->box.top + 10 + 22 * c;
        if (has_legend)
            fprintf(plot->svg,
                    "<path d=\"M%g %gh18\" stroke=\"%s\" stroke-width=\"3\"/>"
                    "<text x=\"%g\" y=\"%g\">%s %d</text>\n",
                    x, y, colours[c], x + 24, y + 4.5, plot->place.scale.name, c);
    }
}
