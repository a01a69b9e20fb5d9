#include "measure/probes.h"
#include "slipstream/stage_cuda.cuh"

constexpr int loads_in_flight = 8;

static __global__ void walk_kernel(sl_walk walk)
{
    const uint32_t threads = gridDim.x * blockDim.x;
    const uint32_t mask = walk.count - 1, stride = walk.stride, loads = walk.loads;
    uint64_t sum = 0;
#pragma unroll loads_in_flight
    for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < loads; i += threads)
        sum += walk.words[(i & mask) * stride];
    if (sum == 1) // keeps the loads, and almost never stores
        *walk.sum = sum;
}

// With an odd number of blocks each one visits the whole working set, not a part that fits its
// multiprocessor's cache.
sl_status sl_probe_walk_cuda(const sl_work *work, sl_error *err)
{
    const sl_limits *limits = work->limits;
    const int blocks =
        limits->multiprocessors * (limits->threads_per_multiprocessor / sl_grid{}.threads);
    return sl_launch(work, err, {(blocks - 1) | 1}, walk_kernel,
                     *static_cast<const sl_walk *>(work->options));
}

sl_status sl_probe_small_cuda(const sl_work *work, sl_error *err)
{
    return sl_launch_elements<float, float>(work, err, work->steps,
                                            [] __device__(float x, int64_t) { return x / 2; });
}

static __device__ uint64_t now_ns()
{
    uint64_t ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
}

static __global__ void stay_kernel(uint64_t ns)
{
    for (const uint64_t start = now_ns(); now_ns() - start < ns;) {
    }
}

sl_status sl_probe_stay_cuda(const sl_work *work, sl_error *err)
{
    return sl_launch(work, err, {1, 1}, stay_kernel, uint64_t(work->node->cost.seconds * 1e9));
}
