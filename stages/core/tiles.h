/* What planning must know of tile_scan.cuh, with or without a GPU. */
#ifndef SL_STAGES_TILES_H
#define SL_STAGES_TILES_H

#include "core/tiles.jit.h"
#include "slipstream/stage.h"

/* The scratch for one pass over `frames` frames of `each` elements. */
static inline size_t sl_tile_posts_bytes(int64_t frames, int64_t each)
{
    const size_t elements = sl_size_multiply((size_t)frames, (size_t)each);
    return (elements / SL_SMALLEST_TILE + 1) * sizeof(sl_tile_post);
}

#endif
