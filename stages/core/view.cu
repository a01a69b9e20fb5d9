#include "core/element_bits.cuh"
#include "core/positions.cuh"
#include "core/view.h"

namespace
{

constexpr int turn_threads = 256;

__host__ __device__ constexpr int tile_side(size_t cell_bytes)
{
    return cell_bytes <= 4 ? 2 * VIEW_TILE : VIEW_TILE;
}

// A tile goes through shared memory, so that both its reads and its writes run along rows.
template <typename T, int Cell>
__global__ void __launch_bounds__(turn_threads)
    turn_tiles(const T *__restrict__ in, T *__restrict__ out, sl_view_turn t, sl_position<3> tiles)
{
    constexpr int side = tile_side(sizeof(T) * Cell), span = side * Cell;
    __shared__ T tile[side][span + (sizeof(T) < 4 ? 4 / sizeof(T) : 1)];
    for (int64_t n = blockIdx.x; n < tiles.at[0] * tiles.at[1] * tiles.at[2]; n += gridDim.x) {
        const sl_position<3> place = sl_position_of(n, tiles);
        const auto [matrix, down, across] = place.at;
        const int64_t top = down * side, left = across * side, start = matrix * t.rows * t.columns;
        const int rows = int(sl_min(side, t.rows - top));
        const int columns = int(sl_min(side, t.columns - left));
        const T *from = in + (start + top * t.columns + left) * Cell;
        T *to = out + (start + left * t.rows + top) * Cell;
#pragma unroll
        for (int k = 0; k < side * span / turn_threads; k++) {
            const int i = k * turn_threads + threadIdx.x, row = i / span, at = i % span;
            if (row < rows && at < columns * Cell)
                tile[row][at] = from[row * t.columns * Cell + at];
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < side * span / turn_threads; k++) {
            const int i = k * turn_threads + threadIdx.x, column = i / span, at = i % span;
            if (column < columns && at < rows * Cell)
                to[column * t.rows * Cell + at] = tile[at / Cell][column * Cell + at % Cell];
        }
        __syncthreads();
    }
}

template <typename T>
sl_status launch_turn(const sl_work *work, sl_error *err, const T *in, T *out, sl_view_turn t)
{
    constexpr decltype(&turn_tiles<T, 1>) kernels[VIEW_MOST_CELL] = {
        turn_tiles<T, 1>, turn_tiles<T, 2>, turn_tiles<T, 3>, turn_tiles<T, 4>};
    const int side = tile_side(sizeof(T) * t.cell);
    const sl_position<3> tiles = {t.matrices, sl_divide_up(t.rows, side),
                                  sl_divide_up(t.columns, side)};
    return sl_launch(work, err, {tiles.at[0] * tiles.at[1] * tiles.at[2], turn_threads},
                     kernels[t.cell - 1], in, out, t, tiles);
}

// The view has at most `Rank` axes.
template <int Rank, typename T>
sl_status launch_gather(const sl_work *work, sl_error *err, const T *in, T *out, const sl_view &v)
{
    sl_position<Rank> size, stride;
    for (int k = 0, axis = v.rank - Rank; k < Rank; k++, axis++) {
        size.at[k] = axis < 0 ? 1 : v.size[axis];
        stride.at[k] = axis < 0 ? 0 : v.stride[axis];
    }
    const T *start = in + v.start;
    return sl_launch_positions(work, err, out, size, [=] __device__(const sl_position<Rank> &p) {
        int64_t i = 0;
        for (int k = 0; k < Rank; k++)
            i += p.at[k] * stride.at[k];
        return __ldg(start + i);
    });
}

} // namespace

sl_status sl_view_cuda(const sl_work *work, sl_error *err)
{
    const sl_view view = sl_view_of_batch(work);
    return sl_with_bits_of(work->node->in[0]->type, [&](auto zero) {
        const auto *in = static_cast<const decltype(zero) *>(work->in[0].data);
        auto *out = static_cast<decltype(zero) *>(work->out[0].data);
        if (sl_view_turn turn; sl_view_is_turn(&view, &turn))
            return launch_turn(work, err, in, out, turn);
        return view.rank == 1   ? launch_gather<1>(work, err, in, out, view)
               : view.rank <= 3 ? launch_gather<3>(work, err, in, out, view)
                                : launch_gather<VIEW_MOST_AXES>(work, err, in, out, view);
    });
}
