/* The arithmetic of `clahe`. Every step in f32 is OpenCV's, since the result must be exact. */
#ifndef SLIPSTREAM_STAGES_CLAHE_H
#define SLIPSTREAM_STAGES_CLAHE_H

#include "slipstream/stage.h"

#include <math.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How tiles cover one axis. The last may reach past the picture, which is mirrored there. */
typedef struct {
    int32_t size, tiles, tile_size;
    float per_pixel; /* 1 / tile_size */
} clahe_axis;

typedef struct {
    clahe_axis y, x;
    int64_t planes; /* pictures in a frame */
    int32_t levels, tile_pixels;
    int32_t limit; /* on the count of one level in a tile */
    float scale;   /* from a count of pixels to a level */
} clahe_grid;

typedef struct {
    double clip;
    sl_shape tiles;
    clahe_grid grid; /* set by `shape` */
} clahe_options;

/* The pixel that stands in for `i`, mirrored about the outermost pixels. */
SL_ELEMENT int32_t clahe_mirror(int32_t i, int32_t size)
{
    if (i < size)
        return i;
    const int32_t period = 2 * (size - 1);
    i = period > 0 ? i % period : 0;
    return i < size ? i : period - i;
}

/* What was clipped goes back: `each` to every level, and one more to `extras`, `step` apart. */
typedef struct {
    int32_t each, extras, step;
} clahe_refund;

SL_ELEMENT clahe_refund clahe_refund_of(int32_t clipped, int32_t levels)
{
    const int32_t extras = clipped % levels;
    const clahe_refund refund = {clipped / levels, extras, extras > 0 ? levels / extras : levels};
    return refund;
}

/* What `level` becomes in a tile whose clipped counts up to and with it add up to `up_to`. */
SL_ELEMENT int32_t clahe_level(const clahe_grid *g, clahe_refund r, int32_t level, int32_t up_to)
{
    const int32_t reached = level / r.step + 1;
    const int32_t sum = up_to + r.each * (level + 1) + (reached < r.extras ? reached : r.extras);
    return (int32_t)rintf((float)sum * g->scale);
}

/* The two tiles whose centres a pixel lies between, and the weight of the second. */
typedef struct {
    int32_t first, second;
    float weight;
} clahe_between;

SL_ELEMENT clahe_between clahe_between_of(const clahe_axis *axis, int32_t i)
{
    const float place = (float)i * axis->per_pixel - 0.5F, whole = floorf(place);
    const int32_t tile = (int32_t)whole, last = axis->tiles - 1;
    const clahe_between b = {tile < 0 ? 0 : tile, tile < last ? tile + 1 : last, place - whole};
    return b;
}

/* Element i of u8 or, if `wide`, of u16. */
SL_ELEMENT int32_t clahe_load(const void *array, int64_t i, bool wide)
{
    return wide ? ((const uint16_t *)array)[i] : ((const uint8_t *)array)[i];
}

/* `tables` holds, for each tile of the picture, what each level becomes. */
SL_ELEMENT int32_t clahe_pixel(const clahe_grid *g, const void *tables, bool wide, int32_t level,
                               clahe_between y, clahe_between x)
{
    const int64_t levels = wide ? 65536 : 256;
    float rows[2];
    for (int k = 0; k < 2; k++) {
        const int32_t row = (k ? y.second : y.first) * g->x.tiles;
        const float left = (float)clahe_load(tables, (row + x.first) * levels + level, wide);
        const float right = (float)clahe_load(tables, (row + x.second) * levels + level, wide);
        rows[k] = left * (1 - x.weight) + right * x.weight;
    }
    return (int32_t)rintf(rows[0] * (1 - y.weight) + rows[1] * y.weight);
}

sl_status sl_clahe_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
