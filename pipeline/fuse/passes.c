/*
 * A run on the CPU. It is up to four passes: the loop before the core, the core's own op, the loop
 * after it, and the closer's own op. The first three take a few frames at a time, which stay in the
 * first-level cache. A closer that can takes a few groups at a time, for a like reason. The
 * scratch holds
 *
 *     the closer's scratch | its input | the core's scratch | a tile before it | a tile after it
 */
#include "fuse/run.h"

#include <stdlib.h>

enum { TILE_BYTES = 16 << 10, PIECE_BYTES = 64 << 10 };

typedef struct {
    int64_t tile_frames;
    size_t result, core, before, after, end; /* where each starts */
} layout;

/* One slot's. */
typedef struct {
    layout at;
    const sl_stage *core;
    void *handle; /* the core's */
} passes;

static size_t past(size_t start, size_t bytes)
{
    return sl_size_add(start, sl_aligned_bytes(bytes));
}

static size_t own_scratch_bytes(const sl_member *member, int64_t most_steps)
{
    const sl_node *node = member ? sl_member_node(member) : NULL;
    return node && node->stage->scratch_bytes ? node->stage->scratch_bytes(node, most_steps, false)
                                              : 0;
}

static layout lay_out(const sl_chain *run, int64_t most_steps)
{
    const sl_node *core = run->core ? sl_member_node(run->core) : NULL;
    const size_t taken = core ? sl_edge_bytes(core->in[0]) : 0;
    const size_t made = core ? sl_edge_bytes(&core->out[0]) : 0;
    const size_t result = run->closer ? sl_edge_bytes(sl_chain_result(run)) : 0;

    layout at = {.tile_frames = made ? sl_max(1, TILE_BYTES / (int64_t)made) : INT64_MAX};
    at.result = past(0, own_scratch_bytes(run->closer, most_steps));
    at.core = past(at.result, sl_size_multiply(result, (size_t)most_steps));
    at.before = past(at.core, own_scratch_bytes(run->core, at.tile_frames));
    at.after = past(at.before, taken * (size_t)at.tile_frames);
    at.end = sl_size_add(at.after, made * (size_t)at.tile_frames);
    return at;
}

size_t sl_passes_scratch_bytes(const sl_chain *run, int64_t most_steps)
{
    return lay_out(run, most_steps).end;
}

sl_status sl_passes_prepare(const sl_node *node, const sl_setup *setup, void **handle,
                            sl_error *err)
{
    const sl_chain *run = &((const sl_fused_node *)node->options)->chain;
    passes *p = calloc(1, sizeof *p);
    if (!p)
        return sl_out_of_memory(err);
    p->at = lay_out(run, setup->most_steps);
    const sl_node *core = run->core ? sl_member_node(run->core) : NULL;
    if (core && core->stage->prepare) {
        const sl_setup own = {p->at.tile_frames, false, (char *)setup->scratch + p->at.core,
                              p->at.before - p->at.core};
        if (core->stage->prepare(core, &own, &p->handle, err) != SL_OK) {
            free(p);
            return err->status;
        }
        p->core = core->stage;
    }
    *handle = p;
    return SL_OK;
}

void sl_passes_release(void *handle)
{
    passes *p = handle;
    if (p->core && p->core->release)
        p->core->release(p->handle);
    free(p);
}

typedef struct {
    sl_loop *loop;
    const sl_arrays *arrays;
    const char *in;
    char *out;
    size_t in_bytes, out_bytes; /* of a frame */
    int64_t first, end;
} call;

static void make_call(void *argument)
{
    const call *c = argument;
    c->loop(c->arrays, c->in, c->out, c->first, c->end);
}

/* After a crash it goes through the frames again one by one, to name the first at fault. */
static void run_loop(const sl_work *work, call c)
{
    if (!work->node->stage->runs_code) {
        make_call(&c);
        return;
    }
    const int crash = sl_code_guard(make_call, &c);
    if (crash == SL_NO_CRASH)
        return;
    const int64_t end = c.end;
    for (c.end = c.first + 1; c.end < end && sl_code_guard(make_call, &c) == SL_NO_CRASH;) {
        c.first = c.end++;
        c.in = c.in ? c.in + c.in_bytes : NULL;
        c.out += c.out_bytes;
    }
    sl_fault(work->outcome, c.first, crash);
}

/* Frames [from, to) of the batch, as they leave the last element function. */
static void make_results(const sl_work *work, int64_t from, int64_t to, char *results)
{
    const sl_fused_node *fused = work->options;
    const sl_arrays arrays = sl_fused_arrays(work);
    const size_t made = sl_edge_bytes(sl_chain_result(&fused->chain));
    if (!fused->chain.core) {
        run_loop(work, (call){fused->before, &arrays, NULL, results, 0, made, from, to});
        return;
    }
    const passes *p = work->handle;
    char *scratch = work->scratch;
    sl_work own = sl_member_work(fused->chain.core, work);
    own.scratch = scratch + p->at.core;
    own.handle = p->handle;
    const size_t taken = sl_edge_bytes(own.node->in[0]);
    const size_t given = sl_edge_bytes(own.node->out);

    for (int64_t first = from; first < to; first += p->at.tile_frames) {
        const int64_t end = sl_min(first + p->at.tile_frames, to);
        char *result = results + (size_t)(first - from) * made;
        own.steps = own.in[0].frames = own.out[0].frames = end - first;
        own.in[0].data = fused->before ? scratch + p->at.before
                                       : (char *)work->in[0].data + (size_t)first * taken;
        own.out[0].data = fused->after ? scratch + p->at.after : result;
        if (fused->before)
            run_loop(work,
                     (call){fused->before, &arrays, NULL, own.in[0].data, 0, taken, first, end});
        own.node->ops->cpu(&own);
        if (fused->after)
            run_loop(work, (call){fused->after, &arrays, own.out[0].data, result, given, made,
                                  first, end});
    }
}

/* The steps that the closer gets at once. */
static int64_t piece_steps(const sl_chain *run, const sl_work *work, int64_t group)
{
    const bool is_whole = group != SL_ALL && work->pending == 0 && work->steps % group == 0;
    if (!is_whole || !sl_member_fusion(run->closer)->takes_pieces)
        return work->steps;
    const int64_t steps = sl_divide_up(PIECE_BYTES, (int64_t)sl_edge_bytes(sl_chain_result(run)));
    return sl_divide_up(steps, group) * group;
}

void sl_passes_run(const sl_work *work)
{
    const sl_chain *run = &((const sl_fused_node *)work->options)->chain;
    if (!run->closer) {
        make_results(work, 0, work->steps, work->out[0].data);
        return;
    }
    sl_work own = sl_member_work(run->closer, work);
    own.in[0].data = (char *)work->scratch + ((const passes *)work->handle)->at.result;
    const int64_t group = own.node->step.group ? own.node->step.group : 1;
    const int64_t piece = piece_steps(run, work, group);
    if (piece >= work->steps) {
        make_results(work, 0, work->steps, own.in[0].data);
        own.node->ops->cpu(&own);
        return;
    }
    for (int64_t first = 0; first < work->steps; first += piece) {
        own.steps = own.in[0].frames = sl_min(piece, work->steps - first);
        own.out[0].frames = own.steps / group;
        own.out[0].data =
            (char *)work->out[0].data + (size_t)(first / group) * sl_edge_bytes(own.node->out);
        make_results(work, first, first + own.steps, own.in[0].data);
        own.node->ops->cpu(&own);
    }
}
