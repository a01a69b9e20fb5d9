#include "core/reduce.h"

#include "slipstream/stage_cuda.cuh"

static __global__ void merge_kernel(reduce_ends ends, int64_t width)
{
    SL_FOR_ITEMS (c, width)
        reduce_merge_column(&ends, c);
}

extern "C" sl_status sl_reduce_merge_cuda(const sl_work *work, const reduce_ends *ends,
                                          int64_t width, sl_error *err)
{
    return sl_launch(work, err, sl_grid_for_items(width), merge_kernel, *ends, width);
}
