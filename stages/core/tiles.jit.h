/* The tiles of tile_scan.jit.cuh, as the host sees them too. */
#ifndef SL_STAGES_TILES_JIT_H
#define SL_STAGES_TILES_JIT_H

#include "slipstream/element.jit.h"

enum {
    SL_TILE_THREADS = 256,
    SL_SMALLEST_TILE = 2048, /* elements */
};

/* What one tile tells those after it. */
typedef struct SL_ALIGNED(16) {
    uint64_t halves[2];
} sl_tile_post;

#endif
