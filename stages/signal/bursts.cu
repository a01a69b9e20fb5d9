#include "signal/bursts.h"

#include "slipstream/stage_cuda.cuh"

// Each thread gives the summary of its own frames, and gets that of `start` and all the earlier
// threads'. `all` becomes that of everything.
static __device__ bursts_summary join_earlier(const bursts_options &rule, bursts_summary start,
                                              bursts_summary own, bursts_summary &all)
{
    __shared__ bursts_summary held[BURSTS_THREADS];
    __syncthreads();
    held[threadIdx.x] = own = threadIdx.x == 0 ? bursts_join(&rule, start, own) : own;
    __syncthreads();
    for (unsigned reach = 1; reach < BURSTS_THREADS; reach *= 2) {
        if (threadIdx.x >= reach)
            own = bursts_join(&rule, held[threadIdx.x - reach], own);
        __syncthreads();
        held[threadIdx.x] = own;
        __syncthreads();
    }
    all = held[BURSTS_THREADS - 1];
    return threadIdx.x == 0 ? start : held[threadIdx.x - 1];
}

static __device__ bool is_quiet(const bursts_job &job, int64_t tile)
{
    bool loud = false;
    const int64_t end = sl_min((tile + 1) * BURSTS_TILE, job.frames);
#pragma unroll 8
    for (int64_t i = tile * BURSTS_TILE + threadIdx.x; i < end; i += BURSTS_THREADS)
        loud |= sl_real_at(job.in, job.type, i) > job.rule.above;
    return !__syncthreads_or(loud);
}

static __device__ bursts_summary walk_own(const bursts_job &job, int64_t tile, bursts_summary s,
                                          bool writes)
{
    const int64_t from = tile * BURSTS_TILE + threadIdx.x * BURSTS_EACH;
    return bursts_walk(&job, s, from, sl_min(from + BURSTS_EACH, job.frames), writes);
}

static __global__ void __launch_bounds__(BURSTS_THREADS) summarise(const bursts_job job)
{
    for (int64_t tile = blockIdx.x; tile < job.tiles; tile += gridDim.x) {
        bursts_summary all = {};
        if (!is_quiet(job, tile))
            join_earlier(job.rule, {}, walk_own(job, tile, {}, false), all);
        if (threadIdx.x == 0)
            job.summaries[tile] = all;
    }
}

// One block, in which each thread takes a stretch of tiles.
static __global__ void __launch_bounds__(BURSTS_THREADS) merge(const bursts_job job)
{
    const int64_t each = sl_divide_up(job.tiles, BURSTS_THREADS);
    const int64_t from = threadIdx.x * each, to = sl_min(from + each, job.tiles);
    bursts_summary own = {}, all;
    for (int64_t tile = from; tile < to; tile++)
        own = bursts_join(&job.rule, own, job.summaries[tile]);
    bursts_summary before = join_earlier(job.rule, {{}, *job.open, 0}, own, all);
    for (int64_t tile = from; tile < to; tile++) {
        own = job.summaries[tile];
        job.summaries[tile] = before;
        before = bursts_join(&job.rule, before, own);
    }
    if (threadIdx.x == 0)
        bursts_keep(&job, all);
}

static __global__ void __launch_bounds__(BURSTS_THREADS) write_records(const bursts_job job)
{
    for (int64_t tile = blockIdx.x; tile < job.tiles; tile += gridDim.x) {
        const bursts_summary *const before = job.summaries + tile;
        if (bursts_finished(&job.rule, before) == bursts_finished(&job.rule, before + 1))
            continue;
        bursts_summary all;
        walk_own(job, tile, join_earlier(job.rule, *before, walk_own(job, tile, {}, false), all),
                 true);
    }
    if (blockIdx.x == 0 && threadIdx.x == 0)
        bursts_finish(&job);
}

sl_status sl_bursts_part_cuda(const sl_work *work, sl_error *err)
{
    const bursts_job job = bursts_job_of(work, true);
    return sl_launch(work, err, {job.tiles, BURSTS_THREADS}, summarise, job);
}

sl_status sl_bursts_merge_cuda(const sl_work *work, sl_error *err)
{
    return sl_launch(work, err, {1, BURSTS_THREADS}, merge, bursts_job_of(work, true));
}

sl_status sl_bursts_write_cuda(const sl_work *work, sl_error *err)
{
    const bursts_job job = bursts_job_of(work, true);
    return sl_launch(work, err, {job.tiles, BURSTS_THREADS}, write_records, job);
}
