// What kernels do with a sample, real or complex.
#ifndef SL_SAMPLES_CUH
#define SL_SAMPLES_CUH

#include "slipstream/stage_cuda.cuh"

static __device__ __forceinline__ float weigh(float weight, float x, float sum)
{
    return fmaf(weight, x, sum);
}

static __device__ __forceinline__ sl_cf32 weigh(float weight, sl_cf32 x, sl_cf32 sum)
{
    return {fmaf(weight, x.re, sum.re), fmaf(weight, x.im, sum.im)};
}

static __device__ __forceinline__ sl_cf32 as_complex(sl_cf32 x)
{
    return x;
}

template <typename Real> static __device__ __forceinline__ sl_cf32 as_complex(Real x)
{
    return {float(x), 0};
}

// The block calls keep(i, sample) for each i below `wanted`. Zeros follow the `held` of `from`.
template <int InFlight, typename T, typename F>
static __device__ __forceinline__ void stage_samples(const T *__restrict__ from, int64_t held,
                                                     int wanted, F keep)
{
    const int there = int(sl_min(held, wanted)), threads = blockDim.x;
    for (int first = threadIdx.x; first < wanted; first += InFlight * threads) {
        T samples[InFlight];
#pragma unroll
        for (int k = 0; k < InFlight; k++)
            samples[k] = first + k * threads < there ? from[first + k * threads] : T{};
#pragma unroll
        for (int k = 0; k < InFlight; k++) {
            if (first + k * threads < wanted)
                keep(first + k * threads, samples[k]);
        }
    }
}

#endif
