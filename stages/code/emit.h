/* A kernel that emits: its options as a list, and the two sides that run it. */
#ifndef SL_STAGES_EMIT_H
#define SL_STAGES_EMIT_H

#include "code/emit.jit.h"
#include "code/user.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { EMIT_FIRST_PASS, EMIT_SCAN, EMIT_GATHER, EMIT_REST, EMIT_KERNELS };

/* Makes the walk's frames, and sets the offset of each frame after one. */
typedef void emit_loop(const void *const *in, int64_t *offsets, emit_walk *walk);

typedef struct {
    int strategy;
    int64_t most;

    /* Settled by `shape` and `compile`. */
    int64_t indices; /* in a frame */
    sl_kernel kernels[EMIT_KERNELS];
    emit_loop *loop;
} emit_options;

extern const char *const sl_emit_faults[];

sl_status sl_emit_shape(sl_node *node, sl_error *err);
sl_status sl_emit_compile(sl_node *node, bool on_gpu, sl_error *err);
size_t sl_emit_scratch_bytes(const sl_node *node, int64_t most_steps, bool on_gpu);
size_t sl_emit_pool_bytes(const sl_node *node, int64_t most_steps);

void sl_emit_write(const sl_node *node, sl_code *code);
extern const char *const sl_emit_kernel_names[EMIT_KERNELS];
#define SL_EMIT_LOOP "sl_emit_loop"

void sl_emit_count_cpu(const sl_work *work);
void sl_emit_fill_cpu(const sl_work *work);
sl_status sl_emit_count_cuda(const sl_work *work, sl_error *err);
sl_status sl_emit_fill_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
