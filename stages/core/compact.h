/* What the files of `compact` share. */
#ifndef SL_STAGES_COMPACT_H
#define SL_STAGES_COMPACT_H

#include "core/compact.jit.h"
#include "slipstream/fusion.h"

#ifdef __cplusplus
extern "C" {
#endif

compact_test sl_compact_test_nonzero(sl_type type);
/* Passes what lies strictly between the bounds when converted to f64. Either may be NULL. */
compact_test sl_compact_test_between(sl_type type, const double *above, const double *below);

typedef struct {
    double above, below;
    compact_layout layout;
} compact_options;

/* A tile of a fused run holds whole rows. */
static inline int64_t compact_tiles_of_run(const sl_node *node, const sl_rows *rows, int64_t frames)
{
    const int64_t each = COMPACT_TILE((int64_t)sl_type_bytes(node->in[0]->type)) / rows->span;
    const size_t count =
        sl_size_multiply((size_t)frames, (size_t)(sl_edge_elements(node->in[0]) / rows->span));
    return (int64_t)(count / (size_t)each + (count % (size_t)each > 0));
}

sl_status sl_compact_cuda(const sl_work *work, sl_error *err);
sl_status sl_compact_fused_cuda(const sl_work *work, const sl_fused *run, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
