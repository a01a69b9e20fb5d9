/*
 * What a stage with the role SL_LOOP is given: its body, to run as often as it likes.
 *
 * Port 0 of such a node is the current value. The nodes from there to those that its options `next`
 * and `until` name are the body. The engine takes them out of the graph, and fuses them. Input 0 is
 * the first value, and the others are the edges that the body reads from outside.
 */
#ifndef SLIPSTREAM_BODY_H
#define SLIPSTREAM_BODY_H

#include "slipstream/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sl_body sl_body; /* one slot's */

/* From `shape` on. The second is NULL if the option was not given. */
const sl_edge *sl_body_next(const sl_node *loop);
const sl_edge *sl_body_until(const sl_node *loop);

/* In `compile`: gives the node its table and its cost. Says whether sl_body_record will work. */
sl_status sl_body_compile(sl_node *loop, bool on_gpu, bool *can_record, sl_error *err);

/* As their namesakes in sl_stage. The scratch is 256-byte aligned. */
size_t sl_body_scratch_bytes(const sl_node *loop, int64_t most_steps, bool on_gpu);
sl_status sl_body_prepare(const sl_node *loop, const sl_setup *setup, sl_body **body,
                          sl_error *err);
void sl_body_release(sl_body *body);

/* Some of a batch's frames, for one turn. Each address is that of the first of them. */
typedef struct {
    int64_t skipped, frames;
    void *in[SL_MAX_INPUTS]; /* in[0] is the current value */
    void *next;              /* 256-byte aligned, with room for `most_steps` */
} sl_body_frames;

/* Where a turn leaves `until`, or NULL. */
const void *sl_body_until_frames(const sl_body *body, const sl_body_frames *frames);

/* One turn, from within an op that is SL_OP_POSITION and SL_OP_CHECKS. On the CPU it returns false
 * if a node found bad data. */
bool sl_body_run_cpu(const sl_body *body, const sl_work *work, const sl_body_frames *frames);
sl_status sl_body_run_cuda(const sl_body *body, const sl_work *work, const sl_body_frames *frames,
                           sl_error *err);

/* Issues one turn and the test after it. A kernel ends the loop by giving `condition` and 0 to
 * cudaGraphSetConditional. Its addresses may depend only on the slot. */
typedef sl_status sl_turn_issuer(const sl_work *work, unsigned long long condition, sl_error *err);

/* On the GPU: makes a graph that repeats what `issue` issues, unless there is one for so many
 * steps; and launches that graph. */
sl_status sl_body_record(sl_body *body, const sl_work *work, sl_turn_issuer *issue, sl_error *err);
sl_status sl_body_repeat(const sl_body *body, const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
