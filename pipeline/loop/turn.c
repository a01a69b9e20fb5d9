/* One turn of a loop's body: the ops of its nodes, one after another. */
#include "loop/slot.h"

static void *address_of(const sl_body *body, const sl_body_frames *frames, sl_link link)
{
    if (link.node < body->loop->node.inputs)
        return frames->in[link.node];
    if (sl_body_is_next(body->loop->body, link))
        return frames->next;
    return body->scratch + body->layout.places[link.node].out[link.port];
}

const void *sl_body_until_frames(const sl_body *body, const sl_body_frames *frames)
{
    const sl_vertex *sink = sl_body_sink(body->loop->body);
    return sink->node.inputs > 1 ? address_of(body, frames, sink->from[1]) : NULL;
}

static sl_work member_work(const sl_body *body, const sl_work *work, const sl_body_frames *frames,
                           int n, const sl_op *op)
{
    const sl_vertex *member = body->loop->body->vertices[n];
    const sl_node *node = &member->node;
    const sl_body_place *place = &body->layout.places[n];
    sl_work own = {
        .node = node,
        .options = node->options,
        .steps = frames->frames,
        .first = op->flags & SL_OP_POSITION ? work->first + frames->skipped : 0,
        .table = node->table ? (const char *)work->table + place->table : NULL,
        .scratch = body->scratch + place->scratch,
        .handle = body->handles[n],
        .outcome = work->outcome + n,
        .stream = work->stream,
        .limits = work->limits,
        .watcher = work->watcher,
    };
    for (int i = 0; i < node->inputs; i++)
        own.in[i] = (sl_frames){address_of(body, frames, member->from[i]), .frames = own.steps};
    for (int port = 0; port < node->outputs; port++)
        own.out[port] =
            (sl_frames){address_of(body, frames, (sl_link){n, port}), .frames = own.steps};
    return own;
}

bool sl_body_run_cpu(const sl_body *body, const sl_work *work, const sl_body_frames *frames)
{
    SL_FOR_MEMBERS (n, body->loop) {
        for (const sl_op *op = body->loop->body->vertices[n]->node.ops; op->name; op++) {
            sl_outcome outcome = {0};
            sl_work own = member_work(body, work, frames, n, op);
            own.outcome = &outcome;
            op->cpu(&own);
            if (outcome.fault) {
                sl_fault(work->outcome + n, frames->skipped + sl_fault_frame(outcome.fault),
                         sl_fault_number(outcome.fault));
                return false;
            }
        }
    }
    return true;
}

sl_status sl_body_run_cuda(const sl_body *body, const sl_work *work, const sl_body_frames *frames,
                           sl_error *err)
{
    SL_FOR_MEMBERS (n, body->loop) {
        for (const sl_op *op = body->loop->body->vertices[n]->node.ops; op->name; op++) {
            const sl_work own = member_work(body, work, frames, n, op);
            SL_TRY(op->cuda(&own, err));
        }
    }
    return SL_OK;
}
