#include "signal/power.jit.h"

#include "slipstream/stage_cuda.cuh"

extern "C" sl_status sl_power_cuda(const sl_work *work, sl_error *err)
{
    const auto *o = static_cast<const power_options *>(work->options);
    const sl_type type = work->node->in[0]->type;
    const int64_t count = work->steps * sl_edge_elements(work->node->in[0]);
    if (type == SL_F32)
        return sl_launch_elements<float, float>(
            work, err, count, [] __device__(float x, int64_t) { return power_f32(x); });
    if (type == SL_F64)
        return sl_launch_elements<double, double>(
            work, err, count, [] __device__(double x, int64_t) { return power_f64(x); });

    const float scale = float(o->scale);
    const int64_t length = o->folded_length, bins = length / 2 + 1;
    if (length == 0)
        return sl_launch_elements<sl_cf32, float>(
            work, err, count, [=] __device__(sl_cf32 x, int64_t) { return power_cf32(x, scale); });
    return sl_launch_elements<sl_cf32, float>(
        work, err, count, [=] __device__(sl_cf32 x, int64_t i) {
            return power_cf32(x, power_is_doubled(i % bins, length) ? 2 * scale : scale);
        });
}
