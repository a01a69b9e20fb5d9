// Prefix sums over a whole grid in one pass (Merrill and Garland's decoupled look-back).
//
// Block t works on tile t. It posts the sum of its tile, adds up what the tiles before it have
// posted until it meets a running total, and posts its own running total. It waits only for lower
// blocks of its own grid. A GPU starts those first, whatever else it is running, so they are
// resident or finished and the wait ends; CUB's scans rest on the same order.
#ifndef SL_STAGES_TILE_SCAN_JIT_CUH
#define SL_STAGES_TILE_SCAN_JIT_CUH

#include "core/tiles.jit.h"

constexpr int sl_tile_warps = SL_TILE_THREADS / 32;
constexpr unsigned sl_whole_warp = ~0U;
constexpr unsigned sl_poll_pause_ns = 100;

// The sum over a stretch of elements or, if the sums restart within it, since they last did.
template <typename Sum> struct sl_stretch {
    Sum sum;
    bool restarts;

    __device__ sl_stretch then(sl_stretch next) const
    {
        return {next.restarts ? next.sum : sum + next.sum, restarts || next.restarts};
    }
};

template <typename Sum> struct sl_block_sums {
    sl_stretch<Sum> before; // the threads before this one
    sl_stretch<Sum> all;
};

// All threads of a block call this, once. It holds a barrier.
template <typename Sum, bool MayRestart = false>
static __device__ __forceinline__ sl_block_sums<Sum> sl_scan_block(sl_stretch<Sum> mine)
{
    __shared__ Sum warp_sums[sl_tile_warps];
    __shared__ bool warp_restarts[sl_tile_warps];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    const unsigned restarts = MayRestart ? __ballot_sync(sl_whole_warp, mine.restarts) : 0;
    const int reach = min(lane, __clz(restarts << (31 - lane))); // back to the nearest restart
    Sum through = mine.sum;
#pragma unroll
    for (int step = 1; step < 32; step *= 2) {
        const Sum other = __shfl_up_sync(sl_whole_warp, through, step);
        if (step <= reach)
            through += other;
    }
    if (lane == 31) {
        warp_sums[warp] = through;
        warp_restarts[warp] = restarts != 0;
    }
    const Sum previous = __shfl_up_sync(sl_whole_warp, through, 1);
    __syncthreads();

    sl_block_sums<Sum> sums{};
#pragma unroll
    for (int w = 0; w < sl_tile_warps; w++) {
        if (w == warp)
            sums.before = sums.all;
        sums.all = sums.all.then({warp_sums[w], MayRestart && warp_restarts[w]});
    }
    if (lane > 0)
        sums.before = sums.before.then({previous, restarts << (32 - lane) != 0});
    return sums;
}

enum sl_posted : unsigned { SL_POSTED_NOTHING, SL_POSTED_SUM, SL_POSTED_TOTAL };

// Only 8 bytes are sure to arrive together, so each half of a value travels with its kind.
template <typename Sum>
static __device__ void sl_post(sl_tile_post *post, sl_posted kind, Sum value)
{
    uint64_t bits;
    static_assert(sizeof value == sizeof bits);
    memcpy(&bits, &value, sizeof bits);
    const uint64_t tag = uint64_t{kind} << 32;
    asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(post),
                 "l"(tag | uint32_t(bits)), "l"(tag | bits >> 32)
                 : "memory");
}

// What the 32 tiles before some tile have posted; lane 0 holds the nearest.
template <typename Sum> struct sl_window {
    Sum value;     // zero beyond the nearest running total
    bool complete; // there is one

    __device__ sl_window(const sl_tile_post *posts, int64_t end)
    {
        const int lane = threadIdx.x % 32;
        const int64_t tile = end - 1 - lane;
        uint64_t low = 0, high = 0;
        for (;; __nanosleep(sl_poll_pause_ns)) {
            if (tile >= 0)
                asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
                             : "=l"(low), "=l"(high)
                             : "l"(posts + tile)
                             : "memory");
            const auto kind = low >> 32 == high >> 32 ? sl_posted(low >> 32) : SL_POSTED_NOTHING;
            const unsigned totals = __ballot_sync(sl_whole_warp, kind == SL_POSTED_TOTAL);
            const bool needed = (totals ^ (totals - 1)) >> lane & 1;
            if (__all_sync(sl_whole_warp, !needed || kind != SL_POSTED_NOTHING)) {
                const uint64_t bits = needed ? high << 32 | uint32_t(low) : 0;
                memcpy(&value, &bits, sizeof value);
                complete = totals != 0;
                return;
            }
        }
    }

    __device__ Sum sum() const
    {
        Sum all = value;
#pragma unroll
        for (int step = 1; step < 32; step *= 2)
            all += __shfl_xor_sync(sl_whole_warp, all, step);
        return all;
    }

    __device__ Sum added_in_order_to(Sum earlier) const
    {
        Sum all = complete ? Sum{} : earlier;
#pragma unroll
        for (int lane = 31; lane >= 0; lane--)
            all += __shfl_sync(sl_whole_warp, value, lane);
        return all;
    }
};

// The running total of the tiles before `tile`, for a whole warp. Floats are added strictly from
// the earliest tile to the latest, so the bits do not depend on which running total was met.
template <typename Sum> static __device__ Sum sl_look_back(const sl_tile_post *posts, int64_t tile)
{
    Sum total{};
    for (int64_t end = tile;; end -= 32) {
        const sl_window<Sum> window(posts, end);
        if constexpr (Sum(0.5) == 0 /* an integer */) {
            total += window.sum();
            if (window.complete)
                return total;
        } else if (window.complete) {
            total = window.added_in_order_to(total);
            while (end < tile)
                total = sl_window<Sum>(posts, end += 32).added_in_order_to(total);
            return total;
        }
    }
}

// Once a block knows the sum over its tile, all its threads call this.
template <typename Sum>
static __device__ __forceinline__ void sl_post_tile(sl_tile_post *posts, sl_stretch<Sum> all)
{
    if (threadIdx.x == 0 && blockIdx.x > 0)
        sl_post(posts + blockIdx.x, all.restarts ? SL_POSTED_TOTAL : SL_POSTED_SUM, all.sum);
}

// Later they all call this, once, and get the running total before their tile. `initial`, unless
// null, is that of tile 0. It holds a barrier.
template <typename Sum>
static __device__ __forceinline__ Sum sl_await_tiles(sl_tile_post *posts, sl_stretch<Sum> all,
                                                     const Sum *initial = nullptr)
{
    __shared__ Sum shared_before;
    const int64_t tile = blockIdx.x;
    if (threadIdx.x < 32) {
        Sum before{};
        if (tile > 0)
            before = sl_look_back<Sum>(posts, tile);
        else if (initial && threadIdx.x == 0)
            before = *initial;
        if (threadIdx.x == 0) {
            sl_post(posts + tile, SL_POSTED_TOTAL, all.restarts ? all.sum : before + all.sum);
            shared_before = before;
        }
    }
    __syncthreads();
    return shared_before;
}

#endif
