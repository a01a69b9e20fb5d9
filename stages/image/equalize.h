/* The arithmetic of `equalize`, and how the GPU shares a frame among blocks. */
#ifndef SLIPSTREAM_STAGES_EQUALIZE_H
#define SLIPSTREAM_STAGES_EQUALIZE_H

#include "slipstream/stage.h"

#include <math.h>

#ifdef __cplusplus
extern "C" {
#endif

#define EQUALIZE_LEVELS 256

/* The pixels that one block takes. Small enough that a few 1080p frames fill a GPU. */
#define EQUALIZE_SPAN 32768

/*
 * What `level` becomes, if it occurs in a frame of `pixels`. `up_to` of them have that level or a
 * lower one, and `darkest` the lowest that occurs. The steps in f32 are OpenCV's.
 */
SL_ELEMENT uint8_t equalize_level(int level, int64_t up_to, int64_t darkest, int64_t pixels)
{
    if (darkest == pixels)
        return (uint8_t)level;
    const float scale = 255.0F / (float)(pixels - darkest);
    return (uint8_t)rintf((float)sl_max(up_to - darkest, 0) * scale);
}

sl_status sl_equalize_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
