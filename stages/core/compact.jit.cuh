// One pass over the flat batch. A block holds its tile in shared memory, lists the positions that
// pass, learns from the tiles before it where its records go, and then gives each thread a record.
// Elements are only tested as bits and copied, so unsigned types stand for all of their size.
#ifndef SL_STAGES_COMPACT_JIT_CUH
#define SL_STAGES_COMPACT_JIT_CUH

#include "core/compact.jit.h"
#include "core/tile_scan.jit.cuh"
#include "core/unpack.jit.cuh"
#include "slipstream/rows.jit.h"

namespace compacting
{

template <typename T> constexpr int vectors = COMPACT_VECTORS(sizeof(T));
template <typename T> constexpr int items = vectors<T> * 16 / sizeof(T);
template <typename T> constexpr int tile_elements = COMPACT_TILE(sizeof(T));

constexpr int longest_record = 16;

// A tile's share of the list.
struct found {
    const uint16_t *positions; // in the tile
    int count;
    int64_t first_record;
    int64_t first_frame;  // for scalars
    uint32_t first_index; // of the tile's first element in its frame
};

// Bit k says that element k passes.
template <typename T> __device__ unsigned test_items(const compact_test &test, const T *mine)
{
    unsigned passing = 0;
    int k = 0;
#pragma unroll
    for (int v = 0; v < vectors<T>; v++) {
        sl_unpack<T>(reinterpret_cast<const uint4 *>(mine)[v], [&](T bits) {
            if (sizeof(T) == 8 ? compact_passes_64(&test, bits) : compact_passes_32(&test, bits))
                passing |= 1U << k;
            k++;
        });
    }
    return passing;
}

// The same. Told as constants that an integer needs no flip and no mask, the test halves in length.
template <typename T> __device__ unsigned passing_items(const compact_test &test, const T *mine)
{
    constexpr T all = T(~T{});
    if (test.flip == 0 && test.keep == all)
        return test_items({0, test.first, all, test.count}, mine);
    return test_items(test, mine);
}

inline __device__ unsigned lowest_bits(int count)
{
    return __funnelshift_lc(~0U, 0, count);
}

// Writes the offsets of the frames that start among this thread's `count` elements. The first of
// them lies `index` elements after the start of `frame`.
inline __device__ void write_offsets(const compact_job &j, int64_t frame, uint32_t index, int count,
                                     unsigned passing, int64_t records)
{
    const uint32_t each = j.layout.elements, within = index % each;
    frame += index / each + (within > 0);
    for (uint32_t k = within > 0 ? each - within : 0; k < uint32_t(count); k += each)
        j.offsets[frame++] = records + __popc(passing & lowest_bits(k));
}

// Records are packed, so they are aligned only as their value is, and to 4 bytes at best.
template <typename Value> __device__ auto unit_of(Value value)
{
    if constexpr (sizeof value < 4)
        return value;
    else
        return uint32_t(value);
}

template <typename Value>
__device__ __forceinline__ void put_record(char *to, compact_place place, uint64_t bits,
                                           Value value)
{
    using Unit = decltype(unit_of(value));
    constexpr int per_word = 4 / sizeof(Unit);
    auto *units = reinterpret_cast<Unit *>(to);
#pragma unroll
    for (int k = 0; k < 2 * per_word; k++) {
        if (k < per_word || place != COMPACT_INDEX)
            *units++ = Unit(bits >> (k * 8 * sizeof(Unit)));
    }
    units[0] = Unit(value);
    if constexpr (sizeof(Value) == 8)
        units[1] = Unit(value >> 32);
}

// A warp takes 32 records that start on a multiple of 32, and so fill whole sectors. It packs them
// in `staging` and stores 16 bytes a thread. Those it shares with another tile go out one by one.
template <typename Value>
__device__ void write_records(const compact_job &j, const found &f, const Value *values,
                              uint4 *staging)
{
    const compact_layout &l = j.layout;
    const int lane = threadIdx.x % 32, skew = int(f.first_record % 32);
    const int count = int(sl_min(f.count, sl_max(j.room - f.first_record, 0)));
    char *const out = static_cast<char *>(j.records) + f.first_record * l.record_bytes;
    const int size = l.record_bytes;
    for (int first = int(threadIdx.x) - lane - skew; first < count; first += SL_TILE_THREADS) {
        const int record = first + lane;
        if (record < 0 || record >= count)
            continue;
        const int position = f.positions[record];
        const Value value = values[position];
        const uint64_t bits = compact_place_bits(&l, f.first_frame + position,
                                                 (f.first_index + position) % l.elements);
        if (first < 0 || first + 32 > count) {
            put_record(out + record * size, l.place, bits, value);
            continue;
        }
        put_record(reinterpret_cast<char *>(staging) + lane * size, l.place, bits, value);
        __syncwarp();
        if (lane < 2 * size)
            reinterpret_cast<uint4 *>(out + first * size)[lane] = staging[lane];
        __syncwarp();
    }
}

// The block's tile is `size` elements of the batch from `start`, or as many as are left.
template <typename Tested, typename Value>
__device__ __forceinline__ void list_tile(const compact_job &j, const Tested *tile,
                                          const Value *values, int64_t start, int size)
{
    static_assert(items<Tested> <= 32 && tile_elements<Tested> >= SL_SMALLEST_TILE);
    __shared__ uint16_t positions[tile_elements<Tested>];
    __shared__ uint4 staging[sl_tile_warps][32 * longest_record / sizeof(uint4)];
    const int first = threadIdx.x * items<Tested>;
    const int count = max(min(int(sl_min(j.elements - start, size)) - first, items<Tested>), 0);
    const unsigned passing = passing_items(j.layout.test, tile + first) & lowest_bits(count);
    const sl_block_sums<int> sums = sl_scan_block<int>({__popc(passing), false});
    const sl_stretch<int64_t> all{sums.all.sum, false};
    sl_post_tile(j.posts, all);
    uint16_t *next = positions + sums.before.sum;
    for (unsigned rest = passing; rest != 0; rest &= rest - 1)
        *next++ = uint16_t(first + __ffs(rest) - 1);
    const int64_t before = sl_await_tiles(j.posts, all);

    found f{positions, sums.all.sum, before, j.first_frame + start, 0};
    if (j.layout.place != COMPACT_FRAME) {
        const int64_t frame = start / j.layout.elements;
        f.first_index = uint32_t(start - frame * j.layout.elements);
        if (f.first_index == 0 || f.first_index + size > j.layout.elements)
            write_offsets(j, frame, f.first_index + first, count, passing,
                          before + sums.before.sum);
    }
    if (blockIdx.x == gridDim.x - 1 && threadIdx.x == 0) {
        j.outcome->records = before + f.count;
        if (j.layout.place != COMPACT_FRAME)
            j.offsets[j.elements / j.layout.elements] = before + f.count;
    }
    write_records(j, f, values, staging[threadIdx.x / 32]);
}

// At the end of a fused run, the tile is made in place.
template <typename Bits> struct closer {
    using job = compact_job;

    template <typename Rows> static __device__ void run(const sl_arrays &a, const job &j)
    {
        constexpr int most_rows = tile_elements<Bits> / Rows::span, size = most_rows * Rows::span;
        __shared__ alignas(16) Bits tile[tile_elements<Bits>];
        const int64_t first = int64_t(blockIdx.x) * most_rows;
        const int count = int(sl_min(most_rows, j.elements / Rows::span - first));
        Rows rows;
#pragma unroll Rows::in_flight
        for (int row = threadIdx.x / Rows::team; row < count; row += Rows::threads / Rows::team) {
            rows.make(a, first + row, [&](int, int column, auto x) {
                tile[row * Rows::span + column] = reinterpret_cast<const Bits &>(x);
            });
        }
        __syncthreads();
        list_tile(j, tile, tile, first * Rows::span, size);
    }
};

} // namespace compacting

#endif
