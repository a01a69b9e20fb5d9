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

/* In f64, where the product of two samples neither overflows nor vanishes. */
SL_ELEMENT float fm_angle(sl_cf32 before, sl_cf32 x)
{
    const double re = (double)x.re * before.re + (double)x.im * before.im;
    const double im = (double)x.im * before.re - (double)x.re * before.im;
    const double size = fabs(re) + fabs(im);
    const double scale = size > 0x1p80 ? 0x1p-160 : size < 0x1p-80 ? 0x1p180 : 1;
    return size == 0 ? 0 : atan2f((float)(im * scale), (float)(re * scale));
}

/* The angles between all the frames of in[0]. */
sl_status sl_fm_angles_cuda(const sl_work *work, float *angles, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
