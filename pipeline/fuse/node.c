/* The node that stands for a run. To the planner it is like any other. */
#include "fuse/run.h"

#include "fuse/store.jit.h"
#include "graph/vertex.h"

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

sl_work sl_member_work(const sl_member *member, const sl_work *work)
{
    sl_work own = *work;
    own.node = sl_member_node(member);
    own.options = own.node->options;
    own.table = own.handle = NULL;
    memset(own.in, 0, sizeof own.in);
    own.in[0].frames = work->steps;
    return own;
}

sl_arrays sl_fused_arrays(const sl_work *work)
{
    sl_arrays arrays = {.weights = work->table, .first = work->first};
    for (int i = 0; i < work->node->inputs; i++)
        arrays.in[i] = work->in[i].data;
    return arrays;
}

static sl_status launch_store(const sl_work *work, const sl_fused *run, sl_error *err)
{
    const sl_chain *chain = &((const sl_fused_node *)work->options)->chain;
    sl_store_job job = {work->out[0].data,
                        work->steps * sl_edge_elements(&work->node->out[0]) / run->rows.span, true};
    for (int i = 0; i < work->node->inputs; i++)
        job.aligned &= (uintptr_t)run->arrays.in[i] % 16 == 0;
    const int64_t teams = run->kernel.threads / run->rows.team;
    return sl_fused_launch(run, work,
                           sl_divide_up(job.rows, teams * SL_STORE_ROUNDS * sl_chain_vector(chain)),
                           &job, err);
}

static sl_status launch(const sl_work *work, sl_error *err)
{
    const sl_fused_node *fused = work->options;
    const sl_member *closer = fused->chain.closer;
    const sl_fused run = {fused->chain.rows, fused->kernel, sl_fused_arrays(work)};
    if (!closer)
        return launch_store(work, &run, err);
    const sl_work own = sl_member_work(closer, work);
    return sl_member_fusion(closer)->launch(&own, &run, err);
}

/* A closer's second op, unless it fills a list, needs none of the run's elements. */
static void merge_cpu(const sl_work *work)
{
    const sl_work own = sl_member_work(((const sl_fused_node *)work->options)->chain.closer, work);
    own.node->ops[1].cpu(&own);
}

static sl_status merge_cuda(const sl_work *work, sl_error *err)
{
    const sl_work own = sl_member_work(((const sl_fused_node *)work->options)->chain.closer, work);
    return own.node->ops[1].cuda(&own, err);
}

static void combine(const sl_node *node, void *state, const void *other)
{
    const sl_node *closer = sl_member_node(((const sl_fused_node *)node->options)->chain.closer);
    closer->stage->combine(closer, state, other);
}

static void list_ops(sl_fused_node *fused)
{
    static const sl_op plain[] = {{.name = ""}, {0}};
    const sl_member *closer = fused->chain.closer;
    const sl_op *ops = closer ? sl_member_node(closer)->ops : plain;
    for (int o = 0; ops[o].name; o++) {
        assert(o < 2);
        const bool computes = o == 0 || (ops[o].flags & SL_OP_FILLS);
        const unsigned position =
            computes && sl_chain_takes_frames(&fused->chain) ? SL_OP_POSITION : 0;
        fused->ops[o] =
            (sl_op){ops[o].name, ops[o].flags | position, computes ? sl_passes_run : merge_cpu,
                    computes ? launch : merge_cuda};
    }
}

static sl_status compile(sl_node *node, bool on_gpu, sl_error *err)
{
    sl_fused_node *fused = node->options;
    const sl_chain *run = &fused->chain;
    SL_TRY(sl_weights_make_table(run, on_gpu, node, err));
    if (!sl_code_create(node))
        return sl_out_of_memory(err);
    sl_chain_write(run, node->code);
    SL_TRY(sl_code_compile(node->code, on_gpu, err));
    if (on_gpu) {
        const int threads = sl_chain_threads(run);
        fused->kernel =
            (sl_kernel){SL_FUSED_KERNEL, threads,
                        .shared_bytes = threads / run->rows.team * run->rows.shared_bytes};
        return sl_code_find_kernel(node->code, &fused->kernel, err);
    }
    fused->before = (sl_loop *)sl_code_function(node->code, SL_LOOP_BEFORE);
    fused->after = (sl_loop *)sl_code_function(node->code, SL_LOOP_AFTER);
    fused->stage.prepare = sl_passes_prepare;
    fused->stage.release = sl_passes_release;
    fused->ops[0].flags |= fused->stage.runs_code ? SL_OP_CHECKS : 0;
    return SL_OK;
}

static size_t scratch_bytes(const sl_node *node, int64_t most_steps, bool on_gpu)
{
    const sl_chain *run = &((const sl_fused_node *)node->options)->chain;
    if (!on_gpu)
        return sl_passes_scratch_bytes(run, most_steps);
    return run->closer ? sl_member_fusion(run->closer)
                             ->scratch_bytes(sl_member_node(run->closer), &run->rows, most_steps)
                       : 0;
}

static void destroy(sl_node *node)
{
    free(((sl_fused_node *)node->options)->name);
}

static char *join_names(const sl_chain *run)
{
    size_t bytes = 1;
    for (int m = 0; m < run->count; m++)
        bytes += strlen(run->members[m].vertex->node.name) + 1;
    char *name = malloc(bytes), *end = name;
    for (int m = 0; name && m < run->count; m++)
        end += sprintf(end, "%s%s", m ? "+" : "", run->members[m].vertex->node.name);
    return name;
}

static void copy_chain(sl_chain *to, const sl_chain *from)
{
    *to = *from;
    to->cut = from->cut ? to->members + (from->cut - from->members) : NULL;
    to->core = from->core ? to->members + (from->core - from->members) : NULL;
    to->closer = from->closer ? to->members + (from->closer - from->members) : NULL;
}

static void describe_stage(sl_fused_node *fused, const sl_stage *last)
{
    static const char *const crashes[] = {SL_CODE_CRASHES};
    fused->stage = (sl_stage){
        .name = fused->chain.count > 1 ? "fused" : last->name,
        .outputs = last->outputs,
        .destroy = destroy,
        .faults = crashes,
        .compile = compile,
        .scratch_bytes = scratch_bytes,
        .combine = last->combine ? combine : NULL,
    };
    for (int m = 0; m < fused->chain.count; m++)
        fused->stage.runs_code |= fused->chain.members[m].vertex->node.stage->runs_code;
}

/* It makes what its last member makes, from the steps of its cut. */
static void describe_node(sl_vertex *vertex, sl_fused_node *fused)
{
    const sl_chain *run = &fused->chain;
    sl_node *node = &vertex->node;
    node->name = fused->name;
    node->stage = &fused->stage;
    node->options = fused;
    node->ops = fused->ops;
    node->place = run->members->vertex->node.place;
    node->inputs = run->inputs;
    memcpy(node->in, run->in, sizeof node->in);
    memcpy(vertex->from, run->from, sizeof vertex->from);

    const sl_node *cut = run->cut ? sl_member_node(run->cut) : NULL;
    const int64_t group = node->step.group;
    node->step = cut ? cut->step : node->step;
    node->step.group = group;
    node->table = NULL;
    node->table_bytes = 0;
    vertex->claims = NULL;
    vertex->claim_count = 0;
}

sl_status sl_fused_vertex_create(const sl_chain *run, sl_vertex **vertex, sl_error *err)
{
    sl_fused_node *fused = calloc(1, sizeof *fused);
    *vertex = malloc(sizeof **vertex);
    if (!fused || !*vertex || !(fused->name = join_names(run))) {
        free(fused);
        free(*vertex);
        return sl_out_of_memory(err);
    }
    const sl_vertex *last = run->members[run->count - 1].vertex;
    **vertex = *last;
    copy_chain(&fused->chain, run);
    describe_stage(fused, last->node.stage);
    list_ops(fused);
    describe_node(*vertex, fused);
    return SL_OK;
}
