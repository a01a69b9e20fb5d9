/* Turns an op and a batch's counts into addresses and sizes. */
#include "run/state.h"

#include <string.h>

static void *address_of(const sl_running *run, const sl_slot *slot, int buffer)
{
    return buffer == SL_NONE ? NULL : sl_block_of(run, slot, buffer)->data;
}

/* The batch's new frames of one edge, in one memory. */
static sl_frames new_frames(const sl_running *run, const sl_slot *slot, sl_link edge, sl_side side)
{
    const sl_store *store = &run->plan->nodes[edge.node].store[edge.port][side];
    const sl_edge *spec = sl_graph_edge(run->plan->graph, edge);
    const sl_count *count = &slot->counts[edge.node];
    const int64_t position = count->made_before + count->made_lost;
    char *data = address_of(run, slot, store->frames);
    if (run->plan->buffers[store->frames].kind == SL_BUFFER_PRELOAD)
        data += (size_t)sl_preload_index(run, edge, position) * sl_edge_bytes(spec);
    return (sl_frames){data, count->made, address_of(run, slot, store->offsets),
                       spec->fields > 0 ? slot->shares[edge.node].records : 0};
}

static size_t bytes_of(const sl_edge *edge, const sl_frames *frames)
{
    return (size_t)(edge->fields > 0 ? frames->records : frames->frames) * sl_edge_bytes(edge);
}

static void add_copy(const sl_running *run, sl_command *command, void *to, int to_buffer,
                     const void *from, int from_buffer, size_t bytes)
{
    const sl_buffer *buffers = run->plan->buffers;
    if (bytes > 0)
        command->copies[command->copy_count++] =
            (sl_copy){to, from, bytes, buffers[to_buffer].memory, buffers[from_buffer].memory};
}

static void build_crossing(const sl_running *run, const sl_slot *slot, const sl_plan_op *op,
                           sl_command *command)
{
    const sl_node_plan *p = &run->plan->nodes[op->owner.node];
    const sl_side home = p->home[op->owner.port];
    const sl_store *stores = p->store[op->owner.port];
    const sl_frames from = new_frames(run, slot, op->owner, home);
    const sl_frames to = new_frames(run, slot, op->owner, op->side);
    add_copy(run, command, to.data, stores[op->side].frames, from.data, stores[home].frames,
             bytes_of(sl_graph_edge(run->plan->graph, op->owner), &from));
    if (from.offsets && from.frames > 0)
        add_copy(run, command, to.offsets, stores[op->side].offsets, from.offsets,
                 stores[home].offsets, (size_t)(from.frames + 1) * sizeof(int64_t));
}

/* Puts the carry in front of the new frames, then saves the end of the whole for the next batch. */
static void build_carry(const sl_running *run, const sl_slot *slot, const sl_plan_op *op,
                        sl_command *command)
{
    const sl_store *store = &run->plan->nodes[op->owner.node].store[op->owner.port][op->side];
    const sl_frames fresh = new_frames(run, slot, op->owner, op->side);
    const size_t fresh_bytes = bytes_of(sl_graph_edge(run->plan->graph, op->owner), &fresh);
    const sl_block *carry = sl_block_of(run, slot, store->carry);
    char *front = address_of(run, slot, store->front);
    const bool restarts = slot->file > 0 && slot->counts[op->owner.node].made_before == 0;
    const int earlier = restarts ? run->plan->zeros[op->side] : store->carry;
    if (slot->whole)
        return;
    add_copy(run, command, front, store->front, address_of(run, slot, earlier), earlier,
             carry->bytes);
    if (fresh_bytes > 0)
        add_copy(run, command, carry->data, store->carry, front + fresh_bytes, store->front,
                 carry->bytes);
}

static void add_frames(const sl_running *run, const sl_slot *slot, int n, sl_task *task)
{
    const sl_graph *graph = run->plan->graph;
    const sl_vertex *v = graph->vertices[n];
    const sl_node_plan *p = &run->plan->nodes[n];
    for (int i = 0; i < v->node.inputs; i++) {
        const sl_edge *edge = v->node.in[i];
        const sl_reach reach = sl_counts_reach(graph, slot->counts, n, i);
        const int64_t unit_bytes = (int64_t)sl_edge_bytes(edge) / sl_units_per_frame(&v->node);
        sl_frames *in = &task->work.in[i];
        *in = new_frames(run, slot, v->from[i], p->side);
        in->frames = reach.length;
        if (edge->fields == 0)
            in->data = (char *)in->data + reach.start * unit_bytes;
        task->bytes += sl_input_bytes(&v->node, i, in);
    }
    for (int port = 0; port < v->node.outputs; port++) {
        const sl_edge *edge = &v->node.out[port];
        sl_frames *out = &task->work.out[port];
        *out = new_frames(run, slot, (sl_link){n, port}, p->side);
        task->bytes += bytes_of(edge, out);
        if (edge->fields > 0)
            out->records =
                (int64_t)(slot->blocks[p->store[port][p->side].frames].bytes / sl_edge_bytes(edge));
    }
}

/* Memory that the host or an earlier stream has left, brought up to date ahead of a task. */
static void copy_before(const sl_running *run, const sl_slot *slot, int to, int from,
                        sl_command *command)
{
    const sl_buffer *buffers = run->plan->buffers;
    command->before = (sl_copy){address_of(run, slot, to), address_of(run, slot, from),
                                buffers[to].bytes, buffers[to].memory, buffers[from].memory};
}

static bool is_first_with_state(const sl_node *node, const sl_op *op)
{
    const sl_op *first = node->ops;
    while (first < op && !(first->flags & SL_OP_STATE))
        first++;
    return first == op && (op->flags & SL_OP_STATE);
}

/* What many files add to a node's task. Whole ones leave no state, but need their cuts. */
static void add_files(const sl_running *run, const sl_slot *slot, const sl_plan_op *op,
                      sl_command *command)
{
    sl_work *work = &command->task.work;
    const sl_node_plan *p = &run->plan->nodes[op->owner.node];
    if (op->action == SL_DO_WRITE) {
        work->file = slot->file;
    } else if (slot->whole) {
        work->cuts = address_of(run, slot, p->cuts[p->side]);
        if (p->cuts[SL_DEVICE] != SL_NONE && op->op == work->node->ops)
            copy_before(run, slot, p->cuts[SL_DEVICE], p->cuts[SL_HOST], command);
    } else if (slot->file > 0 && work->starts && work->node->state_bytes > 0 &&
               is_first_with_state(work->node, op->op)) {
        copy_before(run, slot, p->state, run->plan->zeros[p->side], command);
    }
}

/* A sink hears of each of many files, even of one that gave it nothing. */
static bool has_work(const sl_running *run, const sl_slot *slot, const sl_plan_op *op)
{
    const sl_count *count = &slot->counts[op->owner.node];
    if (count->steps > 0 || count->made > 0)
        return true;
    return op->action == SL_DO_WRITE && slot->last && slot->files > 0 &&
           sl_graph_files(run->plan->graph) > 1;
}

static void build_task(const sl_running *run, const sl_slot *slot, const sl_plan_op *op,
                       sl_command *command)
{
    const int n = op->owner.node;
    const sl_node *node = sl_node_of(run, n);
    const sl_node_plan *p = &run->plan->nodes[n];
    const sl_count *count = &slot->counts[n];
    const unsigned flags = op->op ? op->op->flags : SL_OP_POSITION;
    if (!has_work(run, slot, op) || sl_op_rests(run, slot, op) ||
        ((flags & SL_OP_FILLS) && !slot->shares[n].overflowed))
        return;

    sl_work *work = &command->task.work;
    command->task.op = op->op;
    work->node = node;
    work->options = node->options;
    add_frames(run, slot, n, &command->task);
    work->steps = count->steps;
    work->first = flags & SL_OP_POSITION ? count->steps_before + count->steps_lost : 0;
    if (node->step.group > 0)
        work->pending = count->steps_before % node->step.group;
    else if (node->step.group == SL_ALL && (flags & SL_OP_STATE))
        work->pending = count->steps_before;
    work->starts = count->steps_before == 0;
    work->last = slot->last;
    work->warms_up = run->admitted == 0;
    work->resumes = slot->turns[op - run->plan->ops].resumes;
    work->table = address_of(run, slot, p->table);
    work->scratch = address_of(run, slot, p->scratch);
    work->pool = address_of(run, slot, p->pool);
    work->pool_bytes = p->pool == SL_NONE ? 0 : slot->blocks[p->pool].bytes;
    work->state = flags & SL_OP_STATE ? address_of(run, slot, p->state) : NULL;
    work->handle = slot->shares[n].handle;
    work->outcome = address_of(run, slot, p->outcome[p->side]);
    add_files(run, slot, op, command);

    /* A merge follows the op that did the heavy work, and touches only its results. */
    if (node->step.group && op->op != node->ops)
        command->task.bytes = sl_edge_bytes(&node->out[0]);
    if (sl_op_has_outcome(op) && p->side == SL_DEVICE)
        add_copy(run, command, address_of(run, slot, p->outcome[SL_HOST]), p->outcome[SL_HOST],
                 work->outcome, p->outcome[SL_DEVICE],
                 run->plan->buffers[p->outcome[SL_HOST]].bytes);
}

void sl_command_build(const sl_running *run, const sl_slot *slot, int number, sl_command *command)
{
    const sl_plan_op *op = &run->plan->ops[number];
    memset(command, 0, sizeof *command);
    if (op->action == SL_DO_NODE || op->action == SL_DO_WRITE)
        build_task(run, slot, op, command);
    else if (op->action == SL_DO_CARRY)
        build_carry(run, slot, op, command);
    else
        build_crossing(run, slot, op, command);
}

size_t sl_command_bytes(const sl_command *command)
{
    if (command->task.work.node)
        return command->task.bytes;
    return command->copies[0].bytes + command->copies[1].bytes;
}
