/* The arithmetic of `resize`, in the steps and the precision that OpenCV uses. */
#ifndef SLIPSTREAM_STAGES_RESIZE_H
#define SLIPSTREAM_STAGES_RESIZE_H

#include "image/picture.h"

#include <math.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Calls X(constant, C type) for each type that the stage takes. */
#define RESIZE_EACH_TYPE(X)                                                                        \
    X(SL_U8, uint8_t) X(SL_U16, uint16_t) X(SL_I16, int16_t) X(SL_F32, float)

enum { RESIZE_ONE = 2048 }; /* u8 is blended in fixed point, with weights that add up to this */

typedef enum {
    RESIZE_BLEND,  /* of two rows and two columns */
    RESIZE_COVER,  /* every pixel, by how much of it is covered */
    RESIZE_BLOCKS, /* the mean of whole pixels */
} resize_way;

/* The rows or columns that make one of the result, and their weights. The node's table has one for
 * each row and then for each column. */
typedef struct {
    int32_t first, last;
    float head, body, tail;
} resize_taps;

typedef struct {
    resize_way way;
    sl_picture_size from, to;
    float block_scale;     /* 1 / the pixels in a block */
    bool rounds_halves_up; /* as OpenCV does for some blocks of 2x2; otherwise to even */
} resize_plan;

typedef struct {
    sl_shape size;
    double scale;
    int method;
    resize_plan plan; /* set by `shape` */
} resize_options;

/* One colour of one picture. */
typedef struct {
    sl_type type;
    const void *data;
    int64_t row_stride, column_stride; /* in elements */
} resize_source;

SL_ELEMENT int32_t resize_integer(resize_source s, int32_t y, int32_t x)
{
    const int64_t i = y * s.row_stride + x * s.column_stride;
    return s.type == SL_U8    ? ((const uint8_t *)s.data)[i]
           : s.type == SL_U16 ? ((const uint16_t *)s.data)[i]
                              : ((const int16_t *)s.data)[i];
}

SL_ELEMENT float resize_float(resize_source s, int32_t y, int32_t x)
{
    return s.type == SL_F32 ? ((const float *)s.data)[y * s.row_stride + x * s.column_stride]
                            : (float)resize_integer(s, y, x);
}

SL_ELEMENT int32_t resize_blend_bytes(resize_source s, int32_t row, float weight, resize_taps x)
{
    const int32_t sum = resize_integer(s, row, x.first) * (int32_t)x.head +
                        resize_integer(s, row, x.last) * (int32_t)x.tail;
    return (int32_t)weight * (sum >> 4) >> 16;
}

SL_ELEMENT float resize_blend_floats(resize_source s, int32_t row, float weight, resize_taps x)
{
    const float first = resize_float(s, row, x.first);
    return weight *
           (x.first == x.last ? first : first * x.head + resize_float(s, row, x.last) * x.tail);
}

SL_ELEMENT float resize_blend(resize_source s, resize_taps y, resize_taps x)
{
    if (s.type != SL_U8)
        return resize_blend_floats(s, y.first, y.head, x) +
               resize_blend_floats(s, y.last, y.tail, x);
    const int32_t quarters =
        resize_blend_bytes(s, y.first, y.head, x) + resize_blend_bytes(s, y.last, y.tail, x);
    return (float)((quarters + 2) >> 2);
}

SL_ELEMENT float resize_weight(resize_taps taps, int32_t i)
{
    return i == taps.first ? taps.head : i == taps.last ? taps.tail : taps.body;
}

/* Shrinking by less than half takes up to three columns. Those load together, with no branch. */
SL_ELEMENT float resize_cover_row(resize_source s, int32_t row, resize_taps x)
{
    const int32_t second = x.first < x.last ? x.first + 1 : x.last;
    const float head = resize_float(s, row, x.first) * x.head;
    const float body = resize_float(s, row, second) * x.body;
    const float tail = resize_float(s, row, x.last) * x.tail;
    float sum = second < x.last ? head + body : head;
    for (int32_t column = second + 1; column < x.last; column++)
        sum += resize_float(s, row, column) * x.body;
    return x.first < x.last ? sum + tail : sum;
}

SL_ELEMENT float resize_cover(resize_source s, resize_taps y, resize_taps x)
{
    float sum = 0;
    for (int32_t row = y.first; row <= y.last; row++)
        sum += resize_weight(y, row) * resize_cover_row(s, row, x);
    return sum;
}

SL_ELEMENT float resize_block(const resize_plan *plan, resize_source s, resize_taps y,
                              resize_taps x)
{
    if (s.type != SL_F32 && plan->rounds_halves_up) {
        const int32_t sum = resize_integer(s, y.first, x.first) +
                            resize_integer(s, y.first, x.last) +
                            resize_integer(s, y.last, x.first) + resize_integer(s, y.last, x.last);
        return (float)((sum + 2) >> 2);
    }
    int64_t whole = 0;
    double real = 0;
    for (int32_t row = y.first; row <= y.last; row++) {
        for (int32_t column = x.first; column <= x.last; column++) {
            if (s.type == SL_F32)
                real += resize_float(s, row, column);
            else
                whole += resize_integer(s, row, column);
        }
    }
    return s.type == SL_F32 ? (float)(real * plan->block_scale) : (float)whole * plan->block_scale;
}

/* The result fits the type exactly. `way` is the plan's, as a constant. */
SL_ELEMENT float resize_pixel(const resize_plan *plan, resize_way way, resize_source s,
                              resize_taps y, resize_taps x)
{
    const float value = way == RESIZE_BLEND   ? resize_blend(s, y, x)
                        : way == RESIZE_COVER ? resize_cover(s, y, x)
                                              : resize_block(plan, s, y, x);
    if (s.type == SL_F32 || (s.type == SL_U8 && way == RESIZE_BLEND))
        return value;
    const float least = s.type == SL_I16 ? -32768.0F : 0;
    const float most = s.type == SL_U8 ? 255.0F : s.type == SL_U16 ? 65535.0F : 32767.0F;
    return rintf(value < least ? least : value > most ? most : value);
}

sl_status sl_resize_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
