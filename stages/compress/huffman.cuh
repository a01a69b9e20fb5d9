// The code that huffman.h describes, found by one block with a thread for each symbol.
#ifndef SL_STAGES_HUFFMAN_CUH
#define SL_STAGES_HUFFMAN_CUH

#include "compress/member.h"

constexpr int huffman_threads = (GZIP_SYMBOLS + 31) / 32 * 32;

// How many of the first `count` weights, which rise, lie below `limit`.
template <typename F> static __device__ int huffman_count_below(int count, uint32_t limit, F weight)
{
    int below = 0;
#pragma unroll
    for (int step = 256; step > 0; step /= 2) {
        if (below + step <= count && weight(below + step - 1) < limit)
            below += step;
    }
    return below;
}

// Thread i gets the length of leaf i. An item's place in a merge is its place among its own kind
// plus the items of the other kind that go before it, so all find theirs at once.
static __device__ uint32_t huffman_leaf_length(const uint32_t *weights, int leaves)
{
    __shared__ uint32_t levels[2][2 * GZIP_SYMBOLS];
    const int i = threadIdx.x;
    int places[GZIP_LONGEST_CODE];
    int packages = 0;
#pragma unroll
    for (int level = 0; level < GZIP_LONGEST_CODE; level++) {
        const uint32_t *before = levels[(level + 1) % 2];
        const auto package = [=](int k) { return before[2 * k] + before[2 * k + 1]; };
        const auto leaf = [=](int k) { return weights[k]; };
        places[level] = INT32_MAX;
        if (i < leaves) {
            places[level] = i + huffman_count_below(packages, leaf(i), package);
            levels[level % 2][places[level]] = leaf(i);
        }
        if (i < packages)
            levels[level % 2][i + huffman_count_below(leaves, package(i) + 1, leaf)] = package(i);
        packages = (leaves + packages) / 2;
        __syncthreads();
    }

    uint32_t length = 0;
    int taken = 2 * (leaves - 1);
#pragma unroll
    for (int level = GZIP_LONGEST_CODE - 1; level >= 0; level--) {
        length += places[level] < taken;
        taken = 2 * (taken - __syncthreads_count(places[level] < taken));
    }
    return length;
}

// All `huffman_threads` threads of a block call this, once. Thread s gives the count of symbol s,
// or 0, and gets its code.
static __device__ gzip_code huffman_block_code(uint32_t count)
{
    __shared__ uint32_t counts[huffman_threads], weights[huffman_threads];
    __shared__ uint32_t leaf_lengths[huffman_threads], lengths[huffman_threads];
    const int symbol = threadIdx.x;
    counts[symbol] = count > 0 ? count : UINT32_MAX; // those that do not occur go last
    const int leaves = __syncthreads_count(count > 0);

    int leaf = 0;
    if (count > 0) {
        for (int other = 0; other < GZIP_SYMBOLS; other++)
            leaf += counts[other] < count + (other < symbol);
        weights[leaf] = count;
    }
    __syncthreads();
    leaf_lengths[threadIdx.x] = huffman_leaf_length(weights, leaves);
    __syncthreads();
    const uint32_t length = count > 0 ? leaf_lengths[leaf] : 0;
    lengths[symbol] = length > 0 ? length : UINT32_MAX;
    __syncthreads();
    if (length == 0)
        return 0;

    // Codes are numbered by length, and then by symbol.
    uint32_t number = 0;
    for (int other = 0; other < GZIP_SYMBOLS; other++) {
        if (lengths[other] < length + (other < symbol))
            number += 1U << (length - lengths[other]);
    }
    return gzip_code_of(number, length);
}

#endif
