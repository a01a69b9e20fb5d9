/* From a Gaussian or a file to the taps of `convolve`. */
#include "image/convolve.h"

#include "io/numbers.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

enum { MOST_WEIGHTS = 1 << 22 };

/* A kernel that is longer than twice the picture is folded onto that length, or cut. */
static void fit_axis(convolve_axis *axis, int64_t weights)
{
    const int64_t after = weights / 2, before = weights - 1 - after;
    axis->before = (int)sl_min(before, axis->length);
    axis->taps = axis->before + 1 + (int)sl_min(after, axis->length);
}

/* The tap that takes weight `k` of `weights`, or -1. A reflected picture repeats. */
static int64_t tap_of(const convolve_axis *axis, int border, int64_t k, int64_t weights)
{
    const int64_t tap = axis->before + weights / 2 - k, period = 2 * axis->length;
    if (tap >= 0 && tap < axis->taps)
        return tap;
    return border == CONVOLVE_ZERO ? -1 : (tap % period + period) % period;
}

static void add_line(double *taps, const convolve_axis *axis, int border, const double *weights,
                     int64_t count, int64_t stride, double scale)
{
    for (int64_t k = 0; k < count; k++) {
        const int64_t tap = tap_of(axis, border, k, count);
        if (tap >= 0)
            taps[tap] += weights[k * stride] / scale;
    }
}

/* Makes room for the taps of a kernel of this size, in f64. */
static double *create_taps(sl_node *node, int64_t rows, int64_t columns)
{
    convolve_plan *plan = &((convolve_options *)node->options)->plan;
    fit_axis(&plan->y, rows);
    fit_axis(&plan->x, columns);
    const size_t y = (size_t)plan->y.taps, x = (size_t)plan->x.taps;
    const size_t count = plan->separable ? y + x : y * x;
    node->table_bytes = count * sl_type_bytes(plan->type);
    return node->table = calloc(count, sizeof(double));
}

static sl_status from_gaussian(sl_node *node, bool has_height, sl_error *err)
{
    convolve_options *o = node->options;
    convolve_plan *plan = &o->plan;
    if (!sl_option_given(node, "sigma"))
        return sl_refuse(err, node, "needs 'sigma' for a Gaussian, or 'kernel = FILE'");
    const int64_t radius = (int64_t)(4 * o->sigma + 0.5), count = 2 * radius + 1;
    plan->separable = has_height && radius > 0;
    double *taps = create_taps(node, plan->separable ? count : 1, count);
    double *weights = taps ? calloc((size_t)count, sizeof *weights) : NULL;
    if (!weights)
        return sl_fail(err, node, "out of memory");
    double sum = 0;
    for (int64_t k = 0; k < count; k++) {
        const double sigmas = k == radius ? 0 : (double)(k - radius) / o->sigma;
        sum += weights[k] = exp(-0.5 * sigmas * sigmas);
    }
    add_line(taps + (plan->separable ? plan->y.taps : 0), &plan->x, plan->border, weights, count, 1,
             sum);
    if (plan->separable)
        add_line(taps, &plan->y, plan->border, weights, count, 1, sum);
    free(weights);
    return SL_OK;
}

/* Is each weight, to within rounding, the product of one in the column of `peak` and one in its
 * row? */
static bool is_separable(const sl_numbers *kernel, const double *peak, sl_type type)
{
    const int64_t at = peak - kernel->values, columns = kernel->count / kernel->rows;
    const double *row = peak - at % columns, *column = kernel->values + at % columns;
    const double rounding = 4 * (type == SL_F32 ? FLT_EPSILON : DBL_EPSILON);
    bool separable = kernel->rows > 1 && columns > 1 && *peak != 0;
    for (int64_t i = 0; i < kernel->rows * columns && separable; i++) {
        const double product = column[i - i % columns] / *peak * row[i % columns];
        separable = fabs(kernel->values[i] - product) <= rounding * fabs(product);
    }
    return separable;
}

static sl_status from_kernel(sl_node *node, const sl_numbers *kernel, sl_error *err)
{
    convolve_plan *plan = &((convolve_options *)node->options)->plan;
    const int64_t rows = kernel->rows, columns = kernel->count / rows;
    const double *weights = kernel->values;
    int64_t peak = 0;
    for (int64_t i = 0; i < rows * columns; i++)
        peak = fabs(weights[i]) > fabs(weights[peak]) ? i : peak;
    plan->separable = is_separable(kernel, weights + peak, plan->type);
    double *taps = create_taps(node, rows, columns);
    if (!taps)
        return sl_fail(err, node, "out of memory");
    if (plan->separable) {
        add_line(taps, &plan->y, plan->border, weights + peak % columns, rows, columns,
                 weights[peak]);
        add_line(taps + plan->y.taps, &plan->x, plan->border, weights + peak - peak % columns,
                 columns, 1, 1);
    }
    for (int64_t r = 0; r < rows && !plan->separable; r++) {
        const int64_t tap = tap_of(&plan->y, plan->border, r, rows);
        if (tap >= 0)
            add_line(taps + tap * plan->x.taps, &plan->x, plan->border, weights + r * columns,
                     columns, 1, 1);
    }
    return SL_OK;
}

static sl_status from_file(sl_node *node, bool has_height, sl_error *err)
{
    if (sl_option_given(node, "sigma"))
        return sl_refuse_option(err, node, "sigma", "'sigma' is only for 'kernel = gaussian'");
    sl_numbers kernel;
    sl_status status = sl_option_read_numbers(node, "kernel", MOST_WEIGHTS, &kernel, err);
    if (status == SL_OK && kernel.ragged)
        status = sl_refuse_option(err, node, "kernel",
                                  "a kernel has one or two axes, and rows of one length");
    if (status == SL_OK && !has_height && kernel.rows == kernel.count)
        kernel.rows = 1; /* as numpy.savetxt writes a row */
    if (status == SL_OK && !has_height && kernel.rows > 1)
        status = sl_refuse_option(err, node, "kernel",
                                  "the kernel has %" PRId64 " rows, but frames of %s have only one "
                                  "axis to convolve",
                                  kernel.rows, sl_edge_describe(node->in[0]).text);
    if (status == SL_OK)
        status = from_kernel(node, &kernel, err);
    free(kernel.values);
    return status;
}

static sl_status narrow_taps(sl_node *node, sl_error *err)
{
    const double *wide = node->table;
    float *narrow = malloc(node->table_bytes);
    if (!narrow)
        return sl_fail(err, node, "out of memory");
    bool fit = true;
    for (size_t t = 0; t < node->table_bytes / sizeof *narrow; t++)
        fit &= isfinite(narrow[t] = (float)wide[t]) != 0;
    free(node->table);
    node->table = narrow;
    return fit ? SL_OK : sl_refuse_option(err, node, "kernel", "a weight is too large for f32");
}

sl_status sl_convolve_make_taps(sl_node *node, bool has_height, sl_error *err)
{
    const convolve_options *o = node->options;
    const sl_status status = strcasecmp(o->kernel, "gaussian") == 0
                                 ? from_gaussian(node, has_height, err)
                                 : from_file(node, has_height, err);
    return status == SL_OK && o->plan.type == SL_F32 ? narrow_taps(node, err) : status;
}
