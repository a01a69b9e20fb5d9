#include "core/count.h"
#include "slipstream/stage_cuda.cuh"

namespace
{

__global__ void subtract_offsets(const int64_t *offsets, int64_t frames, int64_t *counts)
{
    SL_FOR_ITEMS (frame, frames)
        counts[frame] = offsets[frame + 1] - offsets[frame];
}

__global__ void tally_frames(sl_frames list, int64_t record_bytes, int64_t first,
                             unsigned long long *counts)
{
    SL_FOR_ITEMS (record, list.records)
        atomicAdd(counts + (count_frame_of(list.data, record_bytes, record) - first), 1);
}

} // namespace

sl_status sl_count_offsets_cuda(const sl_work *work, sl_error *err)
{
    return sl_launch(work, err, sl_grid_for_items(work->steps), subtract_offsets,
                     work->in[0].offsets, work->steps, static_cast<int64_t *>(work->out[0].data));
}

sl_status sl_count_numbered_cuda(const sl_work *work, sl_error *err)
{
    auto *counts = static_cast<unsigned long long *>(work->out[0].data);
    SL_CUDA(cudaMemsetAsync(counts, 0, work->steps * sizeof *counts, sl_stream(work)));
    return sl_launch(work, err, sl_grid_for_items(work->in[0].records), tally_frames, work->in[0],
                     int64_t(sl_edge_bytes(work->node->in[0])), work->first, counts);
}
