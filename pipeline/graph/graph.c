#include "graph/graph.h"

#include "base/description.h"
#include "graph/body.h"
#include "graph/files.h"
#include "graph/outline.h"
#include "graph/streams.h"
#include "graph/vertex.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Names ignore letter case, so all the nodes of one stream get its first spelling. */
static void unify_stream_name(const sl_graph *graph, sl_vertex *vertex)
{
    for (int v = 0; vertex->stream && v < graph->count; v++) {
        const char *earlier = graph->vertices[v]->stream;
        if (earlier && strcasecmp(earlier, vertex->stream) == 0) {
            vertex->stream = earlier;
            return;
        }
    }
}

/* Takes `vertex`, also on failure. */
static sl_status append(sl_graph *graph, sl_vertex *vertex, sl_error *err)
{
    sl_vertex **vertices = reallocarray(graph->vertices, graph->count + 1U, sizeof(sl_vertex *));
    if (!vertices) {
        sl_vertex_destroy(vertex);
        return sl_out_of_memory(err);
    }
    graph->vertices = vertices;
    unify_stream_name(graph, vertex);
    vertices[graph->count++] = vertex;
    if (sl_vertex_connect(vertex, graph, err) != SL_OK)
        return err->status;
    for (int i = 0; i < vertex->node.inputs; i++)
        vertices[vertex->from[i].node]->used[vertex->from[i].port] = true;
    if (vertex->body)
        SL_TRY(sl_body_shape(vertex, graph, err));
    return sl_vertex_shape(vertex, graph, err);
}

static sl_status append_outline(sl_graph *graph, sl_outline *outline, bool without_sinks,
                                sl_error *err)
{
    int vertex_of_section[SL_MAX_NODES + 1] = {0};
    sl_status status = SL_OK;
    for (int n = 0; status == SL_OK && n < outline->count; n++) {
        const int s = outline->order[n];
        sl_vertex *vertex = outline->vertices[s];
        for (int i = 0; i < vertex->node.inputs; i++)
            vertex->from[i].node = vertex_of_section[vertex->from[i].node];
        if (without_sinks && vertex->node.stage->role == SL_SINK) {
            status = sl_vertex_connect(vertex, graph, err);
        } else {
            vertex_of_section[s] = graph->count;
            outline->vertices[s] = NULL;
            status = append(graph, vertex, err);
        }
    }
    return status;
}

/* A batch takes as many frames from every source, and a live one decides how many that is. */
static sl_status check_live_source(const sl_graph *graph, const sl_node *live, sl_error *err)
{
    if (live->source.live && live->source.preload == SL_PRELOAD_NO && live->source.repeat != 1)
        return sl_refuse_option(err, live, "repeat",
                                "cannot repeat a live input, which arrives only once; add "
                                "'preload = host' to hold it in memory");
    const bool pushed = sl_vertex_is_pushed((const sl_vertex *)live);
    for (int v = 0; v < graph->count; v++) {
        const sl_node *other = &graph->vertices[v]->node;
        if (other == live || other->stage->role != SL_SOURCE ||
            (pushed && sl_vertex_is_pushed(graph->vertices[v])))
            continue;
        if (pushed && !sl_source_is_endless(&other->source))
            return sl_refuse(err, live, "is pushed, so [%s] must be pushed too, or repeat forever",
                             other->name);
        if (!sl_source_is_endless(&other->source))
            return sl_refuse(err, live,
                             "is live, so every other source must repeat forever; give [%s] "
                             "'repeat = forever', or give this one '%s'",
                             other->name, live->source.paced ? "pace = no" : "preload = host");
        if (!other->source.seekable && other->source.preload == SL_PRELOAD_NO)
            return sl_refuse(err, other,
                             "cannot keep pace with the live source [%s], since its input is not "
                             "seekable; add 'preload = host'",
                             live->name);
    }
    return SL_OK;
}

static sl_status check_sources(const sl_graph *graph, sl_error *err)
{
    for (int v = 0; v < graph->count; v++) {
        const sl_node *node = &graph->vertices[v]->node;
        if (sl_source_is_live(node) && check_live_source(graph, node, err) != SL_OK)
            return err->status;
    }
    return SL_OK;
}

static const sl_node *node_with_code(const sl_vertex *vertex)
{
    for (int n = 0; vertex->body && n < vertex->body->count; n++)
        if (vertex->body->vertices[n]->node.stage->runs_code)
            return &vertex->body->vertices[n]->node;
    return vertex->node.stage->runs_code ? &vertex->node : NULL;
}

bool sl_vertex_runs_code(const sl_vertex *vertex)
{
    return node_with_code(vertex) != NULL;
}

static sl_status refuse_code(const sl_outline *outline, sl_error *err)
{
    for (int n = 0; n < outline->count; n++) {
        const sl_node *node = node_with_code(outline->vertices[outline->order[n]]);
        if (node)
            return sl_refuse(err, node, "'%s' runs code from the config, which --no-code forbids",
                             node->stage->name);
    }
    return SL_OK;
}

sl_status sl_graph_create(const sl_config *config, const sl_graph_params *params, sl_graph **graph,
                          sl_error *err)
{
    *graph = calloc(1, sizeof **graph);
    if (!*graph)
        return sl_out_of_memory(err);
    (*graph)->client = params->client;

    sl_outline outline;
    sl_status status = sl_outline_create(config, params, &outline, err);
    if (status == SL_OK && params->without_code)
        status = refuse_code(&outline, err);
    if (status == SL_OK)
        status = sl_files_create(config, params, &(*graph)->files, err);
    if (status == SL_OK)
        status = sl_streams_create(*graph, &outline, err);
    if (status == SL_OK)
        status = append_outline(*graph, &outline, params->without_sinks, err);
    if (status == SL_OK)
        status = check_sources(*graph, err);
    if (status == SL_OK)
        status = sl_streams_check(*graph, err);
    sl_outline_destroy(&outline);
    if (status != SL_OK) {
        sl_graph_destroy(*graph);
        *graph = NULL;
    }
    return status;
}

void sl_graph_destroy(sl_graph *graph)
{
    if (!graph)
        return;
    for (int v = graph->count; v-- > 0;)
        sl_vertex_destroy(graph->vertices[v]);
    sl_files_destroy(graph->files);
    free(graph->streams);
    free(graph->vertices);
    free(graph);
}

sl_status sl_graph_add(sl_graph *graph, const sl_stage *stage, const sl_section *section,
                       const sl_link *from, int inputs, sl_error *err)
{
    sl_vertex *vertex;
    if (sl_vertex_create(stage, section, &vertex, err) != SL_OK ||
        sl_vertex_check_input_count(vertex, inputs, err) != SL_OK) {
        sl_vertex_destroy(vertex);
        return err->status;
    }
    vertex->node.inputs = inputs;
    for (int i = 0; i < inputs; i++)
        vertex->from[i] = from[i];
    return append(graph, vertex, err);
}

sl_status sl_graph_add_twin(sl_graph *graph, int original, sl_error *err)
{
    const sl_vertex *model = graph->vertices[original];
    sl_vertex *twin;
    SL_TRY(sl_vertex_create(model->node.stage, model->section, &twin, err));
    twin->node.inputs = model->node.inputs;
    memcpy(twin->from, model->from, sizeof twin->from);
    if (model->body && sl_body_copy(twin, model, err) != SL_OK) {
        sl_vertex_destroy(twin);
        return err->status;
    }
    return append(graph, twin, err);
}

bool sl_graph_names_streams(const sl_graph *graph)
{
    for (int n = 0; n < graph->count; n++)
        if (graph->vertices[n]->stream)
            return true;
    return false;
}

bool sl_graph_is_live(const sl_graph *graph)
{
    for (int n = 0; n < graph->count; n++)
        if (sl_source_is_live(&graph->vertices[n]->node))
            return true;
    return false;
}

sl_description sl_graph_edge_name(const sl_graph *graph, sl_link link)
{
    const sl_node *node = &graph->vertices[link.node]->node;
    return sl_text("%s%s%s", node->name, link.port ? "." : "",
                   link.port ? node->stage->outputs[link.port].name : "");
}
