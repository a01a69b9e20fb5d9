// One kernel scans the counts for the offsets of the lists and marks where rows start. A second
// checks each row and copies it.
#include "core/element_bits.cuh"
#include "core/gather.h"
#include "core/tile_scan.cuh"

namespace
{

constexpr int rows_per_thread = 8;
constexpr int tile_rows = rows_per_thread * SL_TILE_THREADS;
static_assert(tile_rows >= SL_SMALLEST_TILE);

constexpr int copies_per_thread = 8;

__global__ void __launch_bounds__(SL_TILE_THREADS)
    measure_rows(sl_tile_post *posts, gather_batch b, sl_outcome *outcome)
{
    const int64_t first = int64_t{blockIdx.x} * tile_rows + threadIdx.x * rows_per_thread;
    const int64_t rows = b.frames * b.rows, end = sl_min(first + rows_per_thread, rows);
    int64_t sum = 0;
    for (int64_t row = first; row < end; row++)
        sum += gather_count(&b, row);
    const sl_block_sums<int64_t> sums = sl_scan_block<int64_t>({sum, false});
    sl_post_tile(posts, sums.all);
    int64_t records = sl_await_tiles(posts, sums.all) + sums.before.sum;

    int64_t frame = first / b.rows;
    for (int64_t row = first; row < end; row++) {
        frame += row == (frame + 1) * b.rows;
        if (row == frame * b.rows)
            b.out.offsets[frame] = records;
        const int64_t bit = gather_start_bit(&b, frame, row);
        if (bit >= 0)
            atomicOr(b.starts + (bit >> 5), 1U << (bit & 31));
        records += gather_count(&b, row);
        if (row == rows - 1)
            outcome->records = b.out.offsets[b.frames] = records;
    }
}

// A team of 2^team_bits threads copies each of the `pieces` of a row.
template <typename T>
__global__ void copy_rows(const T *__restrict__ values, T *__restrict__ out, gather_batch b,
                          int team_bits, int64_t pieces, sl_outcome *outcome)
{
    const int team = 1 << team_bits;
    SL_FOR_ITEMS (thread, b.frames * b.rows * pieces << team_bits) {
        const int64_t piece = thread >> team_bits, row = piece / pieces, frame = row / b.rows;
        const int64_t first =
            (piece - row * pieces) * team * copies_per_thread + (thread & (team - 1));
        const int fault = gather_check(&b, frame, row);
        if (fault != GATHER_FINE && first == 0)
            sl_device_fault(outcome, frame, fault);
        const int64_t count = gather_count(&b, row);
        if (fault != GATHER_FINE || first >= count || b.out.offsets[frame + 1] > b.out.records)
            continue;

        const T *from = values + row * b.width + first;
        T *to = out + b.out.offsets[frame] + sl_index_at(b.offsets, row) + first;
        T x[copies_per_thread];
#pragma unroll
        for (int k = 0; k < copies_per_thread; k++)
            x[k] = k * team < count - first ? from[k * team] : T{};
#pragma unroll
        for (int k = 0; k < copies_per_thread; k++) {
            if (k * team < count - first)
                to[k * team] = x[k];
        }
    }
}

} // namespace

sl_status sl_gather_cuda(const sl_work *work, sl_error *err)
{
    const gather_batch b = sl_gather_batch(work);
    const int64_t rows = b.frames * b.rows;
    SL_CUDA(cudaMemsetAsync(b.starts, 0, b.starts_bytes, sl_stream(work)));
    if (sl_launch_tiles(work, err, sl_divide_up(rows, tile_rows), measure_rows, b, work->outcome) !=
        SL_OK)
        return err->status;

    int team_bits = 0;
    while (team_bits < 5 && copies_per_thread << team_bits < b.width)
        team_bits++;
    const int64_t pieces = sl_divide_up(b.width, copies_per_thread << team_bits);
    return sl_with_bits_of(work->node->in[0]->type, [&](auto zero) {
        using T = decltype(zero);
        return sl_launch(work, err, sl_grid_for_items(rows * pieces << team_bits), copy_rows<T>,
                         static_cast<const T *>(work->in[0].data), static_cast<T *>(b.out.data), b,
                         team_bits, pieces, work->outcome);
    });
}
