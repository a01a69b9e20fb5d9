// A loop on the GPU. Every turn takes the whole batch through the body, which writes `next`
// straight into the port `result`. A frame that has stopped keeps the value that its last turn
// started from, so further turns give it the same result again.
#include "core/loop.h"
#include "slipstream/stage_cuda.cuh"

namespace
{

constexpr int threads = 256, warp = 32;
constexpr int values_per_thread = 16;
constexpr int64_t least_tile = threads * values_per_thread, most_tiles = 1024;

struct test_job {
    loop_rule rule;
    int64_t frames;
    void *current;
    const void *next, *until;
    int32_t *turns;
    uint8_t *converged;
    sl_outcome *outcome; // `records` counts the frames that still run

    int64_t tile, tiles; // the values that one block takes, and the blocks for one frame
    loop_sums *partials; // [frames, tiles], if there are several tiles
    unsigned *arrivals;  // [frames]: the tiles that are summed

    bool in_graph;
    cudaGraphConditionalHandle condition;
};

// The tiles follow from the frame alone, so the sums do not depend on the batch.
int64_t tile_of(int64_t values)
{
    return least_tile * sl_divide_up(values, least_tile * most_tiles);
}

// The scratch holds a copy of each edge from outside, so that the graph's addresses never change.
struct layout {
    size_t in[SL_MAX_INPUTS], partials, arrivals, end;
};

layout lay_out(const sl_node *node, int64_t frames)
{
    const int64_t values = static_cast<const loop_options *>(node->options)->rule.values;
    const int64_t tiles = sl_divide_up(values, tile_of(values));
    layout at{};
    for (int i = 1; i < node->inputs; i++) {
        at.in[i] = at.partials;
        at.partials = sl_size_add(at.partials, sl_room_for(frames, sl_edge_bytes(node->in[i])));
    }
    const int64_t split = tiles > 1 ? frames : 0;
    at.arrivals = sl_size_add(at.partials, sl_room_for(split, tiles * sizeof(loop_sums)));
    at.end = sl_size_add(at.arrivals, sl_room_for(split, sizeof(unsigned)));
    return at;
}

__global__ void start_kernel(test_job job)
{
    SL_FOR_ITEMS (frame, job.frames) {
        job.turns[frame] = 0;
        job.converged[frame] = LOOP_RUNNING;
        if (job.tiles > 1)
            job.arrivals[frame] = 0;
        if (frame == 0)
            *job.outcome = {job.frames};
    }
}

__device__ loop_sums operator+(loop_sums a, loop_sums b)
{
    return {a.change + b.change, a.size + b.size, a.nans | b.nans};
}

// Of values `first`, `first + stride` and so on, below `end`.
template <typename T>
__device__ loop_sums sums_of(const test_job &job, int64_t first, int64_t end, int stride)
{
    loop_sums sums{};
#pragma unroll 8
    for (int64_t i = first; i < end; i += stride) {
        const T next = static_cast<const T *>(job.next)[i];
        const T current = static_cast<const T *>(job.current)[i];
        const double distance = LOOP_DISTANCE(T, next, current);
        sums =
            sums + loop_sums{distance * distance, double(current) * double(current), next != next};
    }
    return sums;
}

template <typename T>
__device__ void advance(const test_job &job, int64_t first, int64_t end, int stride)
{
    const T *__restrict__ next = static_cast<const T *>(job.next);
    T *__restrict__ current = static_cast<T *>(job.current);
#pragma unroll 8
    for (int64_t i = first; i < end; i += stride)
        current[i] = next[i];
}

// Every one of `team` neighbouring lanes gets their total.
__device__ loop_sums team_total(loop_sums sums, int team)
{
    for (int step = 1; step < team; step *= 2)
        sums = sums + loop_sums{__shfl_xor_sync(~0U, sums.change, step),
                                __shfl_xor_sync(~0U, sums.size, step),
                                __shfl_xor_sync(~0U, sums.nans, step)};
    return sums;
}

__device__ loop_sums block_total(loop_sums sums)
{
    __shared__ loop_sums of_warps[threads / warp];
    sums = team_total(sums, warp);
    __syncthreads();
    if (threadIdx.x % warp == 0)
        of_warps[threadIdx.x / warp] = sums;
    __syncthreads();
    return team_total(of_warps[threadIdx.x % (threads / warp)], threads / warp);
}

// One thread does this for a frame, after its turn number `turns`. Returns whether it goes on.
__device__ bool settle(const test_job &job, int64_t frame, loop_sums sums, int32_t turns)
{
    const double until = loop_until_value(job.until, job.rule.until_type, frame);
    const loop_verdict verdict = loop_judge(&job.rule, sums, until, turns);
    job.turns[frame] = turns;
    if (verdict == LOOP_GOES_ON)
        return true;
    job.converged[frame] = verdict == LOOP_DONE;
    if (verdict != LOOP_DONE)
        sl_device_doubt(job.outcome, frame, verdict);
    auto *running = reinterpret_cast<unsigned long long *>(&job.outcome->records);
    if (atomicAdd(running, ~0ULL) == 1 && job.in_graph)
        cudaGraphSetConditional(job.condition, 0);
    return false;
}

// For small frames: `team` lanes of a warp take one. No load waits for another, since a turn of a
// small loop is as long as its trips to memory. A team of less than a warp has a lane for each
// value, so the stride can be a constant, which spares the unrolled loops a division.
template <typename T> __global__ void test_small_kernel(test_job job, int team)
{
    SL_FOR_ITEMS (item, sl_divide_up(job.frames * team, warp) * warp) {
        const int64_t wanted = item >> (__ffs(team) - 1), frame = sl_min(wanted, job.frames - 1);
        const int lane = int(item) & (team - 1);
        const int64_t first = frame * job.rule.values, end = first + job.rule.values;
        const bool leads = lane == 0 && wanted == frame;
        const uint8_t state = leads ? job.converged[frame] : 0;
        const int32_t turns = leads ? job.turns[frame] : 0;
        const loop_sums sums =
            team_total(sums_of<T>(job, first + lane, wanted == frame ? end : 0, warp), team);
        const bool goes_on = state == LOOP_RUNNING && settle(job, frame, sums, turns + 1);
        if (__shfl_sync(~0U, goes_on, 0, team))
            advance<T>(job, first + lane, end, warp);
    }
}

// The block that is last to finish its tile gets the sums of the whole frame, in a fixed order.
__device__ bool gather_tiles(const test_job &job, int64_t frame, int64_t tile, loop_sums *sums)
{
    loop_sums *partials = job.partials + frame * job.tiles;
    bool last = false;
    if (threadIdx.x == 0) {
        partials[tile] = *sums;
        __threadfence();
        last = atomicInc(&job.arrivals[frame], unsigned(job.tiles - 1)) == job.tiles - 1;
        __threadfence();
    }
    if (!__syncthreads_or(last))
        return false;
    loop_sums own{};
    for (const loop_sums *p = partials + threadIdx.x; p < partials + job.tiles; p += threads)
        own = own + loop_sums{__ldcg(&p->change), __ldcg(&p->size), __ldcg(&p->nans)};
    *sums = block_total(own);
    return true;
}

// Calls `f` with the frame, the tile and this thread's values, for each tile of a running frame.
template <typename F> __device__ void for_running_tiles(const test_job &job, F f)
{
    for (int64_t item = blockIdx.x; item < job.frames * job.tiles; item += gridDim.x) {
        const int64_t frame = item / job.tiles, tile = item % job.tiles;
        const int64_t start = frame * job.rule.values;
        if (job.converged[frame] == LOOP_RUNNING)
            f(frame, tile, start + tile * job.tile + threadIdx.x,
              start + sl_min((tile + 1) * job.tile, job.rule.values));
    }
}

template <typename T> __global__ void test_large_kernel(test_job job)
{
    for_running_tiles(job, [&](int64_t frame, int64_t tile, int64_t first, int64_t end) {
        loop_sums sums = block_total(sums_of<T>(job, first, end, threads));
        if (job.tiles > 1 && !gather_tiles(job, frame, tile, &sums))
            return;
        const bool goes_on = threadIdx.x == 0 && settle(job, frame, sums, job.turns[frame] + 1);
        if (job.tiles == 1 && __syncthreads_or(goes_on))
            advance<T>(job, first, end, threads);
    });
}

template <typename T> __global__ void advance_kernel(test_job job)
{
    for_running_tiles(job, [&](int64_t, int64_t, int64_t first, int64_t end) {
        advance<T>(job, first, end, threads);
    });
}

template <typename T> sl_status launch_test(const sl_work *work, const test_job &job, sl_error *err)
{
    if (job.rule.values <= warp * values_per_thread) {
        int team = 1;
        while (team < warp && team < job.rule.values)
            team *= 2;
        return sl_launch(work, err, sl_grid_for_items(job.frames * team), test_small_kernel<T>, job,
                         team);
    }
    const sl_grid grid{job.frames * job.tiles, threads};
    const sl_status status = sl_launch(work, err, grid, test_large_kernel<T>, job);
    return status == SL_OK && job.tiles > 1 ? sl_launch(work, err, grid, advance_kernel<T>, job)
                                            : status;
}

sl_body_frames frames_of(const sl_work *work)
{
    const layout at = lay_out(work->node, work->steps);
    sl_body_frames frames{
        0, work->steps, {work->out[LOOP_CURRENT].data}, work->out[LOOP_RESULT].data};
    for (int i = 1; i < work->node->inputs; i++)
        frames.in[i] = static_cast<char *>(work->scratch) + at.in[i];
    return frames;
}

test_job job_of(const sl_work *work, const sl_body_frames &frames)
{
    const layout at = lay_out(work->node, work->steps);
    char *scratch = static_cast<char *>(work->scratch);
    test_job job{};
    job.rule = static_cast<const loop_options *>(work->options)->rule;
    job.frames = work->steps;
    job.current = frames.in[0];
    job.next = frames.next;
    job.until = sl_body_until_frames(static_cast<const sl_body *>(work->handle), &frames);
    job.turns = static_cast<int32_t *>(work->out[LOOP_TURNS].data);
    job.converged = static_cast<uint8_t *>(work->out[LOOP_CONVERGED].data);
    job.outcome = work->outcome;
    job.tile = tile_of(job.rule.values);
    job.tiles = sl_divide_up(job.rule.values, job.tile);
    job.partials = reinterpret_cast<loop_sums *>(scratch + at.partials);
    job.arrivals = reinterpret_cast<unsigned *>(scratch + at.arrivals);
    return job;
}

sl_status issue_turn(const sl_work *work, unsigned long long condition, sl_error *err)
{
    const sl_body_frames frames = frames_of(work);
    test_job job = job_of(work, frames);
    job.in_graph = static_cast<const loop_options *>(work->options)->readback < 0;
    job.condition = condition;
    if (sl_body_run_cuda(static_cast<const sl_body *>(work->handle), work, &frames, err) != SL_OK)
        return err->status;
    return sl_with_real_type(
        job.rule.type, [&](auto zero) { return launch_test<decltype(zero)>(work, job, err); });
}

sl_status start(const sl_work *work, sl_error *err)
{
    const sl_body_frames frames = frames_of(work);
    for (int i = 0; i < work->node->inputs; i++)
        SL_CUDA(cudaMemcpyAsync(frames.in[i], work->in[i].data,
                                work->steps * sl_edge_bytes(work->node->in[i]),
                                cudaMemcpyDeviceToDevice, sl_stream(work)));
    return sl_launch(work, err, sl_grid_for_items(work->steps), start_kernel, job_of(work, frames));
}

} // namespace

size_t sl_loop_cuda_bytes(const sl_node *node, int64_t most_steps)
{
    return lay_out(node, most_steps).end;
}

sl_status sl_loop_cuda(const sl_work *work, sl_error *err)
{
    const auto *o = static_cast<const loop_options *>(work->options);
    auto *body = static_cast<sl_body *>(work->handle);
    sl_status status = work->resumes ? SL_OK : start(work, err);
    if (status == SL_OK && work->watcher) // it is being recorded already, and will not run
        return issue_turn(work, 0, err);
    if (status == SL_OK && o->readback < 0)
        status = sl_body_record(body, work, issue_turn, err);
    if (status != SL_OK || work->warms_up)
        return status;
    if (o->readback < 0)
        return sl_body_repeat(body, work, err);
    for (int64_t turn = 0; turn < sl_min(o->readback, o->rule.limit) && status == SL_OK; turn++)
        status = issue_turn(work, 0, err);
    return status;
}
