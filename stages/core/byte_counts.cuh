// How often each value occurs in a span of bytes, counted by one block.
#ifndef SL_STAGES_BYTE_COUNTS_CUH
#define SL_STAGES_BYTE_COUNTS_CUH

#include "core/block_span.cuh"

// Lies in shared memory. Each lane counts in a column, and so in a bank, of its own: no data,
// however skewed, makes two lanes of a warp meet.
struct alignas(16) sl_byte_columns {
    unsigned at[256][32];
};

// All `Threads` threads of a block call this. It ends with a barrier.
template <int Threads>
static __device__ __forceinline__ void sl_clear_byte_columns(sl_byte_columns &columns)
{
    static_assert(Threads >= 256 && Threads % 32 == 0);
    for (unsigned i = threadIdx.x; i < sizeof columns / sizeof(uint4); i += Threads)
        reinterpret_cast<uint4 *>(&columns)[i] = uint4{};
    __syncthreads();
}

static __device__ __forceinline__ void sl_count_byte(sl_byte_columns &columns, uint8_t x)
{
    // As an offset in bytes, the address of a counter takes two instructions rather than three.
    const unsigned column = threadIdx.x % 32 * sizeof(unsigned);
    const unsigned offset = x * unsigned(sizeof columns.at[0]) | column;
    atomicAdd(reinterpret_cast<unsigned *>(reinterpret_cast<char *>(&columns) + offset), 1U);
}

// All threads call this; it starts with a barrier. Thread v below 256 gets the number of bytes
// equal to v, and the others 0.
static __device__ __forceinline__ unsigned sl_sum_byte_columns(const sl_byte_columns &columns)
{
    __syncthreads();
    unsigned total = 0;
    if (threadIdx.x < 256) {
        const auto *row = reinterpret_cast<const uint4 *>(columns.at[threadIdx.x]);
#pragma unroll 4
        for (unsigned k = 0; k < 8; k++) {
            const uint4 four = row[(k + threadIdx.x) % 8]; // neighbours start in different banks
            total += four.x + four.y + four.z + four.w;
        }
    }
    return total;
}

// All three in turn. 512 threads, four blocks to a multiprocessor, keep up with memory. `bytes` may
// have any alignment. It starts with a barrier, so calls may follow one another.
template <int Threads>
static __device__ __forceinline__ unsigned
sl_block_count_bytes(const uint8_t *bytes, unsigned count, sl_byte_columns &columns)
{
    __syncthreads();
    sl_clear_byte_columns<Threads>(columns);
    sl_visit_span<Threads>(bytes, count, [&](uint8_t x) { sl_count_byte(columns, x); });
    return sl_sum_byte_columns(columns);
}

#endif
