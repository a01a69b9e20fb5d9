/* How a fused run with no closer ends: it stores its elements. */
#ifndef SL_FUSE_STORE_JIT_H
#define SL_FUSE_STORE_JIT_H

#include "slipstream/rows.jit.h"

typedef struct {
    void *out;
    int64_t rows;
    bool aligned; /* all inputs are, to 16 bytes */
} sl_store_job;

enum {
    SL_STORE_THREADS = 256,
    SL_STORE_ROUNDS = 4, /* vectors for each thread, or with a core, rows for each team */
};

#ifdef __CUDACC__

struct sl_store_rows {
    using job = sl_store_job;

    template <typename Rows> static __device__ void run(const sl_arrays &a, const job &j)
    {
        constexpr int teams = Rows::threads / Rows::team;
        const int64_t first = int64_t(blockIdx.x) * teams * SL_STORE_ROUNDS;
        const int64_t end = sl_min(j.rows, first + teams * SL_STORE_ROUNDS);
        Rows rows;
#pragma unroll Rows::in_flight
        for (int64_t row = first + threadIdx.x / Rows::team; row < end; row += teams) {
            auto *out = static_cast<typename Rows::value *>(j.out) + row * Rows::span;
            rows.make(a, row, [&](int, int column, auto x) { out[column] = x; });
        }
    }
};

/* A thread takes `Wide` neighbours at a time, whose loads the compiler joins into one. */
template <int Wide> struct sl_store_elements {
    using job = sl_store_job;
    static constexpr int tile = SL_STORE_THREADS * SL_STORE_ROUNDS * Wide;

    template <typename Glue>
    static __device__ __forceinline__ void whole_tile(sl_arrays a, typename Glue::value *out)
    {
        struct alignas(sizeof *out * Wide) vector {
            typename Glue::value at[Wide];
        };
#pragma unroll
        for (const void *&in : a.in)
            in = Wide > 1 ? __builtin_assume_aligned(in, 16) : in;
        const auto at = [](int round, int k) {
            const int64_t v = (blockIdx.x * int64_t(SL_STORE_ROUNDS) + round) * SL_STORE_THREADS;
            return sl_at_element((v + threadIdx.x) * Wide + k, Glue::makes);
        };
        typename Glue::loaded loaded[SL_STORE_ROUNDS][Wide];
#pragma unroll
        for (int n = 0; n < SL_STORE_ROUNDS * Wide; n++)
            loaded[n / Wide][n % Wide] = Glue::load(a, at(n / Wide, n % Wide));
#pragma unroll
        for (int round = 0; round < SL_STORE_ROUNDS; round++) {
            vector y;
#pragma unroll
            for (int k = 0; k < Wide; k++)
                y.at[k] = Glue::before(loaded[round][k], at(round, k));
            *reinterpret_cast<vector *>(out + at(round, 0).n) = y;
        }
    }

    template <typename Rows> static __device__ void run(const sl_arrays &a, const job &j)
    {
        auto *out = static_cast<typename Rows::value *>(j.out);
        const int64_t first = int64_t(blockIdx.x) * tile, end = sl_min(j.rows, first + tile);
        if (end - first == tile && (j.aligned || Wide == 1))
            return whole_tile<typename Rows::glue>(a, out);
#pragma unroll Rows::in_flight
        for (int64_t n = first + threadIdx.x; n < end; n += SL_STORE_THREADS)
            Rows().make(a, n, [&](int, int, auto x) { out[n] = x; });
    }
};

#endif
#endif
