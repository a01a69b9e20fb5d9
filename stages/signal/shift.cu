#include "signal/shift.h"

#include "signal/samples.cuh"

template <typename T> static sl_status launch_shift(const sl_work *work, sl_error *err)
{
    const uint64_t step = static_cast<const shift_options *>(work->options)->phase_step;
    const int64_t elements = sl_edge_elements(work->node->in[0]), first = work->first;
    return sl_launch_elements<T, sl_cf32>(
        work, err, work->steps * elements, [=] __device__(T x, int64_t i) {
            const uint64_t phase = step * uint64_t(first + (elements == 1 ? i : i / elements));
            sl_cf32 w;
            sincospif(float(int32_t(phase >> 32)) * 0x1p-31F, &w.im, &w.re);
            return shift_turn(as_complex(x), w);
        });
}

extern "C" sl_status sl_shift_cuda(const sl_work *work, sl_error *err)
{
    const sl_type type = work->node->in[0]->type;
    return type == SL_CF32  ? launch_shift<sl_cf32>(work, err)
           : type == SL_F32 ? launch_shift<float>(work, err)
                            : launch_shift<double>(work, err);
}
