#include "signal/fm.h"

#include "slipstream/stage_cuda.cuh"

static __global__ void find_angles(const sl_cf32 *__restrict__ x, float *__restrict__ y,
                                   int64_t count, int64_t elements, float gain)
{
    SL_FOR_ITEMS (i, count)
        y[i] = gain * fm_angle(x[i], x[i + elements]);
}

sl_status sl_fm_angles_cuda(const sl_work *work, float *angles, sl_error *err)
{
    const int64_t elements = sl_edge_elements(work->node->in[0]);
    const int64_t count = (work->in[0].frames - 1) * elements;
    return sl_launch(work, err, sl_grid_for_items(count), find_angles,
                     static_cast<const sl_cf32 *>(work->in[0].data), angles, count, elements,
                     static_cast<const fm_options *>(work->options)->gain);
}
