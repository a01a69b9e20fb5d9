/* Lists one batch's ops, each with what it reads and writes. */
#include "plan/steps.h"

#include <assert.h>
#include <stdlib.h>

typedef struct {
    sl_plan *plan;
    int *counter; /* by node: the op that its list's first readers must hear from, or SL_NONE */
} lister;

static sl_plan_op *add(sl_plan *plan, sl_action action, sl_link owner, sl_side side)
{
    const bool is_copy = action == SL_DO_UPLOAD || action == SL_DO_DOWNLOAD;
    const bool is_io = action == SL_DO_READ || action == SL_DO_WRITE;
    sl_plan_op *op = &plan->ops[plan->op_count++];
    *op = (sl_plan_op){
        .action = action,
        .owner = owner,
        .side = side,
        .on_host = is_io || (!is_copy && side != sl_plan_device_side(plan)),
        .varies = is_copy && !plan->pinned, /* the host takes part in a pageable copy */
        .sized_by = SL_NONE,
    };
    return op;
}

static void touch(sl_plan_op *op, int buffer, bool writes)
{
    if (buffer == SL_NONE)
        return;
    assert(op->access_count < SL_MAX_ACCESSES);
    op->accesses[op->access_count++] = (sl_access){buffer, writes};
}

static void read_edge(const lister *l, sl_plan_op *op, sl_link edge, sl_side side, bool looks_back)
{
    const sl_node_plan *maker = &l->plan->nodes[edge.node];
    const sl_store *store = &maker->store[edge.port][side];
    touch(op, store->frames, false);
    touch(op, store->offsets, false);
    touch(op, looks_back ? store->front : SL_NONE, false);

    const bool is_list = sl_graph_edge(l->plan->graph, edge)->fields > 0;
    op->varies |= is_list || l->plan->buffers[store->frames].kind == SL_BUFFER_PRELOAD;
    if (is_list && side == maker->home[edge.port] && !op->on_host)
        op->sized_by = l->counter[edge.node];
}

static void write_edge(const sl_plan *plan, sl_plan_op *op, sl_link edge, sl_side side)
{
    const sl_store *store = &plan->nodes[edge.node].store[edge.port][side];
    touch(op, store->frames, true);
    touch(op, store->offsets, true);
}

/* An op that reads all of a node's inputs and writes all its outputs. */
static sl_plan_op *add_for_node(const lister *l, sl_action action, int n)
{
    const sl_vertex *v = l->plan->graph->vertices[n];
    const sl_node_plan *p = &l->plan->nodes[n];
    sl_plan_op *op = add(l->plan, action, (sl_link){n, 0}, p->side);
    for (int i = 0; i < v->node.inputs; i++)
        read_edge(l, op, v->from[i], p->side, p->history[i] > 0);
    for (int port = 0; port < v->node.outputs; port++)
        write_edge(l->plan, op, (sl_link){n, port}, p->side);
    return op;
}

static bool list_may_overflow(const sl_plan *plan, int n)
{
    const sl_node_plan *p = &plan->nodes[n];
    return plan->buffers[p->store[0][p->side].frames].bytes <
           sl_list_worst_bytes(plan, (sl_link){n, 0});
}

static void add_computing(const lister *l, int n)
{
    sl_plan *plan = l->plan;
    const sl_node *node = &plan->graph->vertices[n]->node;
    const sl_node_plan *p = &plan->nodes[n];
    for (const sl_op *spec = node->ops; spec->name; spec++) {
        if ((spec->flags & SL_OP_FILLS) && !list_may_overflow(plan, n))
            continue;
        sl_plan_op *op = add_for_node(l, SL_DO_NODE, n);
        op->op = spec;
        touch(op, p->scratch, true);
        touch(op, p->pool, true);
        touch(op, p->table, false);
        if (spec->flags & SL_OP_STATE) {
            touch(op, p->state, true);
            touch(op, plan->zeros[p->side], false);
        }
        touch(op, p->cuts[SL_HOST], false);
        touch(op, p->cuts[SL_DEVICE], spec == node->ops);
        for (int side = 0; side < SL_SIDES && sl_op_has_outcome(op); side++)
            touch(op, p->outcome[side], true);

        const bool told_total = (spec->flags & SL_OP_STATE) && node->step.group == SL_ALL;
        op->varies |= told_total || (spec->flags & (SL_OP_POSITION | SL_OP_FILLS));
        if (spec > node->ops && (spec[-1].flags & SL_OP_REPEATS))
            op->sized_by = plan->op_count - 2;
        if (spec->flags & SL_OP_COUNTS)
            l->counter[n] = plan->op_count - 1;
        if (spec->flags & SL_OP_FILLS) {
            op->sized_by = l->counter[n];
            l->counter[n] = SL_NONE; /* whatever follows this op follows the count too */
        }
    }
}

static void add_carry(sl_plan *plan, sl_link edge, sl_side side)
{
    const sl_store *store = &plan->nodes[edge.node].store[edge.port][side];
    if (store->carry == SL_NONE)
        return;
    sl_plan_op *op = add(plan, SL_DO_CARRY, edge, side);
    touch(op, store->frames, false);
    touch(op, store->front, true);
    touch(op, store->carry, true);
    touch(op, plan->zeros[side], false);
}

/* Brings an edge's new frames to all its readers. */
static void add_delivery(const lister *l, sl_link edge)
{
    const sl_node_plan *p = &l->plan->nodes[edge.node];
    const sl_side home = p->home[edge.port], away = home == SL_HOST ? SL_DEVICE : SL_HOST;
    if (p->store[edge.port][home].frames == SL_NONE)
        return;
    add_carry(l->plan, edge, home);
    if (p->store[edge.port][away].frames == SL_NONE)
        return;
    sl_plan_op *op = add(l->plan, away == SL_DEVICE ? SL_DO_UPLOAD : SL_DO_DOWNLOAD, edge, away);
    read_edge(l, op, edge, home, false);
    write_edge(l->plan, op, edge, away);
    add_carry(l->plan, edge, away);
}

static void add_all(const lister *l)
{
    const sl_graph *graph = l->plan->graph;
    for (int n = 0; n < graph->count; n++) {
        const sl_node *node = &graph->vertices[n]->node;
        l->counter[n] = SL_NONE;
        if (node->inputs > 0 || sl_node_computes(node))
            continue;
        if (node->source.preload == SL_PRELOAD_NO)
            add_for_node(l, SL_DO_READ, n)->in_order = !node->source.seekable || node->source.paced;
        else if (node->source.paced) /* it only waits until the frames are due */
            add(l->plan, SL_DO_READ, (sl_link){n, 0}, SL_HOST)->in_order = true;
    }
    for (int n = 0; n < graph->count; n++) {
        const sl_node *node = &graph->vertices[n]->node;
        if (node->stage->write)
            add_for_node(l, SL_DO_WRITE, n)->in_order = true;
        else if (sl_node_computes(node))
            add_computing(l, n);
        for (int port = 0; port < node->outputs; port++)
            add_delivery(l, (sl_link){n, port});
    }
}

/* `writer` has room for a number for each buffer. Returns the last round. */
static int count_rounds(sl_plan *plan, int *writer)
{
    int last = 0;
    for (int b = 0; b < plan->buffer_count; b++)
        writer[b] = SL_NONE;
    for (int i = 0; i < plan->op_count; i++) {
        sl_plan_op *op = &plan->ops[i];
        for (const sl_access *a = op->accesses; a < op->accesses + op->access_count; a++) {
            const int w = writer[a->buffer];
            if (w != SL_NONE && w != i) {
                const bool trip = !plan->ops[w].on_host && (op->on_host || op->sized_by == w);
                op->round = (int)sl_max(op->round, plan->ops[w].round + trip);
            }
            if (a->writes)
                writer[a->buffer] = i;
        }
        last = (int)sl_max(last, op->round);
    }
    return last;
}

/* Puts all that can be issued without hearing from a stream before all that cannot, so that no
 * stream is held up behind a trip to the host. */
static sl_status sort_by_round(sl_plan *plan, sl_error *err)
{
    sl_plan_op *sorted = calloc((size_t)plan->op_count + 1, sizeof *sorted);
    int *numbers = calloc((size_t)sl_max(plan->buffer_count, plan->op_count) + 1, sizeof *numbers);
    if (!sorted || !numbers) {
        free(sorted);
        free(numbers);
        return sl_out_of_memory(err);
    }
    const int last_round = count_rounds(plan, numbers);
    int count = 0;
    for (int key = 0; key <= 2 * last_round + 1; key++) {
        for (int i = 0; i < plan->op_count; i++) {
            if (2 * plan->ops[i].round + !plan->ops[i].on_host != key)
                continue;
            sl_plan_op *op = &sorted[numbers[i] = count++];
            *op = plan->ops[i];
            if (op->sized_by != SL_NONE)
                op->sized_by = numbers[op->sized_by];
        }
    }
    free(numbers);
    free(plan->ops);
    plan->ops = sorted;
    return SL_OK;
}

sl_status sl_ops_list(sl_plan *plan, sl_error *err)
{
    size_t most = 1;
    for (int n = 0; n < plan->graph->count; n++) {
        const sl_node *node = &plan->graph->vertices[n]->node;
        most += 1 + 3 * (size_t)node->outputs; /* a read or a write; a copy and two carries */
        for (int op = 0; sl_node_computes(node) && node->ops[op].name; op++)
            most++;
    }
    plan->ops = calloc(most, sizeof *plan->ops);
    const lister l = {plan, plan->ops ? calloc(most, sizeof(int)) : NULL};
    if (!l.counter)
        return sl_out_of_memory(err);
    add_all(&l);
    free(l.counter);
    return sort_by_round(plan, err);
}
