#include "signal/design.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>

static double bessel_i0(double x)
{
    double sum = 1, term = 1;
    for (int k = 1; term > 1e-17 * sum; k++) {
        term *= x * x / (4 * k * k);
        sum += term;
    }
    return sum;
}

/* `t` runs from -1 to 1. The scale does not matter. */
static double taper_at(sl_taper taper, double t)
{
    if (taper == SL_KAISER_5)
        return bessel_i0(5 * sqrt(1 - t * t));
    return taper == SL_HANN ? 0.5 + 0.5 * cos(M_PI * t) : 0.54 + 0.46 * cos(M_PI * t);
}

static double ideal_low_pass(double cutoff, double from_middle)
{
    return from_middle == 0 ? cutoff : sin(M_PI * cutoff * from_middle) / (M_PI * from_middle);
}

double *sl_design_filter(int64_t taps, double low, double high, sl_taper taper)
{
    double *h = malloc((size_t)taps * sizeof *h);
    if (!h)
        return NULL;
    const double middle = (double)(taps - 1) / 2;
    const double unity_at = low == 0 ? 0 : high == 1 ? 1 : (low + high) / 2;
    double gain = 0;
    for (int64_t k = 0; k < taps; k++) {
        const double m = (double)k - middle;
        h[k] = (ideal_low_pass(high, m) - ideal_low_pass(low, m)) *
               taper_at(taper, taps > 1 ? m / middle : 0);
        gain += h[k] * cos(M_PI * m * unity_at);
    }
    for (int64_t k = 0; k < taps; k++)
        h[k] /= gain;
    return h;
}

/* By decimation in frequency, which spoils `x`. Bin k goes to bins[k * stride]. For each `half`,
 * roots[half + k] is exp(-i pi k / half). */
static void transform(double complex *x, int64_t points, const double complex *roots, sl_cf32 *bins,
                      int64_t stride)
{
    const int64_t half = points / 2;
    if (points == 1) {
        *bins = (sl_cf32){(float)creal(*x), (float)cimag(*x)};
        return;
    }
    for (int64_t k = 0; k < half; k++) {
        const double complex a = x[k], b = x[k + half];
        x[k] = a + b;
        x[k + half] = (a - b) * roots[half + k];
    }
    transform(x, half, roots, bins, 2 * stride);
    transform(x + half, half, roots, bins + stride, 2 * stride);
}

bool sl_design_spectrum(const double *h, int64_t taps, int64_t points, sl_cf32 *bins)
{
    double complex *x = calloc(2 * (size_t)points, sizeof *x);
    if (!x)
        return false;
    double complex *roots = x + points;
    for (int64_t k = 0; k < points / 2; k++)
        roots[points / 2 + k] = cexp(-2 * I * M_PI * (double)k / (double)points);
    for (int64_t k = points / 2 - 1; k > 0; k--)
        roots[k] = roots[2 * k];
    for (int64_t k = 0; k < taps; k++)
        x[k] = h[k] / (double)points;
    transform(x, points, roots, bins, 1);
    free(x);
    return true;
}
