#include "colormap.h"
#include "slipstream/stage_cuda.cuh"

template <typename T>
static __global__ void colormap_kernel(const T *__restrict__ in, uint8_t *__restrict__ out,
                                       int64_t count, colormap_options o,
                                       const colormap_table *__restrict__ table)
{
    SL_FOR_ITEMS (i, count) {
        const uint8_t *rgb = table->rgb[colormap_index(&o, double(in[i]))];
        for (int c = 0; c < 3; c++)
            out[3 * i + c] = rgb[c];
    }
}

sl_status sl_colormap_cuda(const sl_work *work, sl_error *err)
{
    const int64_t count = work->steps * sl_edge_elements(work->node->in[0]);
    return sl_with_real_type(work->node->in[0]->type, [&](auto zero) {
        using T = decltype(zero);
        return sl_launch(work, err, sl_grid_for_items(count), colormap_kernel<T>,
                         static_cast<const T *>(work->in[0].data),
                         static_cast<uint8_t *>(work->out[0].data), count,
                         *static_cast<const colormap_options *>(work->options),
                         static_cast<const colormap_table *>(work->table));
    });
}
