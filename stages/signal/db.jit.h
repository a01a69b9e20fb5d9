#ifndef SL_DB_H
#define SL_DB_H

#include "slipstream/element.jit.h"

#include <math.h>

typedef struct {
    double floor; /* dB */
} db_options;

SL_ELEMENT float db_f32(float x, float lowest)
{
    const float y = 10.0F * log10f(x);
    return y < lowest ? lowest : y; /* fmaxf would hide a NaN */
}

SL_ELEMENT double db_f64(double x, double lowest)
{
    const double y = 10.0 * log10(x);
    return y < lowest ? lowest : y;
}

#endif
