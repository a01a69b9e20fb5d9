#include "slipstream/stage_cuda.cuh"

template <typename T> static sl_status launch(const sl_work *work, sl_error *err)
{
    return sl_launch_elements<T, T>(work, err, work->steps * sl_edge_elements(work->node->in[0]),
                                    [] __device__(T x, int64_t) {
                                        return T{x.im, x.re};
                                    });
}

extern "C" sl_status sl_swap_iq_cuda(const sl_work *work, sl_error *err)
{
    const sl_type type = work->node->in[0]->type;
    return type == SL_CF32   ? launch<sl_cf32>(work, err)
           : type == SL_CS16 ? launch<sl_cs16>(work, err)
                             : launch<sl_cu8>(work, err); // cs8 moves alike
}
