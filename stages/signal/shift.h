#ifndef SL_SHIFT_H
#define SL_SHIFT_H

#include "slipstream/stage.h"

typedef struct {
    double by; /* Hz */
    /* From one frame to the next, in 2^-64 of a turn: its multiples wrap round as a phase does. */
    uint64_t phase_step;
} shift_options;

SL_ELEMENT sl_cf32 shift_turn(sl_cf32 x, sl_cf32 w)
{
    const sl_cf32 y = {x.re * w.re - x.im * w.im, x.re * w.im + x.im * w.re};
    return y;
}

#endif
