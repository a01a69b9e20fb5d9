/* The rules for what may follow what in a run. */
#include "fuse/run.h"

/* Work before a cut is done again for each frame that overlaps it. */
enum { MOST_REPEATS = 8 };

static const sl_rows single_elements = {.span = 1, .team = 1};

static bool has_kernel(const sl_chain *run)
{
    return sl_member_fusion(run->members)->role == SL_FUSE_KERNEL;
}

static const char *role_obstacle(const sl_chain *run, const sl_node *node)
{
    switch (node->stage->fusion->role) {
    case SL_FUSE_KERNEL:
        return "a kernel needs whole frames in memory";
    case SL_FUSE_CUT:
        if (run->cut || run->core || has_kernel(run))
            return "only element functions can come before its frames are cut";
        return node->step.look > MOST_REPEATS * node->step.advance
                   ? "its frames overlap so much that the work before it would be repeated"
                   : NULL;
    case SL_FUSE_CORE:
        return run->core || has_kernel(run) ? "a run holds one transform or kernel" : NULL;
    default:
        return NULL;
    }
}

static const char *inputs_obstacle(const sl_chain *run, const sl_node *node, int input)
{
    if (node->inputs > 1 && run->cut)
        return "its other inputs do not come at the rate of the run's";
    if (run->inputs + node->inputs - 1 > SL_MAX_INPUTS)
        return "the run would have too many inputs";
    if (node->stage->fusion->role == SL_FUSE_ELEMENT &&
        sl_edge_elements(node->in[input]) != sl_edge_elements(&node->out[0]))
        return "it uses one value for a whole frame";
    return NULL;
}

static const char *add(sl_chain *run, sl_vertex *vertex, int input)
{
    const sl_node *node = &vertex->node;
    const sl_fusion *fusion = node->stage->fusion;
    const char *obstacle = fusion->obstacle ? fusion->obstacle(node, &run->rows) : NULL;
    if (obstacle)
        return obstacle;
    sl_member *member = &run->members[run->count++];
    member->vertex = vertex;
    for (int i = 0; i < node->inputs; i++) {
        member->input[i] = i == input ? SL_FROM_RUN : run->inputs;
        if (i != input) {
            run->from[run->inputs] = vertex->from[i];
            run->in[run->inputs++] = node->in[i];
        }
    }
    if (fusion->role == SL_FUSE_CUT)
        run->cut = member;
    if (fusion->role == SL_FUSE_CLOSER)
        run->closer = member;
    if (fusion->role == SL_FUSE_CORE) {
        run->core = member;
        run->rows = fusion->rows(node);
    }
    return NULL;
}

const char *sl_chain_start(sl_chain *run, sl_vertex *vertex)
{
    *run = (sl_chain){.rows = single_elements};
    const sl_fusion *fusion = vertex->node.stage->fusion;
    if (!fusion || fusion->role == SL_FUSE_CLOSER)
        return "it cannot start a run";
    return add(run, vertex, SL_FROM_RUN);
}

const char *sl_chain_extend(sl_chain *run, sl_vertex *vertex, int input)
{
    const sl_vertex *last = run->members[run->count - 1].vertex;
    const sl_node *node = &vertex->node;
    if (!node->stage->fusion)
        return "its stage does not fuse";
    if (vertex->on_cpu != last->on_cpu)
        return "only one of the two is on the CPU";
    if (vertex->stream != last->stream)
        return "it is on another stream";
    if (run->count == SL_MOST_MEMBERS)
        return "the run is as long as one may be";
    const char *obstacle = role_obstacle(run, node);
    obstacle = obstacle ? obstacle : inputs_obstacle(run, node, input);
    return obstacle ? obstacle : add(run, vertex, input);
}
