// `convolve` on the GPU. A block makes one tile of one colour, with its halo in shared memory, and
// each thread a run of neighbouring pixels, so that it loads a pixel once for many taps. All loads
// and stores are of single values, so no width is better than another. Kernels too large for that,
// and pictures too thin, are done pixel by pixel.
#include "image/convolve.h"
#include "slipstream/stage_cuda.cuh"

namespace
{

constexpr int threads = 256, run = 8;
constexpr int tile_height = 32, tile_width = 128;
constexpr int runs_per_thread = tile_height * tile_width / (run * threads);
constexpr size_t most_shared_bytes = 64 << 10; // that every supported GPU has

__host__ __device__ int in_whole_runs(int count)
{
    return (count + run - 1) / run * run;
}

// Shared memory holds where each row starts, the taps with zeros up to whole runs, and the lines.
struct tile_layout {
    int rows;               // of the picture that a tile looks at
    int y_taps, x_taps;     // in whole runs
    int taps, lines, pitch; // an odd pitch gives the lanes, which take a line each, their own banks

    __host__ __device__ explicit tile_layout(const convolve_plan &p)
        : y_taps(in_whole_runs(p.y.taps)), x_taps(in_whole_runs(p.x.taps))
    {
        rows = tile_height + y_taps;
        taps = p.separable ? y_taps + x_taps : p.y.taps * x_taps;
        lines = p.separable ? tile_height : tile_height + p.y.taps - 1;
        pitch = tile_width + x_taps + 1;
    }
};

size_t shared_bytes_of(const convolve_plan &plan)
{
    if (plan.y.taps * int64_t(plan.x.taps) > int64_t(most_shared_bytes) * (plan.separable ? 64 : 1))
        return SIZE_MAX;
    const tile_layout at(plan);
    return at.rows * sizeof(int64_t) +
           (at.taps + size_t(at.lines) * at.pitch) * sl_type_bytes(plan.type);
}

bool is_tiled(const convolve_plan &plan)
{
    return plan.y.length >= run && plan.x.length >= 2 * run &&
           shared_bytes_of(plan) <= most_shared_bytes;
}

// sums[k] += taps[t] * load(k + t), for each t in turn.
template <typename T, typename Load>
__device__ __forceinline__ void slide(T (&sums)[run], const T *taps, int count, Load load)
{
    T window[2 * run];
#pragma unroll
    for (int k = 0; k < run; k++)
        window[run + k] = load(k);
    for (int first = 0; first < count; first += run) {
        const bool reaches = first + 1 < count; // an odd kernel often ends on a tap of its own
#pragma unroll
        for (int k = 0; k < run; k++)
            window[k] = window[run + k];
        if (reaches) {
#pragma unroll
            for (int k = 0; k < run; k++)
                window[run + k] = load(first + run + k);
        }
        const auto weights = *reinterpret_cast<const sl_vector<T, run> *>(taps + first);
#pragma unroll
        for (int t = 0; t < run; t++) {
            if (weights.at[t] == 0)
                continue;
#pragma unroll
            for (int k = 0; k < run; k++)
                sums[k] += weights.at[t] * window[t + k];
        }
    }
}

template <typename T> struct tile {
    const convolve_plan &plan;
    const tile_layout at;
    int64_t *row_starts; // -1 for a row of zeros
    T *taps, *lines;
    int64_t origin, top, left; // the first value of its picture; its first pixel within that
    int height, width;

    __device__ tile(const convolve_plan &p, char *shared) : plan(p), at(p)
    {
        row_starts = reinterpret_cast<int64_t *>(shared);
        taps = reinterpret_cast<T *>(row_starts + at.rows);
        lines = taps + at.taps;
    }

    __device__ void load_taps(const T *table) const
    {
        const int lead = plan.separable ? at.y_taps : 0;
        const T *rows = table + (plan.separable ? plan.y.taps : 0);
        for (int t = threadIdx.x; t < lead; t += threads)
            taps[t] = t < plan.y.taps ? table[t] : 0;
        for (int t = threadIdx.x; t < at.taps - lead; t += threads) {
            const int row = t / at.x_taps, column = t % at.x_taps;
            taps[lead + t] = column < plan.x.taps ? rows[row * plan.x.taps + column] : 0;
        }
    }

    // The colours of a tile are neighbours, so that they share its trips to memory.
    __device__ void move_to(int64_t number)
    {
        const int64_t across = sl_divide_up(plan.x.length, tile_width);
        const int64_t down = sl_divide_up(plan.y.length, tile_height);
        const int64_t place = number / plan.colors, band = place / across, picture = band / down;
        const int64_t row_values = plan.x.length * plan.colors;
        origin = picture * plan.y.length * row_values + (number - place * plan.colors);
        top = (band - picture * down) * tile_height;
        left = (place - band * across) * tile_width;
        height = int(sl_min(tile_height, plan.y.length - top));
        width = int(sl_min(tile_width, plan.x.length - left));
        for (int row = threadIdx.x; row < at.rows; row += threads) {
            const int64_t y = convolve_pixel(top + row - plan.y.before, plan.y.length, plan.border);
            row_starts[row] = y < 0 ? -1 : y * row_values;
        }
    }

    // Each line is a row of the picture, or if the kernel is separable, one filtered along y.
    __device__ void load_lines(const T *in) const
    {
        const int columns = width + plan.x.taps - 1;
        const int count = plan.separable ? height : height + plan.y.taps - 1;
        for (int item = threadIdx.x; item < in_whole_runs(count) / run * columns; item += threads) {
            const int first = item / columns * run, column = item % columns;
            const int64_t x =
                convolve_pixel(left + column - plan.x.before, plan.x.length, plan.border);
            const T *pixels = in + origin + x * plan.colors;
            const auto load = [&](int k) {
                const int64_t start = row_starts[first + k];
                return start < 0 ? T(0) : __ldg(pixels + start);
            };
            T values[run] = {};
            if (x >= 0 && plan.separable) {
                slide(values, taps, plan.y.taps, load);
            } else if (x >= 0) {
#pragma unroll
                for (int k = 0; k < run; k++)
                    values[k] = load(k);
            }
#pragma unroll
            for (int k = 0; k < run; k++)
                if (first + k < count)
                    lines[(first + k) * at.pitch + column] = values[k];
        }
    }

    // The results take the place of the lines, from where they can be stored in order.
    __device__ void filter_lines() const
    {
        const int row = threadIdx.x % tile_height, first = threadIdx.x / tile_height * run;
        constexpr int apart = tile_width / runs_per_thread;
        T *mine = lines + row * at.pitch + first;
        T sums[runs_per_thread][run] = {};
#pragma unroll
        for (int r = 0; r < runs_per_thread; r++) {
            const int count = first + r * apart >= width ? 0 : plan.separable ? 1 : plan.y.taps;
            for (int t = 0; t < count; t++) {
                const T *line = mine + t * at.pitch + r * apart;
                slide(sums[r], taps + (plan.separable ? at.y_taps : t * at.x_taps), plan.x.taps,
                      [line](int k) { return line[k]; });
            }
        }
        __syncthreads();
#pragma unroll
        for (int k = 0; k < runs_per_thread * run; k++)
            mine[k / run * apart + k % run] = sums[k / run][k % run];
    }

    __device__ void store(T *out) const
    {
        constexpr int rows_at_once = threads / tile_width;
        const int column = threadIdx.x % tile_width, first = threadIdx.x / tile_width;
        const int64_t row_values = plan.x.length * plan.colors;
        T *to = out + origin + (top + first) * row_values + (left + column) * plan.colors;
        for (int row = first; row < height && column < width; row += rows_at_once) {
            *to = lines[row * at.pitch + column];
            to += rows_at_once * row_values;
        }
    }
};

// As many as the registers allow without a spill. One picture is so few tiles that a second wave of
// blocks would show.
#if __CUDA_ARCH__ == 750 // which runs 1024 threads at once
template <typename T> constexpr int blocks_at_once = sizeof(T) == sizeof(float) ? 4 : 2;
#else
template <typename T> constexpr int blocks_at_once = sizeof(T) == sizeof(float) ? 5 : 2;
#endif

template <typename T>
__global__ __launch_bounds__(threads, blocks_at_once<T>) void tiled_kernel(
    const __grid_constant__ convolve_plan plan, const T *table, const T *in, T *out, int64_t tiles)
{
    extern __shared__ __align__(64) char shared[];
    tile<T> own(plan, shared);
    own.load_taps(table);
    for (int64_t number = blockIdx.x; number < tiles; number += gridDim.x) {
        own.move_to(number);
        __syncthreads();
        own.load_lines(in);
        __syncthreads();
        own.filter_lines();
        __syncthreads();
        own.store(out);
    }
}

// For a kernel that is not separable, or one half of one that is.
template <typename T>
__global__ void pixel_kernel(convolve_plan plan, const T *__restrict__ taps,
                             const T *__restrict__ in, T *__restrict__ out, int64_t values)
{
    const int64_t row_values = plan.x.length * plan.colors;
    SL_FOR_ITEMS (i, values) {
        const int64_t row = i / row_values, y = row % plan.y.length;
        const int64_t x = (i - row * row_values) / plan.colors, left = x - plan.x.before;
        const bool inner = left >= 0 && left + plan.x.taps <= plan.x.length;
        T sum = 0;
        for (int ty = 0; ty < plan.y.taps; ty++) {
            const int64_t from_y =
                convolve_pixel(y + ty - plan.y.before, plan.y.length, plan.border);
            const T *line = in + i + (from_y - y) * row_values - x * plan.colors;
            const T *weights = taps + ty * plan.x.taps;
            for (int t = 0; t < plan.x.taps && from_y >= 0; t++) {
                const int64_t from_x =
                    inner ? left + t : convolve_pixel(left + t, plan.x.length, plan.border);
                if (from_x >= 0 && weights[t] != 0)
                    sum += weights[t] * line[from_x * plan.colors];
            }
        }
        out[i] = sum;
    }
}

template <typename T> sl_status launch(const sl_work *work, sl_error *err)
{
    convolve_plan plan = static_cast<const convolve_options *>(work->options)->plan;
    const auto *taps = static_cast<const T *>(work->table);
    const auto *in = static_cast<const T *>(work->in[0].data);
    auto *out = static_cast<T *>(work->out[0].data);
    const int64_t pictures = work->steps * plan.planes * plan.colors;
    if (is_tiled(plan)) {
        const int64_t tiles = pictures * sl_divide_up(plan.y.length, tile_height) *
                              sl_divide_up(plan.x.length, tile_width);
        return sl_launch(work, err, {tiles, threads, shared_bytes_of(plan)}, tiled_kernel<T>, plan,
                         taps, in, out, tiles);
    }
    const int64_t values = pictures * plan.y.length * plan.x.length;
    if (plan.separable) {
        auto *half = static_cast<T *>(work->scratch);
        convolve_plan down = plan;
        down.x = {plan.x.length, 1, 0};
        if (sl_launch(work, err, sl_grid_for_items(values), pixel_kernel<T>, down, taps, in, half,
                      values) != SL_OK)
            return err->status;
        in = half;
        taps += plan.y.taps;
        plan.y = {plan.y.length, 1, 0};
    }
    return sl_launch(work, err, sl_grid_for_items(values), pixel_kernel<T>, plan, taps, in, out,
                     values);
}

} // namespace

size_t sl_convolve_cuda_bytes(const sl_node *node, int64_t most_steps)
{
    const convolve_plan &plan = static_cast<const convolve_options *>(node->options)->plan;
    const bool two_passes = plan.separable && !is_tiled(plan);
    return two_passes ? sl_size_multiply(most_steps, sl_edge_bytes(node->in[0])) : 0;
}

sl_status sl_convolve_cuda(const sl_work *work, sl_error *err)
{
    const sl_type type = static_cast<const convolve_options *>(work->options)->plan.type;
    return type == SL_F32 ? launch<float>(work, err) : launch<double>(work, err);
}
