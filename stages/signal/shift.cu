#include "signal/shift.jit.h"

#include "signal/samples.cuh"

template <typename T> static sl_status launch_shift(const sl_work *work, sl_error *err)
{
    const uint64_t step = static_cast<const shift_options *>(work->options)->phase_step;
    const int64_t elements = sl_edge_elements(work->node->in[0]), first = work->first;
    return sl_launch_elements<T, sl_cf32>(
        work, err, work->steps * elements, [=] __device__(T x, int64_t i) {
            const sl_cf32 z = as_complex(x);
            return shift_element(z.re, z.im, step, first + (elements == 1 ? i : i / elements));
        });
}

extern "C" sl_status sl_shift_cuda(const sl_work *work, sl_error *err)
{
    const sl_type type = work->node->in[0]->type;
    return type == SL_CF32  ? launch_shift<sl_cf32>(work, err)
           : type == SL_F32 ? launch_shift<float>(work, err)
                            : launch_shift<double>(work, err);
}
