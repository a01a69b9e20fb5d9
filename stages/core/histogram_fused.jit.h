/* A histogram at the end of a fused run. A block counts a piece of a group in shared memory. */
#ifndef SL_STAGES_HISTOGRAM_FUSED_JIT_H
#define SL_STAGES_HISTOGRAM_FUSED_JIT_H

#include "core/histogram.jit.h"
#include "slipstream/rows.jit.h"

enum { HISTOGRAM_SHARED_CELLS = 4096 + HISTOGRAM_OUTSIDE };

typedef struct {
    histogram_bins bins;
    histogram_batch batch;
    int64_t pieces, piece_rows; /* of a group */
} histogram_job;

#ifdef __CUDACC__

/* `Whole` values are integers of up to 32 bits. Lanes take turns among `Copies` of the cells. */
template <int Cells, int Copies, bool Whole> struct histogram_closer {
    using job = histogram_job;

    template <typename Rows> static __device__ void run(const sl_arrays &a, const job &j)
    {
        __shared__ unsigned counts[Cells][Copies];
        for (int n = threadIdx.x; n < Cells * Copies; n += Rows::threads)
            counts[n / Copies][n % Copies] = 0;
        __syncthreads();

        const int64_t group = blockIdx.x / j.pieces;
        const int64_t first =
            histogram_start(&j.batch, group) / Rows::span + blockIdx.x % j.pieces * j.piece_rows;
        const int count =
            int(sl_min(j.piece_rows, histogram_start(&j.batch, group + 1) / Rows::span - first));
        Rows rows;
#pragma unroll Rows::in_flight
        for (int row = threadIdx.x / Rows::team; row < count; row += Rows::threads / Rows::team) {
            rows.make(a, first + row, [&](int, int, auto x) {
                const int cell = Whole ? histogram_integer_cell(&j.bins, int64_t(x))
                                       : histogram_cell(&j.bins, double(x));
                atomicAdd(&counts[cell][threadIdx.x % Copies], 1U);
            });
        }
        __syncthreads();

        const histogram_row out = histogram_row_of(&j.batch, group);
        for (int cell = threadIdx.x; cell < Cells; cell += Rows::threads) {
            unsigned total = 0;
            for (int k = 0; k < Copies; k++)
                total += counts[cell][(k + cell) % Copies];
            if (total > 0)
                atomicAdd(reinterpret_cast<unsigned long long *>(histogram_at(out, cell)), total);
        }
    }
};

#endif
#endif
