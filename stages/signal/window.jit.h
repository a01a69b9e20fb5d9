/* The arithmetic of `window`. */
#ifndef SL_WINDOW_JIT_H
#define SL_WINDOW_JIT_H

#include "slipstream/element.jit.h"

SL_ELEMENT float window_f32(float x, float mean, float weight)
{
    return (x - mean) * weight;
}

SL_ELEMENT double window_f64(double x, double mean, double weight)
{
    return (x - mean) * weight;
}

SL_ELEMENT sl_cf32 window_cf32(sl_cf32 x, sl_cf32 mean, float weight)
{
    const sl_cf32 y = {window_f32(x.re, mean.re, weight), window_f32(x.im, mean.im, weight)};
    return y;
}

#endif
