#include "signal/db.jit.h"

#include "slipstream/stage_cuda.cuh"

extern "C" sl_status sl_db_cuda(const sl_work *work, sl_error *err)
{
    const double lowest = static_cast<const db_options *>(work->options)->floor;
    const int64_t count = work->steps * sl_edge_elements(work->node->in[0]);
    if (work->node->in[0]->type == SL_F64)
        return sl_launch_elements<double, double>(
            work, err, count, [=] __device__(double x, int64_t) { return db_f64(x, lowest); });
    const float lowest_f32 = float(lowest);
    return sl_launch_elements<float, float>(
        work, err, count, [=] __device__(float x, int64_t) { return db_f32(x, lowest_f32); });
}
