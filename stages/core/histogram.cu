// A block counts a piece of a group in shared memory, and adds its totals to the group's row.
// Where the row is longer than the group, each element goes straight to the row instead.
#include "core/byte_counts.cuh"
#include "core/histogram.h"

#include <type_traits>

namespace
{

constexpr int byte_threads = 512;
constexpr int wide_threads = 1024;
constexpr int blocks_per_multiprocessor = 4;   // aimed for when there are few groups
constexpr int64_t longest_piece = 512 << 10;   // in elements
constexpr int64_t shortest_piece = 32 << 10;   // unless the group is shorter
constexpr int64_t shortest_shared_group = 256; // a block has too little to do below this
constexpr int most_copied_cells = 12 << 10;    // 48 KiB, for all the copies of a short row
constexpr int most_windows = 8;                // each reads the input again

// How groups are cut. A group in one piece is cleared by the block that counts it.
struct cutting {
    int64_t pieces, length;
};

// The cells that a block holds: one of the `count` windows on a row, in `copies` interleaved
// copies.
struct windowing {
    int count, cells, copies;
};

struct piece {
    histogram_row row;
    int64_t start;
    unsigned count;
};

__device__ piece piece_at(const histogram_batch &batch, cutting cut, int64_t number)
{
    const int64_t group = number / cut.pieces;
    const int64_t end = histogram_start(&batch, group + 1);
    const int64_t start =
        sl_min(histogram_start(&batch, group) + (number - group * cut.pieces) * cut.length, end);
    return {histogram_row_of(&batch, group), start, unsigned(sl_min(end - start, cut.length))};
}

__device__ void add(histogram_row row, int cell, unsigned count)
{
    if (count > 0)
        atomicAdd(reinterpret_cast<unsigned long long *>(histogram_at(row, cell)), count);
}

template <typename T> __device__ int cell_of(const histogram_bins &bins, T x)
{
    if constexpr (std::is_integral_v<T> && sizeof(T) <= 4)
        return histogram_integer_cell(&bins, x);
    else
        return histogram_cell(&bins, double(x));
}

__global__ void clear_rows(histogram_batch batch)
{
    SL_FOR_ITEMS (i, batch.finished * batch.out.count)
        batch.out.bins[i] = 0;
    SL_FOR_ITEMS (i, batch.finished * HISTOGRAM_OUTSIDE)
        batch.out.outside[i] = 0;
    SL_FOR_ITEMS (i, (batch.groups - batch.finished) * (batch.out.count + HISTOGRAM_OUTSIDE))
        batch.open[i] = 0;
}

// One block a piece. The bound on registers lets four blocks share a multiprocessor.
__global__ void __maxnreg__(32) count_bytes(const uint8_t *in, bool is_signed, histogram_bins bins,
                                            histogram_batch batch, cutting cut)
{
    __shared__ sl_byte_columns columns;
    __shared__ histogram_row row; // spares the counting loop its registers
    const piece p = piece_at(batch, cut, blockIdx.x);
    if (threadIdx.x == 0)
        row = p.row;
    if (cut.pieces == 1) {
        for (int cell = threadIdx.x; cell < bins.count + HISTOGRAM_OUTSIDE; cell += byte_threads)
            *histogram_at(p.row, cell) = 0;
    }
    const unsigned total = sl_block_count_bytes<byte_threads>(in + p.start, p.count, columns);
    if (total > 0)
        add(row, cell_of(bins, is_signed ? int(int8_t(threadIdx.x)) : int(threadIdx.x)), total);
}

// One block for each window on each piece; neighbours read the same piece, and share it in L2.
template <typename T>
__global__ void __launch_bounds__(wide_threads)
    count_wide(const T *in, histogram_bins bins, histogram_batch batch, cutting cut, windowing w)
{
    extern __shared__ unsigned counts[];
    const piece p = piece_at(batch, cut, blockIdx.x / w.count);
    const int first = int(blockIdx.x % w.count) * w.cells;
    const int cells = min(w.cells, bins.count + HISTOGRAM_OUTSIDE - first);
    for (int i = threadIdx.x; i < cells * w.copies; i += wide_threads)
        counts[i] = 0;
    if (cut.pieces == 1) {
        for (int cell = threadIdx.x; cell < cells; cell += wide_threads)
            *histogram_at(p.row, first + cell) = 0;
    }
    __syncthreads();

    unsigned *copy = counts + (threadIdx.x & (w.copies - 1));
    sl_visit_span<wide_threads>(in + p.start, p.count, [&](T x) {
        const unsigned cell = cell_of(bins, x) - first;
        if (cell < unsigned(cells))
            atomicAdd(copy + cell * w.copies, 1U);
    });
    __syncthreads();

    for (int cell = threadIdx.x; cell < cells; cell += wide_threads) {
        unsigned total = 0;
        for (int k = 0; k < w.copies; k++)
            total += counts[cell * w.copies + ((k + cell) & (w.copies - 1))];
        add(p.row, first + cell, total);
    }
}

template <typename T>
__global__ void count_directly(const T *in, histogram_bins bins, histogram_batch batch)
{
    SL_FOR_ITEMS (i, batch.elements)
        add(histogram_row_of(&batch, histogram_group_of(&batch, i)), cell_of(bins, in[i]), 1);
}

__global__ void merge(histogram_batch batch, bool continues, int64_t *state)
{
    SL_FOR_ITEMS (cell, batch.out.count + HISTOGRAM_OUTSIDE)
        histogram_merge_cell(&batch, continues, state, int(cell));
}

windowing choose_windows(int cells, const sl_limits *limits)
{
    const auto count = int(sl_divide_up(cells, limits->shared_bytes_per_block / sizeof(unsigned)));
    int copies = 32;
    while (copies > 1 && int64_t{cells} * copies > most_copied_cells)
        copies /= 2;
    return {count, int(sl_divide_up(cells, count)), copies};
}

// Groups stay whole if they fill the device that way. Otherwise a piece is long enough to repay
// adding up its `cells`.
cutting choose_pieces(const histogram_batch &batch, int cells, const sl_limits *limits)
{
    const int64_t shortest = sl_max(shortest_piece, int64_t{4} * cells);
    int64_t pieces = sl_divide_up(batch.length, longest_piece);
    if (2 * batch.groups <= limits->multiprocessors) {
        const int64_t filling = blocks_per_multiprocessor * limits->multiprocessors / batch.groups;
        pieces = sl_max(pieces, sl_min(filling, batch.length / shortest));
    }
    return {pieces, sl_divide_up(sl_divide_up(batch.length, pieces), 512) * 512};
}

template <typename T> sl_status count(const sl_work *work, sl_error *err, const T *in)
{
    const histogram_bins &bins = static_cast<const histogram_options *>(work->options)->layout;
    const histogram_batch batch = sl_histogram_batch(work);
    const int cells = sizeof(T) == 1 ? 256 : bins.count + HISTOGRAM_OUTSIDE;
    const windowing w = choose_windows(cells, work->limits);
    if (batch.length < sl_max(shortest_shared_group, bins.count) || w.count > most_windows) {
        if (sl_histogram_clear_cuda(work, &batch, err) != SL_OK)
            return err->status;
        return sl_launch(work, err, sl_grid_for_items(batch.elements), count_directly<T>, in, bins,
                         batch);
    }

    const cutting cut = choose_pieces(batch, cells, work->limits);
    if (cut.pieces > 1 && sl_histogram_clear_cuda(work, &batch, err) != SL_OK)
        return err->status;
    const int64_t blocks = batch.groups * cut.pieces * w.count;
    if constexpr (sizeof(T) == 1)
        return sl_launch(work, err, {blocks, byte_threads}, count_bytes,
                         reinterpret_cast<const uint8_t *>(in), std::is_signed_v<T>, bins, batch,
                         cut);
    else
        return sl_launch(work, err, {blocks, wide_threads, sizeof(unsigned) * w.cells * w.copies},
                         count_wide<T>, in, bins, batch, cut, w);
}

} // namespace

sl_status sl_histogram_clear_cuda(const sl_work *work, const histogram_batch *batch, sl_error *err)
{
    return sl_launch(work, err,
                     sl_grid_for_items(sl_divide_up(batch->groups * batch->out.count, 4)),
                     clear_rows, *batch);
}

sl_status sl_histogram_part_cuda(const sl_work *work, sl_error *err)
{
    return sl_with_real_type(work->node->in[0]->type, [&](auto zero) {
        return count(work, err, static_cast<const decltype(zero) *>(work->in[0].data));
    });
}

sl_status sl_histogram_merge_cuda(const sl_work *work, sl_error *err)
{
    const histogram_batch batch = sl_histogram_batch(work);
    const bool continues = work->pending > 0;
    if (!continues && batch.groups == batch.finished)
        return SL_OK;
    return sl_launch(work, err, sl_grid_for_items(batch.out.count + HISTOGRAM_OUTSIDE), merge,
                     batch, continues, static_cast<int64_t *>(work->state));
}
