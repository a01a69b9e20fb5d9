/* A filter on the CPU. Each direct sum adds its terms in an order that no batch changes. */
#include "signal/filter.h"

#include "signal/fft_plan.h"

#include <math.h>

enum { LANES = 8, ACROSS = 48 };

typedef float lanes __attribute__((vector_size(LANES * sizeof(float)), aligned(4), may_alias));

/* ---- Directly -------------------------------------------------------------------------------- */

/* Neighbouring numbers that take the same taps, each from every `stride`th of `x`. */
SL_ELEMENT void sum_across(const float *x, int64_t stride, const float *h, int64_t count, float *y,
                           int64_t width)
{
    int64_t i = 0;
    for (; i + ACROSS <= width; i += ACROSS) {
        lanes sums[ACROSS / LANES] = {0};
        for (int64_t k = 0; k < count; k++) {
            for (int v = 0; v < ACROSS / LANES; v++)
                sums[v] += h[k] * ((const lanes *)(x + i + k * stride))[v];
        }
        for (int v = 0; v < ACROSS / LANES; v++)
            ((lanes *)(y + i))[v] = sums[v];
    }
    for (; i < width; i++) {
        float sum = 0;
        for (int64_t k = 0; k < count; k++)
            sum += h[k] * x[i + k * stride];
        y[i] = sum;
    }
}

/* Adds the even products to sums[0], and the odd ones to sums[1]. */
SL_ELEMENT void sum_along(const float *x, const float *h, int64_t count, double sums[2])
{
    lanes a = {0}, b = {0};
    int64_t k = 0;
    for (; k + 2 * (int64_t)LANES <= count; k += 2 * (int64_t)LANES) {
        a += *(const lanes *)(x + k) * *(const lanes *)(h + k);
        b += *(const lanes *)(x + k + LANES) * *(const lanes *)(h + k + LANES);
    }
    if (k + LANES <= count) {
        a += *(const lanes *)(x + k) * *(const lanes *)(h + k);
        k += LANES;
    }
    a += b;
    float even = (a[0] + a[4]) + (a[2] + a[6]), odd = (a[1] + a[5]) + (a[3] + a[7]);
    for (; k + 1 < count; k += 2) {
        even += x[k] * h[k];
        odd += x[k + 1] * h[k + 1];
    }
    sums[0] += k < count ? even + x[k] * h[k] : even;
    sums[1] += odd;
}

/* One frame of one or two columns. */
SL_ELEMENT void sum_narrow(const filter_job *job, filter_terms terms, float *y)
{
    const int64_t columns = job->columns, count = terms.count * columns;
    const int64_t run = (int64_t)FILTER_RUN * LANES;
    const float *x = (const float *)job->in + terms.frame * columns;
    const float *h = (const float *)(columns == 1 ? job->taps : job->extra) + terms.tap * columns;
    double sums[2] = {0, 0};
    for (int64_t k = 0; k < count; k += run)
        sum_along(x + k, h + k, sl_min(count - k, run), sums);
    y[0] = (float)(columns == 1 ? sums[0] + sums[1] : sums[0]);
    if (columns == 2)
        y[1] = (float)sums[1];
}

SL_VECTORISED static void sum_directly(const filter_job job)
{
    const int64_t columns = job.columns;
    const bool single = job.type != SL_F64, is_short = single && job.pitch <= FILTER_RUN;
    const float *x = job.in, *h = job.taps;
    float *y = job.out;
    if (is_short && job.up == 1 && job.down == 1) {
        sum_across(x, columns, h, job.look, y, job.out_frames * columns);
        return;
    }
    for (int64_t m = 0, step = 0; m < job.out_frames; step++) {
        for (int64_t phase = 0; phase < job.up && m < job.out_frames; phase++, m++) {
            const filter_terms terms = filter_terms_of(&job, step, phase);
            if (single && (columns == 1 || (columns == 2 && job.extra))) {
                sum_narrow(&job, terms, y + m * columns);
            } else if (is_short) {
                sum_across(x + terms.frame * columns, columns, h + terms.tap, terms.count,
                           y + m * columns, columns);
            } else {
                for (int64_t c = 0; c < columns; c++)
                    filter_store(&job, m * columns + c, filter_sum(&job, terms, c, 0, 1));
            }
        }
    }
}

/* ---- By overlap-save ------------------------------------------------------------------------- */

/* What the real or the imaginary part of a block holds. */
typedef struct {
    int64_t column, place; /* of the first value that it makes */
} half;

static void load_half(const filter_job *job, half from, float *to)
{
    const int64_t points = job->blocks.points, columns = job->columns;
    const int64_t held = sl_max(0, sl_min(job->in_frames - from.place, points));
    const float *x = job->in;
    for (int64_t i = 0; i < held; i++)
        to[2 * i] = x[(from.place + i) * columns + from.column];
    for (int64_t i = held; i < points; i++)
        to[2 * i] = 0;
}

/* A NaN or an infinity spoils its whole block, whose sums are then taken directly. */
static void store_half(const filter_job *job, half to, const float *from)
{
    const int64_t end =
        sl_min(sl_divide_up(to.place + job->blocks.hop, job->down), job->out_frames);
    for (int64_t m = sl_divide_up(to.place, job->down); m < end; m++) {
        float y = from[2 * (m * job->down - to.place + job->look - 1)];
        if (!isfinite(y))
            y = (float)filter_sum(job, filter_terms_of(job, m, 0), to.column, 0, 1);
        ((float *)job->out)[m * job->columns + to.column] = y;
    }
}

/* The forward transform of swapped parts is the inverse, swapped. */
SL_VECTORISED static void filter_block(const sl_work *work, const filter_job job, half re, half im)
{
    const sl_fft_plan *plan = work->handle;
    const sl_cf32 *h = job.extra;
    sl_cf32 *block = job.scratch, *bins = block + job.blocks.points;
    load_half(&job, re, job.scratch);
    load_half(&job, im, (float *)job.scratch + 1);
    plan->run(plan, work, block, bins, 1, NULL);
    for (int64_t k = 0; k < job.blocks.points; k++)
        bins[k] = (sl_cf32){bins[k].re * h[k].im + bins[k].im * h[k].re,
                            bins[k].re * h[k].re - bins[k].im * h[k].im};
    plan->run(plan, work, bins, block, 1, NULL);
    store_half(&job, re, (float *)job.scratch + 1);
    store_half(&job, im, job.scratch);
}

void sl_filter_cpu(const sl_work *work, const filter_job *job)
{
    if (job->blocks.points == 0) {
        sum_directly(*job);
        return;
    }
    const bool complex = job->type == SL_CF32;
    const int64_t hop = job->blocks.hop;
    const int64_t hops =
        filter_hops(job->blocks, job->type, filter_places(job->out_frames, job->down));
    for (int64_t j = 0; j < hops; j++) {
        for (int64_t c = 0; c < job->columns; c += complex ? 2 : 1) {
            const half re = {c, j * hop};
            filter_block(work, *job, re,
                         complex ? (half){c + 1, j * hop} : (half){c, (j + hops) * hop});
        }
    }
}
