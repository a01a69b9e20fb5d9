// Wide loads from any address. Frames of an odd size start anywhere.
#ifndef SL_STAGES_LOOSE_LOAD_CUH
#define SL_STAGES_LOOSE_LOAD_CUH

#include "slipstream/stage_cuda.cuh"

// How many vectors of 16 bytes sl_load_loose may take from `count` elements. It reads up to 15
// bytes beyond its own, so the last whole one is left to the caller.
template <typename T> static __host__ __device__ int64_t sl_loose_vectors(int64_t count)
{
    return sl_max(count / int64_t(16 / sizeof(T)) - 1, 0);
}

// The 16 bytes at `address`, cut from the two aligned vectors that hold them.
template <typename T>
static __device__ __forceinline__ sl_vector<T, 16 / sizeof(T)> sl_load_loose(const T *address)
{
    const unsigned skip = reinterpret_cast<uintptr_t>(address) % 16;
    const auto *aligned =
        reinterpret_cast<const uint4 *>(reinterpret_cast<const char *>(address) - skip);
    const uint4 low = __ldg(aligned), high = skip > 0 ? __ldg(aligned + 1) : uint4{};
    unsigned words[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
    for (int k = 0; k < 6; k++)
        words[k] = skip & 8 ? words[k + 2] : words[k];
#pragma unroll
    for (int k = 0; k < 5; k++)
        words[k] = skip & 4 ? words[k + 1] : words[k];
#pragma unroll
    for (int k = 0; k < 4; k++)
        words[k] = __funnelshift_r(words[k], words[k + 1], 8 * skip);
    sl_vector<T, 16 / sizeof(T)> vector;
    memcpy(&vector, words, sizeof vector);
    return vector;
}

#endif
