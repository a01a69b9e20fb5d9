#include "core/compact.h"
#include "core/compact.jit.cuh"
#include "core/element_bits.cuh"
#include "core/tile_scan.cuh"

namespace
{

using compacting::tile_elements;

// Without a mask, Value is void: the values are the tested elements, already in the tile.
template <typename Tested, typename Value>
__global__ void __launch_bounds__(SL_TILE_THREADS)
    compact_tile(const Tested *tested, const Value *values, compact_job j)
{
    __shared__ alignas(16) Tested tile[tile_elements<Tested>];
    const int64_t start = int64_t{blockIdx.x} * tile_elements<Tested>;
    sl_load_tile<tile_elements<Tested>>(tile, tested, start, j.elements);
    if constexpr (std::is_void_v<Value>)
        compacting::list_tile(j, tile, tile, start, tile_elements<Tested>);
    else
        compacting::list_tile(j, tile, values + start, start, tile_elements<Tested>);
}

compact_job job_of(const sl_work *work)
{
    const compact_layout &layout = static_cast<const compact_options *>(work->options)->layout;
    const sl_frames &out = work->out[0];
    return {layout,      work->steps * layout.elements,
            work->first, static_cast<sl_tile_post *>(work->scratch),
            out.data,    out.records,
            out.offsets, work->outcome};
}

template <typename Tested, typename Value> sl_status compact(const sl_work *work, sl_error *err)
{
    const compact_job j = job_of(work);
    const int64_t tiles = sl_divide_up(j.elements, tile_elements<Tested>);
    if (sl_clear_posts(work, err, tiles) != SL_OK)
        return err->status;
    return sl_launch(work, err, {tiles, SL_TILE_THREADS}, compact_tile<Tested, Value>,
                     static_cast<const Tested *>(work->in[work->node->inputs - 1].data),
                     static_cast<const Value *>(work->in[0].data), j);
}

} // namespace

sl_status sl_compact_cuda(const sl_work *work, sl_error *err)
{
    const sl_node *node = work->node;
    return sl_with_bits_of(node->in[node->inputs - 1]->type, [&](auto tested) {
        using Tested = decltype(tested);
        if (node->inputs == 1)
            return compact<Tested, void>(work, err);
        return sl_with_bits_of(node->in[0]->type, [&](auto value) {
            return compact<Tested, decltype(value)>(work, err);
        });
    });
}

sl_status sl_compact_fused_cuda(const sl_work *work, const sl_fused *run, sl_error *err)
{
    const compact_job j = job_of(work);
    const int64_t tiles = compact_tiles_of_run(work->node, &run->rows, work->steps);
    if (sl_clear_posts(work, err, tiles) != SL_OK)
        return err->status;
    return sl_fused_launch(run, work, tiles, &j, err);
}
