// A kernel that makes each element of an output from its position. A thread makes a few neighbours
// and stores them at once. They may span rows, so the speed does not depend on the shape.
#ifndef SL_STAGES_POSITIONS_CUH
#define SL_STAGES_POSITIONS_CUH

#include "slipstream/stage_cuda.cuh"

// Sizes, or indices; the slowest axis first.
template <int Rank> struct sl_position {
    int64_t at[Rank];
};

template <int Rank>
static __device__ __forceinline__ sl_position<Rank> sl_position_of(int64_t index,
                                                                   const sl_position<Rank> &size)
{
    sl_position<Rank> p;
#pragma unroll
    for (int axis = Rank - 1; axis > 0; axis--) {
        const int64_t above = uint64_t(index) / uint64_t(size.at[axis]);
        p.at[axis] = index - above * size.at[axis];
        index = above;
    }
    p.at[0] = index;
    return p;
}

template <int Rank>
static __device__ __forceinline__ void sl_position_advance(sl_position<Rank> &p,
                                                           const sl_position<Rank> &size)
{
#pragma unroll
    for (int axis = Rank - 1; axis >= 0; axis--) {
        if (++p.at[axis] < size.at[axis] || axis == 0)
            return;
        p.at[axis] = 0;
    }
}

template <int N, typename T, int Rank, typename F>
static __global__ void sl_positions_kernel(T *__restrict__ out, sl_position<Rank> size,
                                           int64_t count, F f)
{
    SL_FOR_ITEMS (v, (count + N - 1) / N) {
        sl_position<Rank> p = sl_position_of(v * N, size);
        if (v * N + N > count) {
#pragma unroll 1
            for (int64_t i = v * N; i < count; i++, sl_position_advance(p, size))
                out[i] = f(p);
            return;
        }
        sl_vector<T, N> made;
#pragma unroll
        for (int j = 0; j < N; j++, sl_position_advance(p, size))
            made.at[j] = f(p);
        reinterpret_cast<sl_vector<T, N> *>(out)[v] = made;
    }
}

// out[p] = f(p) for each position p within `size`. `f` is a __device__ lambda, and `out` is aligned
// to 16 bytes.
template <typename T, int Rank, typename F>
static sl_status sl_launch_positions(const sl_work *work, sl_error *err, T *out,
                                     sl_position<Rank> size, F f)
{
    constexpr int each = sizeof(T) == 1 ? 8 : 16 / sizeof(T);
    int64_t count = 1;
    for (const int64_t length : size.at)
        count *= length;
    return sl_launch(work, err, sl_grid_for_items(sl_divide_up(count, each)),
                     sl_positions_kernel<each, T, Rank, F>, out, size, count, f);
}

#endif
