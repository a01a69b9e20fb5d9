/* Filters by the window method, in f64. */
#ifndef SL_DESIGN_H
#define SL_DESIGN_H

#include "slipstream/frames.h"

typedef enum { SL_HAMMING, SL_HANN, SL_KAISER_5 } sl_taper;

/* scipy.signal.firwin, passing from `low` to `high` as shares of half the rate: 0 to 1 is all. The
 * taps are from malloc, or NULL if there is no memory. */
double *sl_design_filter(int64_t taps, double low, double high, sl_taper taper);

/* The transform of `h`, padded to `points`, a power of two, and divided by that. False if there is
 * no memory. */
bool sl_design_spectrum(const double *h, int64_t taps, int64_t points, sl_cf32 *bins);

#endif
