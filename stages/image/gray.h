/* The arithmetic of `gray`, with the weights of ITU-R BT.601 as OpenCV rounds them. */
#ifndef SLIPSTREAM_STAGES_GRAY_H
#define SLIPSTREAM_STAGES_GRAY_H

#include "slipstream/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

SL_ELEMENT uint32_t gray_integer(uint32_t red, uint32_t green, uint32_t blue)
{
    return (9798 * red + 19235 * green + 3735 * blue + 16384) >> 15;
}

/* Each takes one pixel. With fewer than three colours, the first is its grey. */
SL_ELEMENT uint8_t gray_u8(const uint8_t *pixel, int64_t colors)
{
    return colors < 3 ? pixel[0] : (uint8_t)gray_integer(pixel[0], pixel[1], pixel[2]);
}

SL_ELEMENT uint16_t gray_u16(const uint16_t *pixel, int64_t colors)
{
    return colors < 3 ? pixel[0] : (uint16_t)gray_integer(pixel[0], pixel[1], pixel[2]);
}

SL_ELEMENT float gray_f32(const float *pixel, int64_t colors)
{
    return colors < 3 ? pixel[0] : 0.299F * pixel[0] + 0.587F * pixel[1] + 0.114F * pixel[2];
}

typedef struct {
    int64_t colors; /* 1 to 4; set by `shape` */
} gray_options;

sl_status sl_gray_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
