// The frame of every fused kernel: a maker of rows, and a closer that takes them.
//
// The fuser generates `Glue`, the run's element functions, in three steps:
//     load(arrays, at)        only loads, so that many can be in flight
//     before(loaded, at)      the functions before the core, or all of them
//     after(arrays, at, x)    the functions after the core
//
// A core has
//     team, each              its threads, and the values that each holds
//     takes, makes            the elements in a row, before and after
//     shared_bytes            for one team
//     Core(lane, shared)
//     source(e)               which element of the row becomes this thread's value e
//     transform(in, out)      arrays of `each`; the whole team calls it
//     columns(f)              calls f(e, column) for each of this thread's results
//
// A closer has a type `job`, which the host fills in, and run<Rows>(arrays, job). Rows are numbered
// through the batch. The whole team calls make(arrays, row, f), which calls f(e, column, value).
#ifndef SL_FUSE_ROWS_JIT_CUH
#define SL_FUSE_ROWS_JIT_CUH

#include "slipstream/rows.jit.h"

template <typename Glue, int Threads> struct sl_element_rows {
    using glue = Glue;
    using value = typename Glue::value;
    static constexpr int threads = Threads, team = 1, each = 1, span = 1;
    static constexpr int in_flight = Glue::in_flight; // rows worth unrolling a loop for
    static constexpr int64_t per_frame = Glue::makes;

    template <typename F> __device__ __forceinline__ void columns(F f) const
    {
        f(0, 0);
    }

    template <typename F> __device__ __forceinline__ void make(const sl_arrays &a, int64_t row, F f)
    {
        const sl_at at = sl_at_element(row, Glue::makes);
        f(0, 0, Glue::before(Glue::load(a, at), at));
    }
};

// Weight k, from the table as weights.c regroups it. The compiler makes one load serve four.
template <int Team>
__device__ __forceinline__ float sl_regrouped_weight(const void *table, uint64_t k)
{
    const uint64_t lane = k % Team, nth = k / Team;
    const float4 four = __ldg(static_cast<const float4 *>(table) + lane + nth / 4 * Team);
    return nth % 4 == 0 ? four.x : nth % 4 == 1 ? four.y : nth % 4 == 2 ? four.z : four.w;
}

extern __shared__ uint4 sl_shared_by_teams[];

template <typename Glue, int Threads, typename Core> struct sl_core_rows {
    using value = typename Glue::value;
    static constexpr int threads = Threads, team = Core::team, each = Core::each;
    static constexpr int span = Core::makes, in_flight = 1;
    static constexpr int64_t per_frame = Glue::makes / span;
    Core core;

    __device__ __forceinline__ sl_core_rows()
        : core(threadIdx.x % team,
               sl_shared_by_teams + threadIdx.x / team * Core::shared_bytes / 16)
    {
    }

    template <typename F> __device__ __forceinline__ void columns(F f) const
    {
        core.columns(f);
    }

    template <typename F> __device__ __forceinline__ void make(const sl_arrays &a, int64_t row, F f)
    {
        const sl_at place = sl_at_element(row, per_frame);
        const auto at = [&](int width, int column) {
            return sl_at{row * width + column, place.frame, place.i * width + column};
        };
        typename Glue::loaded loaded[each];
        typename Glue::core_input in[each];
        typename Glue::core_output out[each];
#pragma unroll
        for (int e = 0; e < each; e++)
            loaded[e] = Glue::load(a, at(Core::takes, core.source(e)));
#pragma unroll
        for (int e = 0; e < each; e++)
            in[e] = Glue::before(loaded[e], at(Core::takes, core.source(e)));
        core.transform(in, out);
        core.columns([&](int e, int c) { f(e, c, Glue::after(a, at(span, c), out[e])); });
    }
};

#endif
