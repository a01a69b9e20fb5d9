/* A run of nodes, as the files of this folder see it. */
#ifndef SL_FUSE_RUN_H
#define SL_FUSE_RUN_H

#include "fuse/fuse.h"
#include "slipstream/fusion.h"

/* More would only take long to compile: by then the trips through memory no longer count. */
enum { SL_MOST_MEMBERS = 32 };

#define SL_FROM_RUN (-1)

typedef struct {
    sl_vertex *vertex;
    int input[SL_MAX_INPUTS]; /* the run's input that each of its own is, or SL_FROM_RUN */
} sl_member;

typedef struct {
    sl_member members[SL_MOST_MEMBERS];
    int count;
    const sl_member *cut, *core, *closer; /* or NULL */
    sl_link from[SL_MAX_INPUTS];
    const sl_edge *in[SL_MAX_INPUTS];
    int inputs;
    sl_rows rows;
} sl_chain;

static inline const sl_node *sl_member_node(const sl_member *member)
{
    return &member->vertex->node;
}

static inline const sl_fusion *sl_member_fusion(const sl_member *member)
{
    return member->vertex->node.stage->fusion;
}

/* The members before `middle` come before the core, and those up to `end` after it. With
 * no core, all come before. The closer is in neither. */
static inline const sl_member *sl_chain_end(const sl_chain *run)
{
    return run->closer ? run->closer : run->members + run->count;
}

static inline const sl_member *sl_chain_middle(const sl_chain *run)
{
    return run->core ? run->core : sl_chain_end(run);
}

/* What reaches the closer, or else the run's output. */
static inline const sl_edge *sl_chain_result(const sl_chain *run)
{
    return &sl_member_node(sl_chain_end(run) - 1)->out[0];
}

static inline bool sl_chain_takes_frames(const sl_chain *run)
{
    bool takes = false;
    for (int m = 0; m < run->count; m++)
        takes |= sl_member_fusion(&run->members[m])->takes_frame;
    return takes;
}

/* chains.c. Both return why the node cannot be added, as a clause, or NULL once it is. */
const char *sl_chain_start(sl_chain *run, sl_vertex *vertex);
const char *sl_chain_extend(sl_chain *run, sl_vertex *vertex, int input);

/* weights.c. The type is NULL if there are none, and then no load may be written. */
const char *sl_weights_type(const sl_chain *run);
sl_status sl_weights_make_table(const sl_chain *run, bool on_gpu, sl_node *fused, sl_error *err);
void sl_weights_write_load(const sl_chain *run, sl_code *code);

/* text.c */
#define SL_FUSED_KERNEL "sl_fused_kernel"
#define SL_LOOP_BEFORE "sl_loop_before"
#define SL_LOOP_AFTER "sl_loop_after"
/* Makes frames [first, end). `out`, and the core's output in `in`, start with the first of them. */
typedef void sl_loop(const sl_arrays *arrays, const void *in, void *out, int64_t first,
                     int64_t end);
void sl_chain_write(const sl_chain *run, sl_code *code);
int sl_chain_threads(const sl_chain *run);
int sl_chain_vector(const sl_chain *run); /* elements that a thread stores at once */

/* The options of the node that stands for a run. */
typedef struct {
    sl_chain chain;
    sl_stage stage;
    sl_op ops[3];
    char *name;
    sl_kernel kernel;
    sl_loop *before, *after; /* on the CPU; NULL where there is nothing to do */
} sl_fused_node;

/* node.c. Makes that node from `run`. */
sl_status sl_fused_vertex_create(const sl_chain *run, sl_vertex **vertex, sl_error *err);

/* The work that a member would get, with no input yet. */
sl_work sl_member_work(const sl_member *member, const sl_work *work);
sl_arrays sl_fused_arrays(const sl_work *work);

/* passes.c: the run's first op on the CPU. */
size_t sl_passes_scratch_bytes(const sl_chain *run, int64_t most_steps);
sl_status sl_passes_prepare(const sl_node *node, const sl_setup *setup, void **handle,
                            sl_error *err);
void sl_passes_release(void *handle);
void sl_passes_run(const sl_work *work);

#endif
