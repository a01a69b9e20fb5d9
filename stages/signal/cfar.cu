#include "signal/cfar.h"

#include "slipstream/stage_cuda.cuh"

// Adds `before` and the values of the earlier lanes of a team.
static __device__ __forceinline__ double add_earlier(double value, double before, int lane,
                                                     int team)
{
    for (int reach = 1; reach < team; reach *= 2) {
        const double other = __shfl_up_sync(~0U, value, reach, team);
        value = lane >= reach ? value + other : value;
    }
    return value + before;
}

// A team, which is a power of two and at most a warp, takes one piece. There are whole warps.
static __global__ void find_sums(const cfar_job job, int team, int64_t threads)
{
    const int lane = threadIdx.x % team;
    SL_FOR_ITEMS (thread, threads) {
        const int64_t start = (thread >> (__ffs(team) - 1)) * job.train;
        const int64_t end = start + job.train;
        double sum = 0;
        for (int64_t k = lane; k - lane < job.train; k += team) {
            const int64_t i = end - 1 - k;
            sum = add_earlier(i >= start ? cfar_cell(&job, i) : 0,
                              __shfl_sync(~0U, sum, team - 1, team), lane, team);
            if (i >= start && i < job.cells)
                job.sums[i] = sum;
        }
        __syncwarp();
        sum = 0;
        for (int64_t k = lane; k - lane < job.train - 1; k += team) {
            const int64_t i = start + 1 + k;
            sum = add_earlier(cfar_cell(&job, end + k), __shfl_sync(~0U, sum, team - 1, team), lane,
                              team);
            if (i < end && i < job.cells)
                job.sums[i] += sum;
        }
    }
}

static __global__ void find_hits(const cfar_job job)
{
    SL_FOR_ITEMS (i, job.made)
        job.out[i] = job.width ? cfar_along_row(&job, i, i % job.width) : cfar_along_time(&job, i);
}

extern "C" sl_status sl_cfar_cuda(const sl_work *work, sl_error *err)
{
    const cfar_job job = cfar_job_of(work);
    int team = 1;
    while (team < 32 && 4 * team <= job.train)
        team *= 2;
    const int64_t threads = sl_divide_up(sl_divide_up(job.cells, job.train) * team, 32) * 32;
    if (sl_launch(work, err, sl_grid_for_items(threads), find_sums, job, team, threads) != SL_OK)
        return err->status;
    return sl_launch(work, err, sl_grid_for_items(job.made), find_hits, job);
}
