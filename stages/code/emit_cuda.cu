// A kernel that emits, on the GPU: launches what emit_tiles.jit.cuh holds.
#include "code/kernel.h"

#include "slipstream/stage_cuda.cuh"

namespace
{

int resident_blocks(const sl_work *work)
{
    return 8 * work->limits->multiprocessors;
}

const emit_options &options_of(const sl_work *work)
{
    return static_cast<const kernel_options *>(work->options)->emit;
}

emit_job job_of(const sl_work *work, bool counting)
{
    const int64_t tiles = sl_divide_up(work->steps * options_of(work).indices, EMIT_TILE);
    emit_job j{};
    j.frames = work->steps;
    j.end_tile = tiles;
    j.wary_tiles = resident_blocks(work);
    j.counting = counting;
    j.pool = static_cast<char *>(work->pool);
    j.pool_bytes = int64_t(work->pool_bytes);
    j.tally = static_cast<emit_tally *>(work->scratch);
    j.starts = reinterpret_cast<int64_t *>(j.tally + 1);
    j.places = j.starts + tiles + 1;
    j.awkward = reinterpret_cast<uint32_t *>(j.places + tiles);
    j.counts = j.awkward + tiles;
    j.records = work->out[0].data;
    j.room = work->out[0].records;
    j.offsets = work->out[0].offsets;
    j.outcome = work->outcome;
    return j;
}

// Launches the kernels from `first` on, for the job's tiles.
sl_status launch_from(int first, const sl_work *work, const emit_job &j, sl_error *err)
{
    const int64_t tiles = j.end_tile - j.first_tile;
    const int64_t blocks[EMIT_KERNELS] = {tiles, 1, sl_divide_up(tiles, EMIT_TILE / 32),
                                          sl_min(tiles, resident_blocks(work))};
    const void *const arguments[] = {&j, &work->in[0].data, &work->in[1].data, &work->in[2].data,
                                     &work->in[3].data};
    for (int k = first; k < EMIT_KERNELS; k++) {
        const auto launch = k == EMIT_FIRST_PASS ? sl_kernel_launch : sl_kernel_launch_ahead;
        if (launch(&options_of(work).kernels[k], work, blocks[k], arguments, err) != SL_OK)
            return err->status;
    }
    return SL_OK;
}

sl_status compute(const sl_work *work, emit_job j, sl_error *err)
{
    const emit_options &o = options_of(work);
    const int64_t tiles = j.end_tile;
    const int64_t tile_bytes = EMIT_TILE * o.most * int64_t(sl_edge_bytes(&work->node->out[0]));
    const int64_t wave = o.strategy == EMIT_WAVES ? j.pool_bytes / tile_bytes : tiles;
    for (; j.first_tile < tiles; j.first_tile += wave) {
        j.end_tile = sl_min(j.first_tile + wave, tiles);
        const size_t cleared = j.first_tile == 0 ? sizeof *j.tally : offsetof(emit_tally, records);
        SL_CUDA(cudaMemsetAsync(j.tally, 0, cleared, sl_stream(work)));
        if (launch_from(EMIT_FIRST_PASS, work, j, err) != SL_OK)
            return err->status;
    }
    return SL_OK;
}

} // namespace

sl_status sl_emit_count_cuda(const sl_work *work, sl_error *err)
{
    return compute(work, job_of(work, true), err);
}

// Waves keep nothing, so they start again.
sl_status sl_emit_fill_cuda(const sl_work *work, sl_error *err)
{
    const emit_job j = job_of(work, false);
    return options_of(work).strategy == EMIT_WAVES ? compute(work, j, err)
                                                   : launch_from(EMIT_GATHER, work, j, err);
}
