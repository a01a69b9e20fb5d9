/* What the CPU and the GPU share of `lookup`. */
#ifndef SL_STAGES_LOOKUP_H
#define SL_STAGES_LOOKUP_H

#include "core/indices.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { LOOKUP_OUTSIDE };

typedef struct {
    int64_t indices, entries; /* in a frame */
    int64_t entry_bytes;
} lookup_sizes;

lookup_sizes sl_lookup_sizes(const sl_node *node);

sl_status sl_lookup_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
