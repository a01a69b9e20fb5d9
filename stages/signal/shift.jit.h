/* A phase counts 2^-64 of a turn, so that multiples of it wrap round as an angle does. */
#ifndef SL_SHIFT_JIT_H
#define SL_SHIFT_JIT_H

#include "slipstream/element.jit.h"

typedef struct {
    double by;           /* Hz */
    uint64_t phase_step; /* from one frame to the next */
} shift_options;

/* By Taylor's series about the nearest quarter turn. Unlike sinf it vectorises, and rounds alike on
 * every device. */
SL_ELEMENT sl_cf32 shift_phasor(uint64_t phase)
{
    const uint32_t turn = (uint32_t)(phase >> 32), quarter = (turn + (1U << 29)) >> 30;
    const float r = (float)(int32_t)(turn << 2) * (0.785398163F / 2147483648.0F), s = r * r;
    const float sine =
        r + r * s * (-1.0F / 6 + s * (1.0F / 120 + s * (-1.0F / 5040 + s * (1.0F / 362880))));
    const float cosine = 1 + s * (-0.5F + s * (1.0F / 24 + s * (-1.0F / 720 + s * (1.0F / 40320))));
    const float re = quarter & 1 ? -sine : cosine, im = quarter & 1 ? cosine : sine;
    const sl_cf32 w = {quarter & 2 ? -re : re, quarter & 2 ? -im : im};
    return w;
}

SL_ELEMENT sl_cf32 shift_element(float re, float im, uint64_t phase_step, int64_t frame)
{
    const sl_cf32 w = shift_phasor(phase_step * (uint64_t)frame);
    const sl_cf32 y = {re * w.re - im * w.im, re * w.im + im * w.re};
    return y;
}

#endif
