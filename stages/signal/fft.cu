#include "signal/fft.h"

#include "slipstream/stage_cuda.cuh"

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

extern "C" sl_status sl_fft_copy_cuda(const sl_work *work, const fft_copy *copy,
                                      int64_t padded_rows, sl_error *err)
{
    const int64_t count = padded_rows * copy->width;
    return sl_launch(work, err, sl_grid_for_items(sl_divide_up(count, elements_per_thread)),
                     copy_kernel, *copy, count);
}
