#include "signal/fft.h"

#include "core/positions.cuh"

constexpr int elements_per_thread = 4;

static __global__ void copy_kernel(fft_copy copy, int64_t padded_count)
{
    const int64_t count = copy.rows * copy.width, tile = int64_t(blockDim.x) * elements_per_thread;
    const int64_t step = blockDim.x % copy.width;
    for (int64_t base = blockIdx.x * tile + threadIdx.x; base < padded_count;
         base += gridDim.x * tile) {
        sl_cf32 x[elements_per_thread] = {};
        bool is_real[elements_per_thread];
        int64_t k = base % copy.width;
#pragma unroll
        for (int u = 0; u < elements_per_thread; u++) {
            const int64_t i = base + u * blockDim.x;
            if (i < count)
                x[u] =
                    fft_load(&copy, i + copy.turn - (k + copy.turn < copy.width ? 0 : copy.width));
            is_real[u] = fft_bin_is_real(&copy, k);
            k += step - (k + step < copy.width ? 0 : copy.width);
        }
#pragma unroll
        for (int u = 0; u < elements_per_thread; u++) {
            const int64_t i = base + u * blockDim.x;
            if (i < padded_count)
                fft_store(&copy, i, {x[u].re, is_real[u] ? 0 : x[u].im});
        }
    }
}

static __global__ void copy_pictures_kernel(fft_copy copy, int64_t padded_count)
{
    SL_FOR_ITEMS (i, padded_count) {
        const auto p = sl_position_of<3>(i, {0, copy.height, copy.width});
        const int64_t first = p.at[0] * copy.height * copy.width;
        const bool pads = i >= copy.rows * copy.width;
        fft_store(&copy, i, pads ? sl_cf32{} : fft_load_turned(&copy, first, p.at[1], p.at[2]));
    }
}

extern "C" sl_status sl_fft_copy_cuda(const sl_work *work, const fft_copy *copy,
                                      int64_t padded_rows, sl_error *err)
{
    const int64_t count = padded_rows * copy->width;
    if (copy->height > 1)
        return sl_launch(work, err, sl_grid_for_items(count), copy_pictures_kernel, *copy, count);
    return sl_launch(work, err, sl_grid_for_items(sl_divide_up(count, elements_per_thread)),
                     copy_kernel, *copy, count);
}
