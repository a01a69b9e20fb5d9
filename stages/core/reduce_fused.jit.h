/*
 * A reduction at the end of a fused run. A team keeps the totals of its columns in registers while
 * it makes one piece of a group: every `pieces`th row, so that neighbours read neighbouring memory.
 */
#ifndef SL_REDUCE_FUSED_JIT_H
#define SL_REDUCE_FUSED_JIT_H

#include "core/reduce_groups.jit.h"
#include "slipstream/rows.jit.h"

/* So few that f32 adds them up well enough. */
enum { REDUCE_PIECE_ROWS = 32 };

typedef struct {
    sl_reduction r;
    reduce_groups groups; /* in frames; or where each frame becomes one number, in the run's rows */
    int64_t pieces;
    reduce_total *totals; /* of the pieces; NULL if a team finishes its group */
} reduce_job;

#ifdef __CUDACC__

/* With `ByFrame` all a frame's columns are one. A complex number has two `Parts`. The last four
 * repeat the job's rule and the length of a group, since constants shorten the arithmetic. */
template <reduce_kind Kind, int Parts, bool ByFrame, sl_type Result, bool Divides, uint64_t Flip,
          int64_t Length>
struct reduce_closer {
    using job = reduce_job;
    using A = reduce_arithmetic<Kind>;

    static __device__ auto nothing()
    {
        if constexpr (Kind == REDUCE_REAL_F32)
            return 0.0F;
        else if constexpr (A::method == REDUCE_ADD_WHOLE && sizeof(typename A::Value) <= 2)
            return 0U;
        else
            return typename A::Total(0);
    }
    using Running = decltype(nothing());

    template <typename Rows> static __device__ void run(const sl_arrays &a, const job &j)
    {
        constexpr int64_t across = ByFrame ? 1 : Rows::per_frame;
        const int64_t team = (int64_t(blockIdx.x) * Rows::threads + threadIdx.x) / Rows::team;
        const int64_t stride = j.pieces * across, g = team / stride, first = team - g * stride;
        if (g >= j.groups.count)
            return;
        const reduce_span span = reduce_span_of(&j.groups, g);

        Running running[ByFrame ? 1 : Rows::each][Parts] = {};
        Rows rows;
#pragma unroll Rows::in_flight
        for (int64_t row = span.begin * across + first; row < span.end * across; row += stride) {
            rows.make(a, row, [&](int e, int, auto x) {
#pragma unroll
                for (int p = 0; p < Parts; p++) {
                    Running &total = running[ByFrame ? 0 : e][p];
                    const Running y =
                        A::lift(reinterpret_cast<const typename A::Value *>(&x)[p], Flip);
                    total = REDUCE_COMBINE(A::method, total, y);
                }
            });
        }

        const auto each_total = [&](auto deliver) {
#pragma unroll
            for (int p = 0; p < Parts; p++) {
                if constexpr (ByFrame)
                    deliver(threadIdx.x % Rows::team * Parts + p,
                            REDUCE_KEEP(A::method, running[0][p]));
                else
                    rows.columns([&](int e, int column) {
                        deliver(column * Parts + p, REDUCE_KEEP(A::method, running[e][p]));
                    });
            }
        };
        constexpr int columns = (ByFrame ? Rows::team : Rows::span) * Parts;
        reduce_total *unfinished =
            j.totals ? j.totals + g * stride * columns : reduce_unfinished(&j.r, g);
        if (unfinished) {
            each_total([&](int c, reduce_total total) { unfinished[first * columns + c] = total; });
        } else {
            constexpr int bytes = Result == SL_F32               ? 4
                                  : A::method == REDUCE_GREATEST ? sizeof(typename A::Value)
                                                                 : 8;
            const reduce_rule rule = {Kind, A::method, Flip, Divides, Result, 0, bytes};
            void *out = static_cast<char *>(j.r.out) + team * columns * bytes;
            each_total(
                [&](int c, reduce_total total) { reduce_finish(&rule, total, Length, out, c); });
        }
    }
};

#endif
#endif
