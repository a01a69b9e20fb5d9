#ifndef SL_FM_H
#define SL_FM_H

#include "signal/filter.h"

#include <math.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    sl_filter filter; /* of the de-emphasis; without one, it has no taps */
    double deviation, deemphasis;
    float gain;
} fm_options;

/* From 0 to 1, within 1.1e-7. Unlike atanf it vectorises, and rounds alike on every device. */
SL_ELEMENT float fm_arctangent(float t)
{
    const float s = t * t;
    const float high =
        -0.0749544576F + s * (0.0425876081F + s * (-0.0160050299F + s * 0.00283406419F));
    return t * (1 + s * (-0.333330661F +
                         s * (0.199924842F + s * (-0.142025709F + s * (0.106367543F + s * high)))));
}

/* The product is in f64, where it neither overflows nor vanishes. */
SL_ELEMENT float fm_angle(sl_cf32 before, sl_cf32 x)
{
    const double re = (double)x.re * before.re + (double)x.im * before.im;
    const double im = (double)x.im * before.re - (double)x.re * before.im;
    const bool steep = fabs(im) > fabs(re);
    const float octant = fm_arctangent((float)fabs((steep ? re : im) / (steep ? im : re)));
    const float quadrant = steep ? (float)M_PI_2 - octant : octant;
    const float half = re < 0 ? (float)M_PI - quadrant : quadrant;
    return fabs(re) + fabs(im) == 0 ? 0 : copysignf(half, (float)im);
}

/* The angles between all the frames of in[0]. */
sl_status sl_fm_angles_cuda(const sl_work *work, float *angles, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
