// A team of threads, a power of two in size, reduces a few columns of one group. Long groups are
// cut into pieces, whose totals a second launch reduces in the same way.
#include "core/reduce_rows.h"

#include "slipstream/stage_cuda.cuh"

#include <type_traits>

constexpr int block_bits = 8, block_threads = 1 << block_bits, warp_bits = 5;
constexpr int loads_in_flight = 8;
constexpr int64_t enough_threads = 1 << 20; // fixed, so that the order of adding is too
constexpr int least_loads_per_piece = 16;   // for each thread
constexpr int most_columns_per_thread = 4;

// A piece has a whole block, a warp or less across.
static_assert((enough_threads >> block_bits << warp_bits) * most_columns_per_thread <=
              REDUCE_MOST_PARTIALS);

// What one launch reads: the values, or the totals of their pieces.
struct source {
    const void *data;
    reduce_groups groups;
    uint64_t flip;
};

struct teams {
    int column_bits, row_bits; // a team is 2^column_bits threads across, and 2^row_bits down
    int64_t across;            // teams side by side in a row
    int64_t pieces, piece_rows;
    int64_t blocks;
};

template <typename A, typename T> static __device__ void combine(T &total, T x)
{
    total = REDUCE_COMBINE(A::method, total, x);
}

// Each thread loads N neighbouring columns at once, of every `lanes`th row.
template <typename A, int N> struct fold_columns {
    using Value = typename A::Value;
    using Total = typename A::Total;
    using Vector = sl_vector<Value, N>;
    static constexpr int columns = N, rows_per_load = 1;
    static constexpr reduce_method method = A::method;

    // The rows in flight are added in 32 bits where that is safe, and only their sum in 64.
    using Run = std::conditional_t<
        method == REDUCE_ADD_WHOLE && sizeof(Value) <= 2, uint32_t,
        std::conditional_t<method == REDUCE_ADD_REAL && std::is_same_v<Value, float> && (N > 1),
                           float, Total>>;

    static __device__ void fold(const Value *first, int64_t rows, int64_t width, int lane,
                                int lanes, uint64_t flip, Total (&totals)[N])
    {
        const int64_t stride = lanes * width;
        const Value *next = first + lane * width;
        for (int64_t left = rows - lane; left > 0; left -= loads_in_flight * lanes) {
            const int reach = int(sl_min(left, loads_in_flight * lanes));
            Vector x[loads_in_flight] = {};
#pragma unroll
            for (int k = 0; k < loads_in_flight; k++, next += stride) {
                if (k * lanes < reach)
                    x[k] = *reinterpret_cast<const Vector *>(next);
            }
#pragma unroll
            for (int j = 0; j < N; j++) {
                Run run = 0;
#pragma unroll
                for (int k = 0; k < loads_in_flight; k++)
                    combine<A>(run, k * lanes < reach ? Run(A::lift(x[k].at[j], flip)) : Run(0));
                combine<A>(totals[j], Total(run));
            }
        }
    }
};

// With one column the rows are contiguous: each thread loads 16 bytes of them at once.
template <typename A> struct fold_contiguous {
    using Value = typename A::Value;
    using Total = typename A::Total;
    static constexpr int columns = 1, rows_per_load = 16 / sizeof(Value);
    static constexpr reduce_method method = A::method;
    using Vector = sl_vector<Value, rows_per_load>;
    using Run =
        std::conditional_t<method == REDUCE_ADD_WHOLE && sizeof(Value) <= 2, uint32_t, Total>;

    static __device__ void fold(const Value *first, int64_t rows, int64_t, int lane, int lanes,
                                uint64_t flip, Total (&totals)[1])
    {
        const int to_alignment = int((0 - reinterpret_cast<uintptr_t>(first)) % 16 / sizeof(Value));
        const int64_t before = sl_min(rows, to_alignment);
        const int64_t vectors = (rows - before) / rows_per_load;
        const auto *aligned = reinterpret_cast<const Vector *>(first + before);
        for (int64_t v = lane; v < vectors; v += sl_vectors_per_thread * lanes) {
            Vector x[sl_vectors_per_thread];
#pragma unroll
            for (int k = 0; k < sl_vectors_per_thread; k++)
                x[k] = aligned[sl_min(v + k * lanes, vectors - 1)];
#pragma unroll
            for (int k = 0; k < sl_vectors_per_thread; k++) {
                Run run = 0;
#pragma unroll
                for (int j = 0; j < rows_per_load; j++)
                    combine<A>(run, Run(A::lift(x[k].at[j], flip)));
                combine<A>(totals[0], Total(v + k * lanes < vectors ? run : Run(0)));
            }
        }
        const int64_t in_vectors = vectors * rows_per_load;
#pragma unroll 1
        for (int64_t i = lane; i < rows - in_vectors; i += lanes)
            combine<A>(totals[0], Total(A::lift(first[i < before ? i : i + in_vectors], flip)));
    }
};

// Leaves each team's totals with its top row of threads. The whole block calls it.
template <reduce_method method, int columns>
static __device__ void merge_rows(reduce_total *totals, const teams &t, int row_lane)
{
    reduce_total *mine = totals + threadIdx.x * columns;
#pragma unroll 1
    for (int half = 1 << t.row_bits >> 1; half > 0; half >>= 1) {
        __syncthreads();
        if (row_lane < half) {
            const reduce_total *below = mine + (half << t.column_bits) * columns;
#pragma unroll
            for (int j = 0; j < columns; j++)
                mine[j] = reduce_merge(method, mine[j], below[j]);
        }
    }
    __syncthreads();
}

// Asking for only four blocks at once leaves registers to issue all the loads before their use.
template <typename F>
static __global__ void __launch_bounds__(block_threads, 4)
    reduce_kernel(sl_reduction r, source from, teams t, reduce_total *partials)
{
    __shared__ reduce_total totals[block_threads * F::columns];
    r.rule.method = F::method; // the same, but as a constant it prunes reduce_finish
    const int team_bits = t.column_bits + t.row_bits, team_columns = F::columns << t.column_bits;
    const int lane = threadIdx.x & ((1 << team_bits) - 1);
    const int row_lane = lane >> t.column_bits, column_lane = lane - (row_lane << t.column_bits);

    for (int64_t block = blockIdx.x; block < t.blocks; block += gridDim.x) {
        const int64_t team = (block * block_threads + threadIdx.x) >> team_bits;
        const int64_t piece = t.across > 1 ? team / t.across : team; // counted over all groups
        const int64_t g = t.pieces > 1 ? piece / t.pieces : piece;
        const int64_t first_column = (team - piece * t.across) * team_columns;
        const int columns = g < r.groups.count ? sl_min(team_columns, r.width - first_column) : 0;

        typename F::Total running[F::columns] = {};
        if (column_lane * F::columns < columns) {
            const reduce_span span = reduce_span_of(&from.groups, g);
            const int64_t begin =
                sl_min(span.begin + (piece - g * t.pieces) * t.piece_rows, span.end);
            const auto *first = static_cast<const typename F::Value *>(from.data) +
                                begin * r.width + first_column + column_lane * F::columns;
            F::fold(first, sl_min(t.piece_rows, span.end - begin), r.width, row_lane,
                    1 << t.row_bits, from.flip, running);
        }
#pragma unroll
        for (int j = 0; j < F::columns; j++)
            totals[threadIdx.x * F::columns + j] = REDUCE_KEEP(F::method, running[j]);
        merge_rows<F::method, F::columns>(totals, t, row_lane);

#pragma unroll 1
        for (int i = lane; i < columns; i += 1 << team_bits) {
            const reduce_total total = totals[(threadIdx.x - lane) * F::columns + i];
            const int64_t column = first_column + i;
            if (t.pieces > 1)
                partials[piece * r.width + column] = total;
            else if (reduce_total *unfinished = reduce_unfinished(&r, g))
                unfinished[column] = total;
            else
                reduce_finish(&r.rule, total, r.groups.length, r.out, g * r.width + column);
        }
        __syncthreads();
    }
}

static teams plan_teams(const reduce_groups &groups, int64_t loads_across, int rows_per_load,
                        bool may_cut)
{
    teams t = {};
    while (t.column_bits < warp_bits && (1 << t.column_bits) < loads_across)
        t.column_bits++;
    t.across = sl_divide_up(loads_across, 1 << t.column_bits);

    // Grow downwards to a warp, so that loads coalesce; then further while the device has room.
    const int64_t rows = sl_min(groups.length, groups.rows), loads_down = rows / rows_per_load;
    int64_t threads = groups.count * t.across << t.column_bits;
    for (; t.column_bits + t.row_bits < block_bits; t.row_bits++, threads *= 2) {
        const int64_t each = loads_down >> t.row_bits;
        const bool coalesces = t.column_bits + t.row_bits < warp_bits && each > 4;
        if (!coalesces && (each <= loads_in_flight || threads >= enough_threads))
            break;
    }

    const int64_t most_pieces = may_cut ? (loads_down >> t.row_bits) / least_loads_per_piece : 1;
    t.pieces = sl_max(1, sl_min(most_pieces, enough_threads / threads));
    t.piece_rows = sl_divide_up(sl_divide_up(rows, t.pieces), rows_per_load) * rows_per_load;
    t.blocks = sl_divide_up(threads * t.pieces, block_threads);
    return t;
}

template <typename F>
static sl_status launch(const sl_work *work, const sl_reduction &r, const source &from,
                        const teams &t, reduce_total *partials, sl_error *err)
{
    return sl_launch(work, err, {t.blocks, block_threads}, reduce_kernel<F>, r, from, t, partials);
}

template <reduce_method method>
using fold_totals = fold_columns<reduce_arithmetic<method == REDUCE_ADD_WHOLE  ? REDUCE_WHOLE_64
                                                   : method == REDUCE_ADD_REAL ? REDUCE_REAL_F64
                                                                               : REDUCE_KEY_64>,
                                 1>;

static source pieces_of(const sl_reduction &r, const reduce_total *totals, int64_t pieces)
{
    return {totals, {r.groups.count, pieces, pieces, 0, r.groups.count * pieces}, 0};
}

template <typename F>
static sl_status reduce_with(const sl_work *work, const sl_reduction &r, const source &from,
                             reduce_total *partials, sl_error *err)
{
    const teams t = plan_teams(from.groups, r.width / F::columns, F::rows_per_load, true);
    const sl_status status = launch<F>(work, r, from, t, partials, err);
    if (status != SL_OK || t.pieces == 1)
        return status;

    const source pieces = pieces_of(r, partials, t.pieces);
    return launch<fold_totals<F::method>>(
        work, r, pieces, plan_teams(pieces.groups, r.width, 1, false), nullptr, err);
}

template <typename A>
static sl_status reduce_kind_of(const sl_work *work, const sl_reduction &r, reduce_total *partials,
                                sl_error *err)
{
    using Contiguous = fold_contiguous<A>;
    using Wide = fold_columns<A, sizeof(typename A::Value) == 8 ? 2 : most_columns_per_thread>;
    const source values = {r.in, r.groups, r.rule.flip};
    if (r.width == 1 && r.groups.length >= 4 * Contiguous::rows_per_load)
        return reduce_with<Contiguous>(work, r, values, partials, err);
    if (r.width % Wide::columns == 0 && sl_is_aligned_for<typename Wide::Vector>(r.in))
        return reduce_with<Wide>(work, r, values, partials, err);
    return reduce_with<fold_columns<A, 1>>(work, r, values, partials, err);
}

extern "C" sl_status sl_reduce_rows_cuda(const sl_work *work, const sl_reduction *r,
                                         reduce_total *scratch, sl_error *err)
{
    if (r->groups.count == 0)
        return SL_OK;
    switch (r->rule.kind) {
#define CASE(kind, ...)                                                                            \
    case kind:                                                                                     \
        return reduce_kind_of<reduce_arithmetic<kind>>(work, *r, scratch, err);
        REDUCE_EACH_KIND(CASE)
#undef CASE
    }
    __builtin_trap();
}

extern "C" sl_status sl_reduce_pieces_cuda(const sl_work *work, const sl_reduction *r,
                                           const reduce_total *totals, int64_t pieces,
                                           reduce_total *scratch, sl_error *err)
{
    const source from = pieces_of(*r, totals, pieces);
    if (r->rule.method == REDUCE_ADD_WHOLE)
        return reduce_with<fold_totals<REDUCE_ADD_WHOLE>>(work, *r, from, scratch, err);
    if (r->rule.method == REDUCE_ADD_REAL)
        return reduce_with<fold_totals<REDUCE_ADD_REAL>>(work, *r, from, scratch, err);
    return reduce_with<fold_totals<REDUCE_GREATEST>>(work, *r, from, scratch, err);
}
