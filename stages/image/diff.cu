#include "diff.h"
#include "slipstream/stage_cuda.cuh"

// Sizes count vectors of N elements. The first `zeros` of the output are zero.
template <int N, typename In, typename Out, Out (*difference)(In, In)>
static __global__ void diff_kernel(const sl_vector<In, N> *__restrict__ in,
                                   sl_vector<Out, N> *__restrict__ out, int64_t frame,
                                   int64_t count, int64_t zeros)
{
    SL_FOR_ITEMS (i, count) {
        const sl_vector<In, N> before = in[i];
        const sl_vector<In, N> now = in[i + frame];
        sl_vector<Out, N> y;
#pragma unroll
        for (int j = 0; j < N; j++)
            y.at[j] = i < zeros ? Out(0) : difference(now.at[j], before.at[j]);
        out[i] = y;
    }
}

template <int N, typename In, typename Out, Out (*difference)(In, In)>
static sl_status launch_vectors(const sl_work *work, sl_error *err)
{
    const int64_t frame = sl_edge_elements(work->node->in[0]) / N;
    const int64_t count = work->steps * frame;
    return sl_launch(work, err, sl_grid_for_items(count), diff_kernel<N, In, Out, difference>,
                     static_cast<const sl_vector<In, N> *>(work->in[0].data),
                     static_cast<sl_vector<Out, N> *>(work->out[0].data), frame, count,
                     work->starts ? frame : 0);
}

template <typename In, typename Out, Out (*difference)(In, In)>
static sl_status launch_widest(const sl_work *work, sl_error *err)
{
    constexpr int wide = 16 / sizeof(In);
    if (sl_is_aligned_for<sl_vector<In, wide>>(work->in[0].data) &&
        sl_edge_elements(work->node->in[0]) % wide == 0)
        return launch_vectors<wide, In, Out, difference>(work, err);
    return launch_vectors<1, In, Out, difference>(work, err);
}

sl_status sl_diff_cuda(const sl_work *work, sl_error *err)
{
    switch (work->node->in[0]->type) {
#define CASE(constant, In, Out, function)                                                          \
    case constant:                                                                                 \
        return launch_widest<In, Out, function>(work, err);
        DIFF_EACH_TYPE(CASE)
#undef CASE
    default:
        __builtin_trap(); // `shape` lets no other through
    }
}
