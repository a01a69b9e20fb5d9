#include "core/byte_counts.cuh"
#include "core/loose_load.cuh"
#include "image/equalize.h"
#include "image/picture.h"
#include "slipstream/stage_cuda.cuh"

#include <cub/block/block_scan.cuh>

constexpr int threads = 512;

using level_count = unsigned long long;

// The new level for each old one, in shared memory. The whole block calls this, thread v with the
// count of level v and the rest with 0.
static __device__ const uint8_t *new_levels(int64_t count, int64_t pixels)
{
    using scan = cub::BlockScan<int64_t, threads, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ scan::TempStorage storage;
    __shared__ int64_t darkest;
    __shared__ uint8_t table[EQUALIZE_LEVELS];

    int64_t up_to = 0;
    scan(storage).InclusiveSum(count, up_to);
    if (count > 0 && up_to == count)
        darkest = count;
    __syncthreads(); // every thread has also finished with the table of the call before
    if (threadIdx.x < EQUALIZE_LEVELS)
        table[threadIdx.x] = equalize_level(int(threadIdx.x), up_to, darkest, pixels);
    __syncthreads();
    return table;
}

// The whole block does out[i] = table[in[i]], 16 bytes at a time but for the two ends.
static __device__ void map_span(const uint8_t *__restrict__ in, uint8_t *__restrict__ out,
                                unsigned count, const uint8_t *table)
{
    using vector = sl_vector<uint8_t, 16>;
    const unsigned head = min(count, unsigned(-reinterpret_cast<uintptr_t>(out) % sizeof(vector)));
    const auto vectors = unsigned(sl_loose_vectors<uint8_t>(count - head));
    const unsigned end = threadIdx.x < head ? threadIdx.x : threadIdx.x + vectors * sizeof(vector);
    const uint8_t end_level = end < count ? in[end] : 0;
    for (unsigned v = threadIdx.x; v < vectors; v += threads) {
        vector x = sl_load_loose(in + head + v * sizeof(vector));
#pragma unroll
        for (uint8_t &level : x.at)
            level = table[level];
        reinterpret_cast<vector *>(out + head)[v] = x;
    }
    if (end < count)
        out[end] = table[end_level];
}

static __global__ void __launch_bounds__(threads)
    equalize_small_frames(const uint8_t *in, uint8_t *out, int64_t frames, unsigned pixels)
{
    __shared__ sl_byte_columns columns;
    for (int64_t frame = blockIdx.x; frame < frames; frame += gridDim.x) {
        const int64_t start = frame * pixels;
        const unsigned count = sl_block_count_bytes<threads>(in + start, pixels, columns);
        map_span(in + start, out + start, pixels, new_levels(count, pixels));
    }
}

// One block's part of a large frame.
struct frame_span {
    int64_t frame, start;
    unsigned count;
};

static __device__ frame_span span_of(int64_t tile, int64_t pixels)
{
    const int64_t spans = sl_divide_up(pixels, EQUALIZE_SPAN);
    const int64_t frame = tile / spans;
    const int64_t first = tile % spans * EQUALIZE_SPAN;
    return {frame, frame * pixels + first, unsigned(sl_min(EQUALIZE_SPAN, pixels - first))};
}

static __global__ void __launch_bounds__(threads)
    equalize_count(const uint8_t *in, level_count *counts, int64_t tiles, int64_t pixels)
{
    __shared__ sl_byte_columns columns;
    for (int64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        const frame_span span = span_of(tile, pixels);
        const unsigned count = sl_block_count_bytes<threads>(in + span.start, span.count, columns);
        if (count > 0)
            atomicAdd(&counts[span.frame * EQUALIZE_LEVELS + threadIdx.x], level_count{count});
    }
}

// Each block works out its frame's table again, which costs less than another launch.
static __global__ void __launch_bounds__(threads)
    equalize_apply(const uint8_t *in, uint8_t *out, const level_count *counts, int64_t tiles,
                   int64_t pixels)
{
    for (int64_t tile = blockIdx.x; tile < tiles; tile += gridDim.x) {
        const frame_span span = span_of(tile, pixels);
        const int64_t count =
            threadIdx.x < EQUALIZE_LEVELS ? counts[span.frame * EQUALIZE_LEVELS + threadIdx.x] : 0;
        map_span(in + span.start, out + span.start, span.count, new_levels(count, pixels));
    }
}

// To the kernels, each plane is a frame.
sl_status sl_equalize_cuda(const sl_work *work, sl_error *err)
{
    const auto *in = static_cast<const uint8_t *>(work->in[0].data);
    auto *out = static_cast<uint8_t *>(work->out[0].data);
    const sl_picture_size size = sl_picture_size_of(work->node->in[0]);
    const int64_t pictures = work->steps * size.planes, pixels = size.height * size.width;
    if (pixels <= EQUALIZE_SPAN)
        return sl_launch(work, err, {pictures, threads}, equalize_small_frames, in, out, pictures,
                         unsigned(pixels));

    auto *counts = static_cast<level_count *>(work->scratch);
    const int64_t tiles = pictures * sl_divide_up(pixels, EQUALIZE_SPAN);
    SL_CUDA(
        cudaMemsetAsync(counts, 0, pictures * EQUALIZE_LEVELS * sizeof *counts, sl_stream(work)));
    if (sl_launch(work, err, {tiles, threads}, equalize_count, in, counts, tiles, pixels) != SL_OK)
        return err->status;
    return sl_launch(work, err, {tiles, threads}, equalize_apply, in, out, counts, tiles, pixels);
}
