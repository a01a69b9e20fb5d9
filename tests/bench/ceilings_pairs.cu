// All close pairs within each chunk of 256 words, by hand: count them, scan, and compute them
// again.
#include "ceilings.cuh"

#include <cub/device/device_scan.cuh>

constexpr int chunk = 256, chunks = 1 << 18;
constexpr unsigned near = 1 << 24;

template <typename Emit> static __device__ void find_pairs(const uint32_t *in, Emit emit)
{
    __shared__ uint32_t words[chunk];
    const uint32_t mine = words[threadIdx.x] = in[blockIdx.x * chunk + threadIdx.x];
    __syncthreads();
#pragma unroll 8
    for (int j = 0; j < chunk; j++) {
        if (words[j] - mine - 1 < near)
            emit(threadIdx.x << 16 | j);
    }
}

static __global__ void count_pairs(const uint32_t *in, uint32_t *counts)
{
    uint32_t count = 0;
    find_pairs(in, [&](uint32_t) { count++; });
    counts[blockIdx.x * chunk + threadIdx.x] = count;
}

static __global__ void write_pairs(const uint32_t *in, const uint32_t *starts, uint32_t *out)
{
    uint32_t next = starts[blockIdx.x * chunk + threadIdx.x];
    find_pairs(in, [&](uint32_t pair) { out[next++] = pair; });
}

double two_passes_rate()
{
    constexpr int words = chunk * chunks;
    const auto in = random_words();
    const auto counts = device_array<uint32_t>(words), starts = device_array<uint32_t>(words);
    const auto out = device_array<uint32_t>(2 * size_t{words});
    size_t bytes = 64 * MiB;
    const auto scratch = device_array<uint8_t>(bytes);
    return chunks / median_seconds(7, [&] {
               count_pairs<<<chunks, chunk>>>(in.get(), counts.get());
               check(cub::DeviceScan::ExclusiveSum(scratch.get(), bytes, counts.get(), starts.get(),
                                                   words));
               write_pairs<<<chunks, chunk>>>(in.get(), starts.get(), out.get());
           });
}
