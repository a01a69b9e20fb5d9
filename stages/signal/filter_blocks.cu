// A long filter by overlap-save, with both transforms of a block in registers and shared memory.
//
// Block j ends at the newest frame that its `hop` values weigh. Part p of the filter meets the
// spectrum of block j - p.
#include "signal/filter.h"

#include "signal/fft_core.jit.h"
#include "slipstream/stage_cuda.cuh"

using core = fft_core<FILTER_GPU_POINTS, FFT_CORE_FORWARD, false, false>;
using points = float2[core::each];

constexpr int blocks_per_multiprocessor = 2;

// The blocks of one element.
template <bool Complex> struct track {
    const filter_job &job;
    const int64_t element, hops;

    __device__ __forceinline__ void load(int64_t j, points &v) const
    {
        const int64_t first = (j + 1) * job.blocks.hop + job.look - 1 - FILTER_GPU_POINTS;
        if constexpr (Complex) {
            load_column<float2>(first, job.columns / 2, [&](int e, float2 x) { v[e] = x; });
        } else {
            load_column<float>(first, job.columns, [&](int e, float x) { v[e].x = x; });
            load_column<float>(first + hops * job.blocks.hop, job.columns,
                               [&](int e, float x) { v[e].y = x; });
        }
    }

    // `v` comes from the forward transform of swapped parts, which is the inverse, swapped.
    __device__ __forceinline__ void store(int64_t j, const points &v) const
    {
        const int64_t first = j * job.blocks.hop;
        if constexpr (Complex) {
            store_column<float2>(first, job.columns / 2, [&](int e) {
                return float2{v[e].y, v[e].x};
            });
        } else {
            store_column<float>(first, job.columns, [&](int e) { return v[e].y; });
            store_column<float>(first + hops * job.blocks.hop, job.columns,
                                [&](int e) { return v[e].x; });
        }
        float any = 0;
#pragma unroll
        for (int e = 0; e < core::each; e++)
            any = fmaf(0, v[e].x, fmaf(0, v[e].y, any));
        if (any != 0)
            *static_cast<int *>(job.scratch) = 1;
    }

    template <typename T, typename F>
    __device__ __forceinline__ void load_column(int64_t first, int64_t stride, F keep) const
    {
        const int least = int(sl_max(0, -first));
        const int end = int(sl_max(0, sl_min(job.in_frames - first, FILTER_GPU_POINTS)));
        const T *x = static_cast<const T *>(job.in) + (first + threadIdx.x) * stride + element;
#pragma unroll
        for (int e = 0; e < core::each; e++, x += core::team * stride) {
            const int i = threadIdx.x + e * core::team;
            keep(e, i >= least && i < end ? *x : T{});
        }
    }

    template <typename T, typename F>
    __device__ __forceinline__ void store_column(int64_t first, int64_t stride, F value) const
    {
        const int down = int(job.down), stale = FILTER_GPU_POINTS - int(job.blocks.hop);
        const int64_t before = down == 1 ? first : first / down;
        const int rest = int(first - before * down);
        const int room = int(sl_max(0, sl_min(job.out_frames - before, INT32_MAX)));
        T *const y = static_cast<T *>(job.out) + before * stride + element;
#pragma unroll
        for (int e = 0; e < core::each; e++) {
            const int fresh = int(threadIdx.x) + e * core::team - stale;
            const int m = down == 1 ? fresh : (fresh + rest) / down;
            if (fresh >= 0 && m * down == fresh + rest && m < room)
                y[m * stride] = value(e);
        }
    }
};

static __device__ __forceinline__ float2 multiply_add(float2 a, float2 b, float2 sum)
{
    return {fmaf(a.x, b.x, fmaf(-a.y, b.y, sum.x)), fmaf(a.x, b.y, fmaf(a.y, b.x, sum.y))};
}

static __device__ __forceinline__ const float2 *part_of(const filter_job &job, int64_t part)
{
    return static_cast<const float2 *>(job.extra) + part * FILTER_GPU_POINTS + threadIdx.x;
}

static __device__ __forceinline__ void transform_back(const core &fft, points &v)
{
#pragma unroll
    for (int e = 0; e < core::each; e++)
        v[e] = {v[e].y, v[e].x};
    fft.passes<1>(v);
}

extern __shared__ uint4 shared[];

// One or two parts. A team walks `run` blocks, and keeps the second part's product for the next.
template <bool Complex>
static __global__ void __launch_bounds__(core::team, blocks_per_multiprocessor)
    convolve(const __grid_constant__ filter_job job, int64_t hops, int64_t run, int64_t tiles)
{
    const core fft(threadIdx.x, shared);
    float2 *const kept = reinterpret_cast<float2 *>(shared + core::shared_bytes / 16) + threadIdx.x;
    const bool two = job.blocks.parts == 2;
    const int64_t elements = job.columns / (Complex ? 2 : 1);
    for (int64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        const track<Complex> blocks = {job, tile % elements, hops};
        const int64_t first = tile / elements * run, end = sl_min(first + run, hops);
        for (int64_t j = first - two; j < end; j++) {
            points v;
            blocks.load(j, v);
            fft.passes<1>(v);
#pragma unroll
            for (int e = 0; e < core::each; e++) {
                const int at = e * core::team;
                const float2 earlier = two && j >= first ? kept[at] : float2{};
                if (two)
                    kept[at] = multiply_add(__ldg(part_of(job, 1) + at), v[e], {});
                v[e] = multiply_add(__ldg(part_of(job, 0) + at), v[e], earlier);
            }
            if (j >= first) {
                transform_back(fft, v);
                blocks.store(j, v);
            }
        }
    }
}

// More parts take two kernels, with the spectra in scratch. The first there is only the flag.
static __device__ __forceinline__ float2 *spectrum_of(const filter_job &job, int64_t hops,
                                                      int64_t element, int64_t j)
{
    const int64_t number = element * (hops + job.blocks.parts - 1) + j + job.blocks.parts;
    return static_cast<float2 *>(job.scratch) + number * FILTER_GPU_POINTS + threadIdx.x;
}

template <bool Complex>
static __global__ void __launch_bounds__(core::team, blocks_per_multiprocessor)
    find_spectra(const __grid_constant__ filter_job job, int64_t hops, int64_t tiles)
{
    const core fft(threadIdx.x, shared);
    const int64_t elements = job.columns / (Complex ? 2 : 1);
    for (int64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        const int64_t element = tile % elements, j = tile / elements - (job.blocks.parts - 1);
        points v;
        track<Complex>{job, element, hops}.load(j, v);
        fft.passes<1>(v);
#pragma unroll
        for (int e = 0; e < core::each; e++)
            spectrum_of(job, hops, element, j)[e * core::team] = v[e];
    }
}

template <bool Complex>
static __global__ void __launch_bounds__(core::team, blocks_per_multiprocessor)
    add_parts(const __grid_constant__ filter_job job, int64_t hops, int64_t tiles)
{
    const core fft(threadIdx.x, shared);
    const int64_t elements = job.columns / (Complex ? 2 : 1);
    for (int64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        const int64_t element = tile % elements, j = tile / elements;
        points v = {};
        for (int64_t p = 0; p < job.blocks.parts; p++) {
            const float2 *const x = spectrum_of(job, hops, element, j - p);
#pragma unroll
            for (int e = 0; e < core::each; e++)
                v[e] = multiply_add(part_of(job, p)[e * core::team], x[e * core::team], v[e]);
        }
        transform_back(fft, v);
        track<Complex>{job, element, hops}.store(j, v);
    }
}

// A NaN or an infinity spoils whole blocks, and raises the flag. Their sums are then taken
// directly.
static __global__ void repair(const filter_job job)
{
    if (*static_cast<const int *>(job.scratch) == 0)
        return;
    SL_FOR_ITEMS (i, job.out_frames * job.columns) {
        if (!isfinite(static_cast<const float *>(job.out)[i]))
            filter_store(
                &job, i,
                filter_sum(&job, filter_terms_of(&job, i / job.columns, 0), i % job.columns, 0, 1));
    }
}

template <bool Complex>
static sl_status launch_blocks(const sl_work *work, const filter_job &job, sl_error *err)
{
    const int64_t elements = job.columns / (Complex ? 2 : 1), parts = job.blocks.parts;
    const int64_t hops = filter_hops(job.blocks, job.type, filter_places(job.out_frames, job.down));
    if (parts <= 2) {
        const int64_t teams = blocks_per_multiprocessor * work->limits->multiprocessors;
        const int64_t run = sl_min(sl_divide_up(hops * elements, teams), hops);
        const int64_t tiles = sl_divide_up(hops, run) * elements;
        const size_t bytes = core::shared_bytes + (parts - 1) * FILTER_GPU_POINTS * sizeof(float2);
        if (bytes <= work->limits->shared_bytes_per_block)
            return sl_launch(work, err, {tiles, core::team, bytes}, convolve<Complex>, job, hops,
                             run, tiles);
    }
    const int64_t spectra = (hops + parts - 1) * elements;
    if (sl_launch(work, err, {spectra, core::team, core::shared_bytes, true}, find_spectra<Complex>,
                  job, hops, spectra) != SL_OK)
        return err->status;
    return sl_launch(work, err, {hops * elements, core::team, core::shared_bytes, true},
                     add_parts<Complex>, job, hops, hops * elements);
}

sl_status sl_filter_blocks_cuda(const sl_work *work, const filter_job *job, sl_error *err)
{
    SL_CUDA(cudaMemsetAsync(job->scratch, 0, sizeof(int), sl_stream(work)));
    if ((job->type == SL_CF32 ? launch_blocks<true> : launch_blocks<false>)(work, *job, err) !=
        SL_OK)
        return err->status;
    sl_grid grid = sl_grid_for_items(job->out_frames * job->columns);
    grid.resident = true;
    return sl_launch(work, err, grid, repair, *job);
}
