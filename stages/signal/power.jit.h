#ifndef SL_POWER_H
#define SL_POWER_H

#include "slipstream/element.jit.h"

typedef struct {
    int scaling;

    /* Settled by `shape`. */
    double scale;
    int64_t folded_length; /* of the real transform whose bins are doubled; otherwise 0 */
} power_options;

SL_ELEMENT float power_cf32(sl_cf32 x, float scale)
{
    return (x.re * x.re + x.im * x.im) * scale;
}

SL_ELEMENT float power_f32(float x)
{
    return x * x;
}

SL_ELEMENT double power_f64(double x)
{
    return x * x;
}

/* Does a bin of a real transform also stand for its mirror image? All but DC and Nyquist do. */
SL_ELEMENT bool power_is_doubled(int64_t bin, int64_t length)
{
    return bin > 0 && 2 * bin < length;
}

#endif
