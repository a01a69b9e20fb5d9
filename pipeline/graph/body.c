#include "graph/body.h"

#include "graph/vertex.h"
#include "slipstream/body.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

const char *const sl_body_end_keys[SL_MAX_BODY_ENDS] = {"next", "until"};

static const sl_stage inlet_stage = {.name = "input", .role = SL_SOURCE};
static const sl_stage outlet_stage = {.name = "output", .role = SL_SINK};

/* Its options have room for a name. */
static sl_vertex *create_end(const sl_vertex *loop, const sl_stage *stage)
{
    sl_vertex *end = calloc(1, sizeof *end);
    sl_description *name = end ? calloc(1, sizeof *name) : NULL;
    if (!name) {
        free(end);
        return NULL;
    }
    end->section = loop->section;
    end->node = (sl_node){loop->node.name, stage, name, .place = loop->node.place};
    return end;
}

sl_status sl_body_create(sl_vertex *loop, int members, sl_error *err)
{
    const int count = loop->node.inputs + members + 1;
    sl_graph *body = loop->body = calloc(1, sizeof *body);
    if (!body || !(body->vertices = calloc((size_t)count, sizeof(sl_vertex *))))
        return sl_out_of_memory(err);
    body->count = count;
    bool made = (body->vertices[count - 1] = create_end(loop, &outlet_stage)) != NULL;
    for (int i = 0; i < loop->node.inputs; i++)
        made &= (body->vertices[i] = create_end(loop, &inlet_stage)) != NULL;
    return made ? SL_OK : sl_out_of_memory(err);
}

static void give_inputs(sl_vertex *vertex, const sl_link *from, int count)
{
    memcpy(vertex->from, from, (size_t)count * sizeof *from);
    vertex->node.inputs = count;
}

void sl_body_end(sl_vertex *loop, const sl_link *ends, int count)
{
    give_inputs(loop->body->vertices[loop->body->count - 1], ends, count);
}

sl_status sl_body_copy(sl_vertex *loop, const sl_vertex *original, sl_error *err)
{
    SL_TRY(sl_body_create(loop, original->body->count - original->node.inputs - 1, err));
    SL_FOR_MEMBERS (n, loop) {
        const sl_vertex *member = original->body->vertices[n];
        SL_TRY(
            sl_vertex_create(member->node.stage, member->section, &loop->body->vertices[n], err));
        give_inputs(loop->body->vertices[n], member->from, member->node.inputs);
    }
    const sl_vertex *sink = sl_body_sink(original->body);
    sl_body_end(loop, sink->from, sink->node.inputs);
    return SL_OK;
}

static void shape_inlet(const sl_vertex *loop, const sl_graph *graph, int i)
{
    const sl_vertex *outer = graph->vertices[loop->from[i].node];
    sl_vertex *inlet = loop->body->vertices[i];
    inlet->node.outputs = 1;
    inlet->node.out[0] = *loop->node.in[i];
    inlet->makes = outer->makes;
    inlet->per = outer->per;
    inlet->endless = outer->endless;
    inlet->repeats = outer->repeats;
    if (i > 0) {
        sl_description *name = inlet->node.options;
        *name = sl_graph_edge_name(graph, loop->from[i]);
        inlet->node.name = name->text;
    }
}

/* As a clause, or NULL. */
static const char *why_unfit(const sl_node *node)
{
    for (int port = 0; port < node->outputs; port++)
        if (node->out[port].fields > 0)
            return "it makes a list";
    const sl_step *step = &node->step;
    if ((sl_node_op_flags(node) & SL_OP_STATE) || step->group)
        return "it keeps state from frame to frame";
    if (step->look != 1)
        return "it looks at several frames, so it needs a carry";
    return step->advance != 1 || step->make != 1 ? "it changes the number of frames" : NULL;
}

static sl_status check_place(const sl_vertex *loop, const sl_vertex *member, sl_error *err)
{
    if (member->on_cpu && !loop->on_cpu)
        return sl_refuse_option(
            err, &member->node, "on",
            "is in the body of a loop, which runs on one device; put 'on = cpu' "
            "in [%s] instead",
            loop->node.name);
    const sl_entry *stream = sl_section_entry(loop->section, "stream");
    if (member->stream && (!stream || strcasecmp(member->stream, stream->value) != 0))
        return sl_refuse_option(err, &member->node, "stream",
                                "is in the body of a loop, which runs on one stream; put 'stream' "
                                "in [%s] instead",
                                loop->node.name);
    return SL_OK;
}

static sl_status shape_member(const sl_vertex *loop, const sl_graph *graph, sl_vertex *member,
                              sl_error *err)
{
    sl_graph shared = *graph; /* the client, the files and the streams are the whole graph's */
    shared.vertices = loop->body->vertices;
    shared.count = loop->body->count;
    SL_TRY(check_place(loop, member, err));
    member->stream = NULL;
    SL_TRY(sl_vertex_connect(member, &shared, err));
    SL_TRY(sl_vertex_shape(member, &shared, err));
    const char *why = why_unfit(&member->node);
    if (why)
        return sl_refuse(err, &member->node,
                         "cannot be in the body of the loop [%s], since %s; a body takes each "
                         "frame alone, and makes one dense frame from it",
                         loop->node.name, why);
    return SL_OK;
}

sl_status sl_body_shape(sl_vertex *loop, const sl_graph *graph, sl_error *err)
{
    const sl_graph *body = loop->body;
    for (int i = 0; i < loop->node.inputs; i++)
        shape_inlet(loop, graph, i);
    SL_FOR_MEMBERS (n, loop)
        SL_TRY(shape_member(loop, graph, body->vertices[n], err));
    return sl_vertex_connect(body->vertices[body->count - 1], body, err);
}

/* Fusing keeps the nodes that it replaces, so these stay valid. */
const sl_edge *sl_body_next(const sl_node *loop)
{
    return sl_body_sink(((const sl_vertex *)loop)->body)->node.in[0];
}

const sl_edge *sl_body_until(const sl_node *loop)
{
    return sl_body_sink(((const sl_vertex *)loop)->body)->node.in[1];
}
