/*
 * What the CPU and the GPU share of `convolve`. Both add the same products in the same order, and
 * leave out the taps that are zero, as SciPy does. So they give the same bits.
 */
#ifndef SLIPSTREAM_STAGES_CONVOLVE_H
#define SLIPSTREAM_STAGES_CONVOLVE_H

#include "slipstream/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { CONVOLVE_REFLECT, CONVOLVE_ZERO };

/* Tap t weighs the pixel `t - before` further on. No tap reaches further than the axis is long. */
typedef struct {
    int64_t length; /* of the picture */
    int taps, before;
} convolve_axis;

/* A frame is [planes, y.length, x.length, colors] of f32 or f64. The node's table holds the taps in
 * that type: [y.taps, x.taps], or if `separable`, those along y and then those along x. */
typedef struct {
    int64_t planes, colors;
    convolve_axis y, x;
    sl_type type;
    int border;
    bool separable;
} convolve_plan;

typedef struct {
    const char *kernel;
    double sigma;
    convolve_plan plan;
} convolve_options;

/* The pixel that stands in for position `at`, or -1 for a zero. Past the reach of the taps it is
 * merely some pixel. */
SL_ELEMENT int64_t convolve_pixel(int64_t at, int64_t length, int border)
{
    if (at >= 0 && at < length)
        return at;
    return border == CONVOLVE_ZERO ? -1 : at < 0 ? -1 - at : sl_max(0, 2 * length - 1 - at);
}

/* Gives the node its table, and the plan its taps. Without `has_height` a frame is rows. */
sl_status sl_convolve_make_taps(sl_node *node, bool has_height, sl_error *err);

size_t sl_convolve_cpu_bytes(const convolve_plan *plan);
void sl_convolve_cpu(const sl_work *work);

size_t sl_convolve_cuda_bytes(const sl_node *node, int64_t most_steps);
sl_status sl_convolve_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
