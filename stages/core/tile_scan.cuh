// Loads and launches the tiles of a scan over a whole grid.
#ifndef SL_STAGES_TILE_SCAN_CUH
#define SL_STAGES_TILE_SCAN_CUH

#include "core/tile_scan.jit.cuh"
#include "core/tiles.h"
#include "slipstream/stage_cuda.cuh"

#include <cuda_pipeline.h>
#include <type_traits>

// A block asks L2 for the tile this far ahead, so memory stays busy while blocks wait for each
// other.
constexpr int64_t sl_prefetch_bytes = 4 << 20;

// Copies the `Elements` from `in + start` to shared memory, with zeros for those from `count` on.
template <int Elements, typename T>
static __device__ __forceinline__ void sl_load_tile(T *tile, const T *in, int64_t start,
                                                    int64_t count)
{
    constexpr int wide = 16 / sizeof(T);
    static_assert(Elements % wide == 0);
    const T *from = in + start;
    const int64_t left = count - start;
    if (left >= Elements && reinterpret_cast<uintptr_t>(from) % 16 == 0) {
#pragma unroll
        for (int round = 0; round < Elements; round += SL_TILE_THREADS * wide) {
            const int i = round + int(threadIdx.x) * wide;
            if (round + SL_TILE_THREADS * wide <= Elements || i < Elements)
                __pipeline_memcpy_async(tile + i, from + i, 16);
        }
        __pipeline_commit();
#if __CUDA_ARCH__ >= 900
        constexpr int64_t ahead = sl_prefetch_bytes / sizeof(T);
        if (ahead > 0 && threadIdx.x == 0 && left >= ahead + Elements)
            asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(from + ahead),
                         "n"(int(Elements * sizeof(T))));
#endif
        __pipeline_wait_prior(0);
    } else {
#pragma unroll 7
        for (int i = threadIdx.x; i < Elements; i += SL_TILE_THREADS)
            tile[i] = i < left ? __ldg(from + i) : T{};
    }
    __syncthreads();
}

// The posts lie at the start of the scratch.
static inline sl_status sl_clear_posts(const sl_work *work, sl_error *err, int64_t tiles)
{
    if (tiles > 1)
        SL_CUDA(cudaMemsetAsync(work->scratch, 0, tiles * sizeof(sl_tile_post), sl_stream(work)));
    return SL_OK;
}

// Launches one block a tile. The kernel's first parameter gets the posts, cleared.
template <typename... Parameters, typename... Arguments>
static sl_status sl_launch_tiles(const sl_work *work, sl_error *err, int64_t tiles,
                                 void (*kernel)(sl_tile_post *, Parameters...),
                                 Arguments... arguments)
{
    auto *posts = static_cast<sl_tile_post *>(work->scratch);
    if (sl_clear_posts(work, err, tiles) != SL_OK)
        return err->status;
    return sl_launch(work, err, {tiles, SL_TILE_THREADS}, kernel, posts, arguments...);
}

#endif
