// How often each value occurs in a span of bytes, counted by one block.
#ifndef SL_STAGES_BYTE_COUNTS_CUH
#define SL_STAGES_BYTE_COUNTS_CUH

#include "core/block_span.cuh"

// Lies in shared memory. Each lane counts in a column, and so in a bank, of its own: no data,
// however skewed, makes two lanes of a warp meet.
struct alignas(16) sl_byte_columns {
    unsigned at[256][32];
};

// All `Threads` threads of a block call this; 512 of them, four blocks to a multiprocessor, keep up
// with memory. Thread v below 256 gets the number of bytes equal to v, and the others 0. `bytes`
// may have any alignment. It starts with a barrier, so calls may follow one another.
template <int Threads>
static __device__ __forceinline__ unsigned
sl_block_count_bytes(const uint8_t *bytes, unsigned count, sl_byte_columns &columns)
{
    static_assert(Threads >= 256 && Threads % 32 == 0);
    __syncthreads();
    for (unsigned i = threadIdx.x; i < sizeof columns / sizeof(uint4); i += Threads)
        reinterpret_cast<uint4 *>(&columns)[i] = uint4{};
    __syncthreads();

    // As an offset in bytes, the address of a counter takes two instructions rather than three.
    const unsigned column = threadIdx.x % 32 * sizeof(unsigned);
    sl_visit_span<Threads>(bytes, count, [&](uint8_t x) {
        const unsigned offset = x * unsigned(sizeof columns.at[0]) | column;
        atomicAdd(reinterpret_cast<unsigned *>(reinterpret_cast<char *>(&columns) + offset), 1U);
    });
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

#endif
