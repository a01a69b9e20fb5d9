#include "core/axes.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* The last axis with this label before `end`, or -1. */
static int last_labelled(const sl_edge *edge, sl_axis label, int end)
{
    while (--end >= 0 && edge->axis[end] != label)
        continue;
    return end;
}

/* The axis that `spectrum` describes, or -1. */
static int axis_of_bins(const sl_edge *edge)
{
    return edge->spectrum.length > 0 ? last_labelled(edge, SL_AXIS_FREQUENCY, edge->shape.rank)
                                     : -1;
}

/* Of a transform over two axes, the first; otherwise -1. */
static int axis_of_rows(const sl_edge *edge)
{
    return last_labelled(edge, SL_AXIS_FREQUENCY, axis_of_bins(edge));
}

static void forget_bins(sl_edge *edge, int axis)
{
    memset(&edge->spectrum, 0, sizeof edge->spectrum);
    edge->axis[axis] = SL_AXIS_PLAIN;
}

/* How many bins above the centre a place on the axis lies. */
static double bins_from_centre(const sl_edge *edge, double place)
{
    const int64_t length = edge->spectrum.length, negative = length / 2;
    if (edge->spectrum.one_sided)
        return place;
    if (edge->spectrum.shifted)
        return place - (double)negative;
    return place > (double)(length - negative - 1) ? place - (double)length : place;
}

static double bin_hertz(const sl_edge *edge)
{
    return edge->spectrum.sample_rate / (double)edge->spectrum.length;
}

/* The bins of a real signal count from 0 Hz, whatever its centre. */
static void move_centre(sl_edge *edge, double bins)
{
    edge->center = (edge->spectrum.one_sided ? 0 : edge->center) + bins * bin_hertz(edge);
}

static void resample_bins(sl_edge *edge, int axis, double first, double step, int64_t count)
{
    const double last = first + step * (double)(count - 1), hertz = bin_hertz(edge);
    const double low = bins_from_centre(edge, first), high = bins_from_centre(edge, last);
    if (hertz == 0 || step < 0 || fabs(high - low - (last - first)) > 0.5) {
        forget_bins(edge, axis);
        return;
    }
    if (edge->spectrum.one_sided && first == 0) {
        const bool has_nyquist = 2 * last == (double)edge->spectrum.length;
        edge->spectrum.length = 2 * count - 1 - has_nyquist;
    } else {
        const int64_t middle = count / 2;
        if (edge->spectrum.one_sided) /* `power` could no longer tell which bins to double */
            edge->spectrum.taper_sum = 0;
        move_centre(edge, low + step * (double)middle);
        edge->spectrum.length = count;
        edge->spectrum.one_sided = false;
        edge->spectrum.shifted = true;
    }
    const double sample_rate = hertz * step * (double)edge->spectrum.length;
    edge->spectrum.taper_square_sum *= edge->spectrum.sample_rate / sample_rate; /* same density */
    edge->spectrum.sample_rate = sample_rate;
}

void sl_axis_resample(sl_edge *edge, int axis, double first, double step, int64_t count)
{
    if (first == 0 && step == 1 && count == edge->shape.size[axis])
        return;
    if (axis == axis_of_bins(edge)) {
        resample_bins(edge, axis, first, step, count);
    } else if (axis == axis_of_rows(edge)) {
        const int64_t old_middle = edge->shape.size[axis] / 2, middle = count / 2;
        edge->spectrum.shifted_rows &= first + step * (double)middle == (double)old_middle;
    } else if (edge->axis[axis] == SL_AXIS_SAMPLE) {
        edge->spectrum.sample_rate /= fabs(step);
        edge->spectrum.taper_sum = edge->spectrum.taper_square_sum = 0;
    }
    edge->shape.size[axis] = count;
}

void sl_axis_remove(sl_edge *edge, int axis, int64_t index)
{
    if (axis == axis_of_bins(edge))
        move_centre(edge, bins_from_centre(edge, (double)index));
    if (axis == axis_of_bins(edge) || edge->axis[axis] == SL_AXIS_SAMPLE)
        forget_bins(edge, axis);
    else if (axis == axis_of_rows(edge))
        edge->spectrum.shifted_rows = false;
    for (edge->shape.rank--; axis < edge->shape.rank; axis++) {
        edge->shape.size[axis] = edge->shape.size[axis + 1];
        edge->axis[axis] = edge->axis[axis + 1];
    }
    edge->shape.size[axis] = 0;
    edge->axis[axis] = SL_AXIS_PLAIN;
}

char *sl_video_tag(sl_edge *edge, char letter)
{
    char *tag = edge->video.tags;
    while (*tag && *tag != letter) {
        tag += strcspn(tag, " ");
        tag += *tag == ' ';
    }
    return tag;
}

static void turn_pixels(sl_edge *edge)
{
    char *aspect = sl_video_tag(edge, 'A'), wide[16], high[16], turned[32];
    if (sscanf(aspect, "A%15[0-9]:%15[0-9]", wide, high) == 2)
        memcpy(aspect + 1, turned, (size_t)sprintf(turned, "%s:%s", high, wide));
}

static bool rows_come_first(const sl_edge *edge)
{
    return last_labelled(edge, SL_AXIS_Y, edge->shape.rank) <
           last_labelled(edge, SL_AXIS_X, edge->shape.rank);
}

void sl_axes_reorder(sl_edge *edge, const int *order)
{
    const sl_edge old = *edge;
    for (int k = 0; k < old.shape.rank; k++) {
        edge->shape.size[k] = old.shape.size[order[k]];
        edge->axis[k] = old.axis[order[k]];
    }
    if (rows_come_first(edge) != rows_come_first(&old))
        turn_pixels(edge);
    const int bins = axis_of_bins(edge);
    if (bins < 0 || order[bins] == axis_of_bins(&old))
        return;
    /* The two axes of one transform have changed places. */
    memset(&edge->spectrum, 0, sizeof edge->spectrum);
    edge->spectrum.length = edge->shape.size[bins];
    edge->spectrum.shifted = old.spectrum.shifted_rows;
    edge->spectrum.shifted_rows = old.spectrum.shifted;
}

bool sl_shapes_equal(const sl_shape *a, const sl_shape *b)
{
    return a->rank == b->rank && memcmp(a->size, b->size, (size_t)a->rank * sizeof *a->size) == 0;
}

bool sl_edges_alike(const sl_edge *a, const sl_edge *b)
{
    return a->type == b->type && sl_shapes_equal(&a->shape, &b->shape);
}
