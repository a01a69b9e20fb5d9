#include "signal/window.h"

#include "slipstream/stage_cuda.cuh"

#include <type_traits>

static __device__ float tapered(float x, float mean, float weight)
{
    return window_f32(x, mean, weight);
}

static __device__ double tapered(double x, double mean, double weight)
{
    return window_f64(x, mean, weight);
}

static __device__ sl_cf32 tapered(sl_cf32 x, sl_cf32 mean, float weight)
{
    return window_cf32(x, mean, weight);
}

// Elements k * N onwards of a row. Integers stand for any type of their size, and are only copied.
template <typename T, int N>
static __device__ void taper(const window_cut &cut, sl_vector<T, N> &x, int64_t row, unsigned k)
{
    if constexpr (!std::is_integral_v<T>) {
        using Weights = sl_vector<std::conditional_t<std::is_same_v<T, double>, double, float>, N>;
        const Weights weights = static_cast<const Weights *>(cut.taper)[k];
        const T mean = cut.means ? static_cast<const T *>(cut.means)[row] : T{};
#pragma unroll
        for (int j = 0; j < N; j++)
            x.at[j] = tapered(x.at[j], mean, weights.at[j]);
    }
}

constexpr int block_threads = 256, tile_vectors = block_threads * sl_vectors_per_thread;

// A block writes consecutive vectors of the output. N is 1 unless there is one channel, and N
// divides the size and the advance.
template <typename T, int N>
static __global__ void __launch_bounds__(block_threads) cut_kernel(window_cut cut)
{
    using Vector = sl_vector<T, N>;
    const auto *in = static_cast<const Vector *>(cut.in);
    const unsigned per_row = unsigned(cut.size / N);
    const int64_t vectors = cut.steps * cut.channels * per_row, advance = cut.advance / N;

    for (int64_t base = int64_t(blockIdx.x) * tile_vectors; base < vectors;
         base += int64_t(gridDim.x) * tile_vectors) {
        const int64_t first_row = base / per_row;
        const unsigned first_k = unsigned(base - first_row * per_row);
        const unsigned count = unsigned(sl_min(tile_vectors, vectors - base));
        Vector x[sl_vectors_per_thread];
#pragma unroll
        for (int u = 0; u < sl_vectors_per_thread; u++) {
            // Threads past the end repeat the last vector, so that no branch parts the loads.
            const unsigned along = first_k + min(u * block_threads + threadIdx.x, count - 1);
            const unsigned k = along % per_row;
            const int64_t row = first_row + along / per_row;
            const int64_t channels = N > 1 ? 1 : cut.channels;
            const int64_t step = channels > 1 ? row / channels : row;
            x[u] = in[(step * advance + k) * channels + (row - step * channels)];
            taper(cut, x[u], row, k);
        }
#pragma unroll
        for (int u = 0; u < sl_vectors_per_thread; u++) {
            if (u * block_threads + threadIdx.x < count)
                static_cast<Vector *>(cut.out)[base + u * block_threads + threadIdx.x] = x[u];
        }
    }
}

template <typename T>
static sl_status cut_as(const sl_work *work, const window_cut &cut, sl_error *err)
{
    constexpr int wide = 16 / sizeof(T);
    const bool aligned = cut.channels == 1 && cut.size % wide == 0 && cut.advance % wide == 0 &&
                         sl_is_aligned_for<sl_vector<T, wide>>(cut.in) &&
                         sl_is_aligned_for<sl_vector<T, wide>>(cut.taper);
    const int64_t vectors = cut.steps * cut.channels * cut.size / (aligned ? wide : 1);
    return sl_launch(work, err, {sl_divide_up(vectors, tile_vectors), block_threads},
                     aligned ? cut_kernel<T, wide> : cut_kernel<T, 1>, cut);
}

extern "C" sl_status sl_window_cut_cuda(const sl_work *work, const window_cut *cut, sl_error *err)
{
    const size_t bytes = sl_type_bytes(cut->type);
    if (window_is_copy(cut)) {
        SL_CUDA(cudaMemcpyAsync(cut->out, cut->in, cut->steps * cut->size * bytes,
                                cudaMemcpyDeviceToDevice, sl_stream(work)));
        return SL_OK;
    }
    if (cut->taper)
        return cut->type == SL_CF32  ? cut_as<sl_cf32>(work, *cut, err)
               : cut->type == SL_F32 ? cut_as<float>(work, *cut, err)
                                     : cut_as<double>(work, *cut, err);
    return bytes == 1   ? cut_as<uint8_t>(work, *cut, err)
           : bytes == 2 ? cut_as<uint16_t>(work, *cut, err)
           : bytes == 4 ? cut_as<uint32_t>(work, *cut, err)
                        : cut_as<uint64_t>(work, *cut, err);
}
