// A filter's sums, taken directly.
#include "signal/filter.h"

#include "signal/samples.cuh"

#include <algorithm>

constexpr size_t most_shared_bytes = 47 << 10;

// ---- One frame in, one out ----------------------------------------------------------------------

// A thread makes `slide_each` neighbours, so that one load serves as many multiplications. An odd
// number keeps the lanes in different banks.
constexpr int slide_threads = 128, slide_each = 11, slide_tile = slide_threads * slide_each;

template <typename T, bool Whole>
static __device__ __forceinline__ void slide_on(const T *x, const float *h, int count,
                                                T (&held)[slide_each], T (&sums)[slide_each])
{
#pragma unroll
    for (int k = 0; k < slide_each; k++) {
        if (!Whole && k >= count)
            break;
        held[(k + slide_each - 1) % slide_each] = x[k + slide_each - 1];
#pragma unroll
        for (int r = 0; r < slide_each; r++)
            sums[r] = weigh(h[k], held[(k + r) % slide_each], sums[r]);
    }
}

template <typename T> static __global__ void __launch_bounds__(slide_threads) slide(filter_job job)
{
    extern __shared__ uint4 shared[];
    const int count = int(job.look), wanted = slide_tile + count - 1;
    T *const x = reinterpret_cast<T *>(shared), *const own = x + threadIdx.x * slide_each;
    float *const h = reinterpret_cast<float *>(x + wanted);
    for (int k = threadIdx.x; k < count; k += slide_threads)
        h[k] = static_cast<const float *>(job.taps)[k];

    for (int64_t first = blockIdx.x * int64_t(slide_tile); first < job.out_frames;
         first += gridDim.x * int64_t(slide_tile)) {
        stage_samples<slide_each + 1>(static_cast<const T *>(job.in) + first, job.in_frames - first,
                                      wanted, [&](int i, T sample) { x[i] = sample; });
        __syncthreads();
        T held[slide_each], sums[slide_each] = {};
#pragma unroll
        for (int r = 0; r < slide_each - 1; r++)
            held[r] = own[r];
        int k = 0;
        for (; k + slide_each <= count; k += slide_each)
            slide_on<T, true>(own + k, h + k, slide_each, held, sums);
        slide_on<T, false>(own + k, h + k, count - k, held, sums);
        __syncthreads();
#pragma unroll
        for (int r = 0; r < slide_each; r++)
            own[r] = sums[r];
        __syncthreads();
#pragma unroll
        for (int r = 0; r < slide_each; r++) {
            const int i = threadIdx.x + r * slide_threads;
            if (first + i < job.out_frames)
                static_cast<T *>(job.out)[first + i] = x[i];
        }
        __syncthreads();
    }
}

// ---- A tile of steps in shared memory -----------------------------------------------------------

// A thread keeps to one phase, and makes it for `tile_each` steps that lie `steps` apart. In shared
// memory the steps' frames lie an odd `pitch` apart, which keeps the lanes in different banks.
constexpr int tile_each = 4, tile_least_threads = 64, tile_most_threads = 512;

struct tiling {
    int steps, pitch, frames;
    size_t bytes;
};

template <typename T> static tiling tiling_of(const filter_job &job, int64_t steps)
{
    const int64_t frames = (tile_each * steps - 1) * job.down + job.look, pitch = job.down | 1;
    return {int(steps), int(pitch), int(frames),
            sl_divide_up(frames, job.down) * pitch * sizeof(T) +
                job.up * job.pitch * sizeof(float)};
}

template <typename T>
static __global__ void __launch_bounds__(tile_most_threads) tiles(filter_job job, tiling tile)
{
    extern __shared__ uint4 shared[];
    const int up = int(job.up), down = int(job.down), skew = tile.pitch - down;
    T *const x = reinterpret_cast<T *>(shared);
    float *const taps = reinterpret_cast<float *>(x + (tile.frames + down - 1) / down * tile.pitch);
    for (int k = threadIdx.x; k < up * job.pitch; k += blockDim.x)
        taps[k] = static_cast<const float *>(job.taps)[k];

    const int items = tile.steps * up, apart = tile.steps * tile.pitch;
    const filter_span span = job.spans[threadIdx.x % up];
    const float *const h = taps + threadIdx.x % up * job.pitch;
    const T *const own =
        x + (threadIdx.x / up + span.start / down) * tile.pitch + span.start % down;
    const unsigned per_down = skew ? UINT32_MAX / down + 1 : 0; // exact within a tile

    for (int64_t step = blockIdx.x * int64_t(tile_each * tile.steps); step * up < job.out_frames;
         step += gridDim.x * int64_t(tile_each * tile.steps)) {
        __syncthreads();
        stage_samples<8>(static_cast<const T *>(job.in) + step * down, job.in_frames - step * down,
                         tile.frames,
                         [&](int i, T sample) { x[i + __umulhi(i, per_down)] = sample; });
        __syncthreads();
        if (int(threadIdx.x) >= items)
            continue;
        T sums[tile_each] = {};
#pragma unroll 4
        for (int k = 0; k < span.count; k++) {
            const T *const at = own + k + __umulhi(span.start % down + k, per_down);
#pragma unroll
            for (int r = 0; r < tile_each; r++)
                sums[r] = weigh(h[k], at[r * apart], sums[r]);
        }
#pragma unroll
        for (int r = 0; r < tile_each; r++) {
            const int64_t m = step * up + r * items + threadIdx.x;
            if (m < job.out_frames)
                static_cast<T *>(job.out)[m] = sums[r];
        }
    }
}

// ---- Any other ----------------------------------------------------------------------------------

// A team of one thread, or of a warp, for each number that is made.
template <int Team> static __global__ void teams(filter_job job)
{
    SL_FOR_ITEMS (item, job.out_frames * job.columns * Team) {
        const int64_t i = item / Team, m = i / job.columns;
        double sum = filter_sum(&job, filter_terms_of(&job, m / job.up, m % job.up),
                                i % job.columns, item % Team, Team);
        for (int reach = Team / 2; reach > 0; reach /= 2)
            sum += __shfl_down_sync(~0U, sum, reach);
        if (item % Team == 0)
            filter_store(&job, i, sum);
    }
}

static sl_status launch_teams(const sl_work *work, const filter_job &job, sl_error *err)
{
    const int64_t count = job.out_frames * job.columns;
    if (job.pitch > 128 && job.columns <= 4)
        return sl_launch(work, err, sl_grid_for_items(count * 32), teams<32>, job);
    return sl_launch(work, err, sl_grid_for_items(count), teams<1>, job);
}

template <typename T>
static sl_status launch_scalars(const sl_work *work, const filter_job &job, sl_error *err)
{
    const size_t bytes = (slide_tile + job.look) * sizeof(T) + job.look * sizeof(float);
    if (job.up == 1 && job.down == 1 && bytes <= most_shared_bytes) {
        return sl_launch(work, err,
                         {sl_divide_up(job.out_frames, slide_tile), slide_threads, bytes}, slide<T>,
                         job);
    }
    for (int64_t steps = std::max<int64_t>(256 / job.up, job.up <= tile_most_threads);
         steps * job.up >= tile_least_threads; steps /= 2) {
        const tiling tile = tiling_of<T>(job, steps);
        if (tile.bytes > most_shared_bytes)
            continue;
        const sl_grid grid = {sl_divide_up(job.out_frames, tile_each * steps * job.up),
                              int(sl_divide_up(steps * job.up, 32) * 32), tile.bytes, true};
        return sl_launch(work, err, grid, tiles<T>, job, tile);
    }
    return launch_teams(work, job, err);
}

sl_status sl_filter_cuda(const sl_work *work, const filter_job *job, sl_error *err)
{
    if (job->blocks.points > 0)
        return sl_filter_blocks_cuda(work, job, err);
    if (job->type == SL_CF32 && job->columns == 2)
        return launch_scalars<sl_cf32>(work, *job, err);
    if (job->type == SL_F32 && job->columns == 1)
        return launch_scalars<float>(work, *job, err);
    return launch_teams(work, *job, err);
}
