// One block reads a span of elements at the speed of memory, wherever the span starts.
#ifndef SL_STAGES_BLOCK_SPAN_CUH
#define SL_STAGES_BLOCK_SPAN_CUH

#include "core/unpack.jit.cuh"
#include "slipstream/stage_cuda.cuh"

// All `Threads` threads of a block call this. Between them they call `visit` once for each element.
template <int Threads, typename T, typename F>
static __device__ __forceinline__ void sl_visit_span(const T *span, unsigned count, F visit)
{
    constexpr unsigned wide = 16 / sizeof(T);
    constexpr int loads = sl_vectors_per_thread;
    const unsigned head = min(count, unsigned(-reinterpret_cast<uintptr_t>(span) % 16 / sizeof(T)));
    const unsigned vectors = (count - head) / wide;
    const unsigned loose = threadIdx.x < head ? threadIdx.x : threadIdx.x + vectors * wide;
    if (loose < count)
        visit(span[loose]);

    const uint4 *next = reinterpret_cast<const uint4 *>(span + head) + threadIdx.x;
    int left = int(vectors) - int(threadIdx.x);
    for (; left > (loads - 1) * Threads; left -= loads * Threads, next += loads * Threads) {
        uint4 loaded[loads];
#pragma unroll
        for (int k = 0; k < loads; k++)
            loaded[k] = __ldg(next + k * Threads);
#pragma unroll
        for (int k = 0; k < loads; k++)
            sl_unpack<T>(loaded[k], visit);
    }
#pragma unroll 1
    for (; left > 0; left -= Threads, next += Threads)
        sl_unpack<T>(__ldg(next), visit);
}

#endif
