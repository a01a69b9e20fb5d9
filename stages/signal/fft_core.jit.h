/*
 * The FFT of a fused run, in registers and shared memory.
 *
 * Thread t of a team holds points t, t + team, t + 2 team, ... of a row, before and after. Each
 * pass of Stockham's algorithm does small transforms within a thread, and between two passes the
 * team exchanges its points. A pass's own twiddle factors are folded into those of its radix-2
 * butterflies, which then cost six multiply-adds each, and a thread keeps them from row to row.
 */
#ifndef SL_FFT_CORE_JIT_H
#define SL_FFT_CORE_JIT_H

#include "slipstream/element.jit.h"

enum { FFT_CORE_LEAST = 64, FFT_CORE_MOST = 4096 };

/* Points for each thread: up to 1024 points take two passes within a warp, and more take three. */
#define FFT_CORE_EACH(points) ((points) == 64 ? 8 : (points) == 512 || (points) == 1024 ? 32 : 16)

/* Points in shared memory for a team. The padding keeps a warp's accesses in different banks. */
#define FFT_CORE_SHARED(points)                                                                    \
    ((points) + (points) / FFT_CORE_EACH(points) * 2 + ((points) <= 128 ? 8 : 0))

#ifdef __CUDACC__

enum fft_core_kind { FFT_CORE_FORWARD, FFT_CORE_INVERSE, FFT_CORE_REAL };

template <int N, fft_core_kind Kind, bool ShiftedIn, bool ShiftedOut> struct fft_core {
    static constexpr int each = FFT_CORE_EACH(N), team = N / each;
    static constexpr int takes = N, makes = Kind == FFT_CORE_REAL ? N / 2 + 1 : N;
    static constexpr int shared_bytes = FFT_CORE_SHARED(N) * sizeof(float2);

    const int lane;
    float2 *const exchange;
    float2 twiddles[2][each / 2]; /* of the second pass and the third */

    /* In a pass, `done` is the length of the transforms that the earlier passes have made. */
    static constexpr int radix(int done)
    {
        return N / done < each ? N / done : each;
    }

    static constexpr int padded(int point)
    {
        return point + point / each * 2;
    }

    static __device__ __forceinline__ int reversed(int index, int count)
    {
        return __brev(index) >> (__clz(count) + 1);
    }

    __device__ __forceinline__ fft_core(int its_lane, void *shared)
        : lane(its_lane), exchange(static_cast<float2 *>(shared))
    {
        find_twiddles<each>(twiddles[0]);
        if constexpr (each * each < N)
            find_twiddles<each * each>(twiddles[1]);
    }

    /* Butterfly k of those that span `half` points has its factor at half / 2 + k. The later half
     * of them are the earlier ones times -i. */
    template <int Done> __device__ __forceinline__ void find_twiddles(float2 *w) const
    {
        constexpr int r = radix(Done);
#pragma unroll
        for (int n = 0; n < each / 2; n++) {
            const int b = n / (r / 2), at = n % (r / 2);
            const int half = at == 0 ? 1 : 2 << (31 - __clz(at)), k = at - half / 2;
            const int turns = (lane + team * b) % Done + k * Done;
            sincospif(float(-turns) * (1.0F / float(Done * half)), &w[n].y, &w[n].x);
        }
    }

    static __device__ __forceinline__ void butterfly(float2 &a, float2 &b)
    {
        const float2 sum = {a.x + b.x, a.y + b.y};
        b = {a.x - b.x, a.y - b.y};
        a = sum;
    }

    static __device__ __forceinline__ void butterfly(float2 &a, float2 &b, float2 w)
    {
        const float2 sum = {fmaf(w.x, b.x, fmaf(-w.y, b.y, a.x)),
                            fmaf(w.x, b.y, fmaf(w.y, b.x, a.y))};
        b = {fmaf(2, a.x, -sum.x), fmaf(2, a.y, -sum.y)};
        a = sum;
    }

    /* exp(-2 pi i k / 32), in the first quadrant. */
    static __device__ __forceinline__ float2 root(int k)
    {
        const float cosine[] = {1,
                                0.980785280F,
                                0.923879533F,
                                0.831469612F,
                                0.707106781F,
                                0.555570233F,
                                0.382683432F,
                                0.195090322F,
                                0};
        return {cosine[k], -cosine[8 - k]};
    }

    /* One of a thread's small transforms, of points in bit-reversed order. */
    template <int Done, int R, int Half = 1>
    static __device__ __forceinline__ void transform_small(float2 (&u)[R], const float2 *w)
    {
#pragma unroll
        for (int n = 0; n < R / 2; n++) {
            const int k = n % Half, quarter = Half > 1 ? k % (Half / 2) : 0;
            float2 &a = u[2 * n - k], &b = u[2 * n - k + Half];
            if (k != quarter)
                b = {b.y, -b.x};
            if (Done > 1)
                butterfly(a, b, w[Half / 2 + quarter]);
            else if (quarter > 0)
                butterfly(a, b, root(quarter * 16 / Half));
            else
                butterfly(a, b);
        }
        if constexpr (2 * Half < R)
            transform_small<Done, R, 2 * Half>(u, w);
    }

    __device__ __forceinline__ void meet() const
    {
        if constexpr (team <= 32)
            __syncwarp(~0U >> (32 - team) << (threadIdx.x % 32 - lane));
        else
            asm volatile("bar.sync %0, %1;" ::"r"(1 + threadIdx.x / team), "n"(team) : "memory");
    }

    /* Only a pass of one small transform a thread is followed by another. */
    template <int Done> __device__ __forceinline__ void pass_on(float2 (&v)[each]) const
    {
        float2 *const to = exchange + padded(lane / Done * Done * each + lane % Done);
        meet();
#pragma unroll
        for (int e = 0; e < each; e++) {
            if (Done > 1)
                to[padded(e * Done)] = v[e];
            else if (e % 2 == 0)
                *reinterpret_cast<float4 *>(to + e) = {v[e].x, v[e].y, v[e + 1].x, v[e + 1].y};
        }
        meet();
#pragma unroll
        for (int e = 0; e < each; e++)
            v[e] = (exchange + padded(lane))[padded(team * e)];
    }

    template <int Done> __device__ __forceinline__ void passes(float2 (&v)[each]) const
    {
        constexpr int r = radix(Done), transforms = each / r;
#pragma unroll
        for (int b = 0; b < transforms; b++) {
            float2 u[r];
#pragma unroll
            for (int k = 0; k < r; k++)
                u[k] = v[b + reversed(k, r) * transforms];
            transform_small<Done>(u, twiddles[Done > each] + b * r / 2);
#pragma unroll
            for (int k = 0; k < r; k++)
                v[b + k * transforms] = u[k];
        }
        if constexpr (Done * r < N) {
            pass_on<Done>(v);
            passes<Done * r>(v);
        }
    }

    /* An inverse is a forward transform with the two parts swapped, before and after. */
    static __device__ __forceinline__ float2 point(sl_cf32 x)
    {
        return Kind == FFT_CORE_INVERSE ? float2{x.im * (1.0F / N), x.re * (1.0F / N)}
                                        : float2{x.re, x.im};
    }

    static __device__ __forceinline__ float2 point(float x)
    {
        return point(sl_cf32{x, 0});
    }

    template <typename In>
    __device__ __forceinline__ void transform(const In (&in)[each], sl_cf32 (&out)[each]) const
    {
        float2 v[each];
#pragma unroll
        for (int e = 0; e < each; e++)
            v[e] = point(in[e]);
        passes<1>(v);
#pragma unroll
        for (int e = 0; e < each; e++)
            out[e] = Kind == FFT_CORE_INVERSE ? sl_cf32{v[e].y, v[e].x} : sl_cf32{v[e].x, v[e].y};
    }

    __device__ __forceinline__ int source(int e) const
    {
        return lane + team * (ShiftedIn ? e ^ each / 2 : e);
    }

    template <typename F> __device__ __forceinline__ void columns(F f) const
    {
#pragma unroll
        for (int e = 0; e < each; e++) {
            if (Kind != FFT_CORE_REAL || e < each / 2 || (e == each / 2 && lane == 0))
                f(e, lane + team * (ShiftedOut ? e ^ each / 2 : e));
        }
    }
};

#endif
#endif
