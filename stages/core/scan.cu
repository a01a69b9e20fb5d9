// Sums along rows, which are frames or a stream of scalars, take one pass over the flat batch.
// Sums down the columns of frames take one pass if there are columns enough to fill the device.
// Otherwise the frames are cut into chunks, which are added up, scanned, and then read again.
#include "core/scan.h"
#include "core/tile_scan.cuh"

namespace
{

constexpr int pairs_per_thread = 9; // odd, so that neighbouring threads use different banks
constexpr int row_items = 2 * pairs_per_thread;
constexpr int row_tile = row_items * SL_TILE_THREADS;
constexpr int row_blocks_per_multiprocessor = 4; // at least; it bounds the registers
static_assert(row_tile >= SL_SMALLEST_TILE && row_items <= 32);

constexpr int column_threads = 256;
constexpr int column_items = 8;     // rows that a thread has in flight
constexpr int column_blocks = 1024; // aimed for by cutting chunks
constexpr int fewest_chunk_rounds = 4;
constexpr int64_t wide_frame = 8192; // from here on a block takes 256 columns, not 32
static_assert(column_blocks * column_threads <= SCAN_MOST_CHUNK_SUMS);

template <typename In> using sum_of = std::conditional_t<std::is_integral_v<In>, uint64_t, double>;
template <typename In> using result_of = std::conditional_t<std::is_integral_v<In>, uint64_t, In>;

// Bit k says that element `start + k` begins a row. A length of 0 means one endless row.
__device__ unsigned row_starts(int64_t start, int64_t length)
{
    if (length == 0)
        return 0;
    unsigned starts = 0;
    for (int64_t k = length - 1 - (start + length - 1) % length; k < row_items; k += length)
        starts |= 1U << k;
    return starts;
}

// Each warp writes out what its own threads have put in the tile.
template <typename Out> __device__ void store_tile(Out *out, const Out *tile, int64_t left)
{
    constexpr int wide = 16 / sizeof(Out), per_warp = 32 * row_items;
    const int lane = threadIdx.x % 32, first = threadIdx.x / 32 * per_warp;
    __syncwarp();
    if (left < row_tile) {
        for (int i = first + lane; i < sl_min(first + per_warp, left); i += 32)
            out[i] = tile[i];
        return;
    }
#pragma unroll
    for (int round = 0; round < per_warp; round += 32 * wide) {
        const int i = first + round + lane * wide;
        if (round + lane * wide < per_warp)
            *reinterpret_cast<uint4 *>(out + i) = *reinterpret_cast<const uint4 *>(tile + i);
    }
}

// A thread sums consecutive elements; shared memory turns them into coalesced loads and stores.
template <typename In, typename Sum = sum_of<In>, typename Out = result_of<In>>
__global__ void __launch_bounds__(SL_TILE_THREADS, row_blocks_per_multiprocessor)
    scan_rows(sl_tile_post *posts, const In *in, Out *out, int64_t count, int64_t length,
              bool inclusive, Sum *carried)
{
    __shared__ union alignas(16) {
        In in[row_tile];
        Out out[row_tile];
    } tile;
    const int64_t start = int64_t{blockIdx.x} * row_tile;
    const int first = threadIdx.x * row_items;
    sl_load_tile<row_tile>(tile.in, in, start, count);
    const unsigned starts = row_starts(start + first, length);

    sl_vector<In, 2> x[pairs_per_thread];
    Sum sum{};
#pragma unroll
    for (int k = 0; k < row_items; k++) {
        if (k % 2 == 0)
            x[k / 2] = *reinterpret_cast<const sl_vector<In, 2> *>(tile.in + first + k);
        sum = (starts >> k & 1 ? Sum{} : sum) + Sum(x[k / 2].at[k % 2]);
    }
    const sl_block_sums<Sum> sums = sl_scan_block<Sum, true>({sum, starts != 0});
    sl_post_tile(posts, sums.all);
    const sl_stretch<Sum> earlier{sl_await_tiles(posts, sums.all, carried), false};
    // Tile 0 has read the old value by now: the last tile's total depends on it.
    if (carried && blockIdx.x == gridDim.x - 1 && threadIdx.x == 0)
        *carried = earlier.then(sums.all).sum;

    sum = earlier.then(sums.before).sum;
    sl_vector<Out, 2> y;
#pragma unroll
    for (int k = 0; k < row_items; k++) {
        const Sum before = starts >> k & 1 ? Sum{} : sum;
        sum = before + Sum(x[k / 2].at[k % 2]);
        y.at[k % 2] = Out(inclusive ? sum : before);
        if (k % 2 == 1)
            *reinterpret_cast<sl_vector<Out, 2> *>(tile.out + first + k - 1) = y;
    }
    store_tile(out + start, tile.out, count - start);
}

// A block takes `columns` columns of one chunk, with its threads in `layers` above one another.
struct column_layout {
    int64_t rows, width, chunk_rows;
    int columns, layers;

    __host__ __device__ int64_t strips() const
    {
        return sl_divide_up(width, columns);
    }
    __host__ __device__ int round_rows() const
    {
        return layers * column_items;
    }
};

// Adds to `running` the sums of all layers in this thread's column, and returns it as it stood
// before this thread's layer.
template <typename Sum> __device__ Sum scan_layers(const column_layout &l, Sum sum, Sum &running)
{
    __shared__ Sum through[column_threads];
    const int at = threadIdx.x;
    __syncthreads();
    through[at] = sum;
    __syncthreads();
    for (int step = l.columns; step < l.layers * l.columns; step *= 2) {
        sum += at >= step ? through[at - step] : Sum{};
        __syncthreads();
        through[at] = sum;
        __syncthreads();
    }
    const Sum before = at >= l.columns ? running + through[at - l.columns] : running;
    running += through[(l.layers - 1) * l.columns + at % l.columns];
    return before;
}

// `starts` and `totals` hold a row for each chunk. They and `out` may each be null, `totals` may be
// `starts`, and `out` may be `in`.
template <typename In, typename Sum = sum_of<In>, typename Out = result_of<In>>
__global__ void __launch_bounds__(column_threads)
    scan_columns(const In *in, Out *out, column_layout l, bool inclusive, const Sum *starts,
                 Sum *totals)
{
    const int64_t chunk = blockIdx.x / l.strips();
    const int64_t column = blockIdx.x % l.strips() * l.columns + threadIdx.x % l.columns;
    const int layer = threadIdx.x / l.columns;
    const bool active = layer < l.layers && column < l.width;
    const int64_t end = sl_min((chunk + 1) * l.chunk_rows, l.rows);
    Sum running = active && starts ? starts[chunk * l.width + column] : Sum{};
    for (int64_t top = chunk * l.chunk_rows; top < end; top += l.round_rows()) {
        const int64_t row = top + layer * column_items, at = row * l.width + column;
        const int items = active ? int(sl_min(end - row, column_items)) : 0;
        In x[column_items];
        Sum sum{};
#pragma unroll
        for (int k = 0; k < column_items; k++)
            x[k] = k < items ? in[at + k * l.width] : In{};
#pragma unroll
        for (int k = 0; k < column_items; k++)
            sum += Sum(x[k]);
        sum = scan_layers(l, sum, running);
#pragma unroll
        for (int k = 0; k < column_items; k++) {
            const Sum before = sum;
            sum += Sum(x[k]);
            if (out && k < items)
                out[at + k * l.width] = Out(inclusive ? sum : before);
        }
    }
    if (active && totals && layer == 0)
        totals[chunk * l.width + column] = running;
}

template <typename In>
sl_status launch_columns(const sl_work *work, sl_error *err, const In *in, result_of<In> *out,
                         column_layout l, bool inclusive, const sum_of<In> *starts,
                         sum_of<In> *totals)
{
    return sl_launch(work, err, {l.strips() * sl_divide_up(l.rows, l.chunk_rows), column_threads},
                     scan_columns<In>, in, out, l, inclusive, starts, totals);
}

template <typename In>
sl_status scan_down(const sl_work *work, sl_error *err, const In *in, result_of<In> *out,
                    int64_t width, bool inclusive)
{
    auto *carried = static_cast<sum_of<In> *>(work->state);
    const int columns = int(sl_min(width, width >= wide_frame ? column_threads : 32));
    column_layout l{work->steps, width, work->steps, columns, column_threads / columns};
    const int64_t rounds = sl_divide_up(l.rows, l.round_rows());
    const int64_t chunks = sl_min(column_blocks / l.strips(), rounds / fewest_chunk_rounds);
    if (chunks <= 2)
        return launch_columns(work, err, in, out, l, inclusive, carried, carried);

    auto *sums = static_cast<sum_of<In> *>(work->scratch);
    l.chunk_rows = sl_divide_up(rounds, chunks) * l.round_rows();
    column_layout of_sums = l;
    of_sums.rows = of_sums.chunk_rows = sl_divide_up(l.rows, l.chunk_rows);
    if (launch_columns(work, err, in, nullptr, l, false, nullptr, sums) != SL_OK ||
        launch_columns(work, err, sums, sums, of_sums, false, carried, carried) != SL_OK)
        return err->status;
    return launch_columns(work, err, in, out, l, inclusive, sums, nullptr);
}

template <typename In> sl_status scan(const sl_work *work, sl_error *err)
{
    const auto *o = static_cast<const scan_options *>(work->options);
    const auto *in = static_cast<const In *>(work->in[0].data);
    auto *out = static_cast<result_of<In> *>(work->out[0].data);
    const int64_t each = sl_edge_elements(work->node->in[0]), count = work->steps * each;
    const bool along_time = o->along == SCAN_ALONG_TIME;
    if (along_time && each > 1)
        return scan_down(work, err, in, out, each, o->inclusive);
    return sl_launch_tiles(work, err, sl_divide_up(count, row_tile), scan_rows<In>, in, out, count,
                           along_time ? 0 : each, o->inclusive,
                           along_time ? static_cast<sum_of<In> *>(work->state) : nullptr);
}

} // namespace

sl_status sl_scan_cuda(const sl_work *work, sl_error *err)
{
    return sl_with_real_type(work->node->in[0]->type, [&](auto zero) {
        using T = decltype(zero);
        return scan<std::conditional_t<std::is_same_v<T, int64_t>, uint64_t, T>>(work, err);
    });
}
