#include "report/plan.h"

#include "graph/body.h"
#include "report/json.h"
#include "report/plan_words.h"

typedef json_t *item_maker(const sl_plan *plan, int index);

static void set_array(json_t *root, const char *key, const sl_plan *plan, int count,
                      item_maker *make)
{
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        json_array_append_new(array, make(plan, i));
    json_object_set_new(root, key, array);
}

static json_t *index_json(int index)
{
    return index == SL_NONE ? json_null() : json_integer(index);
}

static json_t *edge_json(const sl_graph *graph, sl_link link)
{
    const sl_edge *edge = sl_graph_edge(graph, link);
    json_t *item = json_object();
    json_t *parts = json_array();
    sl_json_set_text(item, "name", sl_graph_edge_name(graph, link).text);
    sl_json_set_text(item, "type", edge->fields > 0 ? "list" : sl_type_name(edge->type));
    for (int f = 0; f < edge->fields; f++)
        json_array_append_new(parts, json_pack("{so ss}", "name", sl_json_text(edge->field[f].name),
                                               "type", sl_type_name(edge->field[f].type)));
    for (int a = 0; edge->fields == 0 && a < edge->shape.rank; a++)
        json_array_append_new(parts, json_integer(edge->shape.size[a]));
    json_object_set_new(item, edge->fields > 0 ? "fields" : "shape", parts);
    json_object_set_new(item, "rate", edge->rate > 0 ? json_real(edge->rate) : json_null());
    return item;
}

static json_t *vertex_json(const sl_graph *graph, int n, sl_side side)
{
    const sl_vertex *vertex = graph->vertices[n];
    json_t *from = json_array();
    json_t *outputs = json_array();
    for (int i = 0; i < vertex->node.inputs; i++)
        json_array_append_new(from, sl_json_text(sl_graph_edge_name(graph, vertex->from[i]).text));
    for (int port = 0; port < vertex->node.outputs; port++)
        json_array_append_new(outputs, edge_json(graph, (sl_link){n, port}));
    json_t *item = json_pack("{so ss ss so so}", "name", sl_json_text(vertex->node.name), "stage",
                             vertex->node.stage->name, "on", sl_words_side(side), "from", from,
                             "outputs", outputs);
    json_t *members = json_array();
    for (const sl_vertex *m = vertex->members; m && vertex->members->next_member;
         m = m->next_member)
        json_array_append_new(members, sl_json_text(m->node.name));
    json_object_set_new(item, "fused", members);
    if (vertex->why_unfused.text[0])
        sl_json_set_text(item, "fusion_ends", vertex->why_unfused.text);
    return item;
}

static json_t *node_json(const sl_plan *plan, int n)
{
    const sl_vertex *vertex = plan->graph->vertices[n];
    json_t *item = vertex_json(plan->graph, n, plan->nodes[n].side);
    if (vertex->body) {
        json_t *body = json_array();
        SL_FOR_MEMBERS (m, vertex)
            json_array_append_new(body, vertex_json(vertex->body, m, plan->nodes[n].side));
        json_object_set_new(item, "body", body);
    }
    return item;
}

static json_t *stream_json(const sl_plan *plan, int s)
{
    const sl_stream_plan *stream = &plan->schedule.streams[s];
    return json_pack("{so sb}", "name", sl_json_text(stream->name), "per_slot", stream->per_slot);
}

static json_t *accesses_json(const sl_plan_op *op, bool writes)
{
    json_t *buffers = json_array();
    for (int a = 0; a < op->access_count; a++)
        if (op->accesses[a].writes == writes)
            json_array_append_new(buffers, json_integer(op->accesses[a].buffer));
    return buffers;
}

static json_t *op_json(const sl_plan *plan, int o)
{
    static const char *const actions[] = {
        [SL_DO_READ] = "read", [SL_DO_UPLOAD] = "upload",     [SL_DO_CARRY] = "carry",
        [SL_DO_NODE] = "node", [SL_DO_DOWNLOAD] = "download", [SL_DO_WRITE] = "write",
    };
    const sl_plan_op *op = &plan->ops[o];
    const sl_seat *seat = &plan->schedule.seats[o];
    json_t *item = json_object();
    sl_json_set_text(item, "name", sl_plan_op_name(plan, o).text);
    sl_json_set_text(item, "action", actions[op->action]);
    sl_json_set_text(item, "node", plan->graph->vertices[op->owner.node]->node.name);
    sl_json_set_text(item, "stream",
                     seat->stream == SL_NONE ? NULL : plan->schedule.streams[seat->stream].name);
    sl_json_set_text(item, "runs_on", sl_words_runner(plan, o).text);
    json_object_set_new(item, "graph", index_json(seat->recording));
    json_object_set_new(item, "reads", accesses_json(op, false));
    json_object_set_new(item, "writes", accesses_json(op, true));
    return item;
}

static json_t *wait_json(const sl_plan *plan, int w)
{
    const sl_wait *wait = &plan->schedule.waits[w];
    return json_pack("{si si si si ss so so}", "number", w + 1, "op", wait->op, "on", wait->on,
                     "lag", wait->lag, "by", wait->by_host ? "host" : "event", "buffer",
                     index_json(wait->buffer), "text",
                     sl_json_text(sl_words_wait(plan, wait).text));
}

static json_t *buffer_json(const sl_plan *plan, int b)
{
    static const char *const memories[] = {
        [SL_PAGEABLE] = "pageable", [SL_PINNED] = "pinned", [SL_ON_DEVICE] = "device"};
    const sl_buffer *buffer = &plan->buffers[b];
    return json_pack("{so ss sI si}", "name", sl_json_text(sl_plan_buffer_name(plan, b).text),
                     "memory", memories[buffer->memory], "bytes", (json_int_t)buffer->bytes,
                     "copies", sl_plan_copies(plan, buffer));
}

json_t *sl_plan_json(const sl_plan *plan, const sl_backend *backend)
{
    const sl_schedule *s = &plan->schedule;
    json_t *root = json_object();
    sl_json_set_device(root, backend);
    sl_json_set_text(root, "schedule", sl_schedule_names[s->kind]);
    sl_json_set_text(root, "why_schedule", s->reason);
    json_object_set_new(root, "named_streams_ignored", json_boolean(sl_plan_ignores_streams(plan)));
    sl_json_set_integer(root, "batch", plan->batch);
    sl_json_set_integer(root, "period", plan->period);
    sl_json_set_integer(root, "depth", plan->depth);
    sl_json_set_integer(root, "device_bytes", (int64_t)sl_plan_bytes(plan, SL_DEVICE));
    sl_json_set_integer(root, "host_bytes", (int64_t)sl_plan_bytes(plan, SL_HOST));
    json_object_set_new(root, "race_free", json_boolean(!plan->unsafe));
    set_array(root, "nodes", plan, plan->graph->count, node_json);
    set_array(root, "streams", plan, s->stream_count, stream_json);
    set_array(root, "ops", plan, plan->op_count, op_json);
    set_array(root, "waits", plan, s->wait_count, wait_json);
    set_array(root, "buffers", plan, plan->buffer_count, buffer_json);
    return root;
}

void sl_plan_json_add_drop(json_t *root, const sl_plan *plan, int wait, const sl_race *race)
{
    json_t *drop = json_object();
    sl_json_set_integer(drop, "number", wait + 1);
    sl_json_set_text(drop, "text", sl_words_drop(plan, wait, race).text);
    json_object_set_new(drop, "race",
                        race->found
                            ? json_pack("{si si si si}", "earlier", race->earlier, "later",
                                        race->later, "lag", race->lag, "buffer", race->buffer)
                            : json_null());
    json_object_set_new(root, "dropped_wait", drop);
    json_object_set_new(root, "race_free", json_boolean(!race->found));
}
