// What gzip's kernels share: a batch as chunks and tiles, and loads at any alignment.
#ifndef SL_STAGES_GZIP_CUH
#define SL_STAGES_GZIP_CUH

#include "compress/gzip.h"
#include "slipstream/stage_cuda.cuh"

// Some bytes of input.
struct gzip_span {
    const uint8_t *data;
    int bytes;

    __device__ int tiles() const // an empty chunk has one too
    {
        return max(1, (bytes + GZIP_TILE_BYTES - 1) / GZIP_TILE_BYTES);
    }

    __device__ gzip_span tile(int t) const
    {
        return {data + t * GZIP_TILE_BYTES, min(bytes - t * GZIP_TILE_BYTES, GZIP_TILE_BYTES)};
    }

    __device__ bool holds(int at, int count) const
    {
        return at >= 0 && at + count <= bytes;
    }

    // The 16 bytes from `at`, whose address is aligned, with zeros for those outside the span.
    __device__ uint4 load(int at) const
    {
        if (holds(at, 16))
            return __ldg(reinterpret_cast<const uint4 *>(data + at));
        uint4 v{};
#pragma unroll 1
        for (int k = min(at + 16, bytes) - 1; k >= at && at > -16; k--) {
            v = {v.x << 8 | (k >= 0 ? data[k] : 0), __funnelshift_l(v.x, v.y, 8),
                 __funnelshift_l(v.y, v.z, 8), __funnelshift_l(v.z, v.w, 8)};
        }
        return v;
    }
};

struct gzip_batch {
    gzip_input in;
    sl_frames out;
    int64_t count; // of chunks
    int tiles_each;
    gzip_chunk *chunks;
    gzip_tile *tiles;

    explicit gzip_batch(const sl_work *work)
        : in(gzip_input_of(work)), out(work->out[0]), count(work->steps),
          tiles_each(int(sl_divide_up(in.chunk_bytes, GZIP_TILE_BYTES))),
          chunks(static_cast<gzip_chunk *>(work->scratch)),
          tiles(reinterpret_cast<gzip_tile *>(chunks + count))
    {
    }

    __device__ gzip_span chunk(int64_t number) const
    {
        const int64_t start = gzip_start(&in, number);
        return {in.data + start, int(gzip_start(&in, number + 1) - start)};
    }
};

#endif
