/* Turns each node's `from`, or the lack of one, into links. */
#include "config/names.h"
#include "graph/outline.h"
#include "graph/vertex.h"

#include <string.h>

static sl_status refuse_node(const sl_outline *outline, const sl_node *reader, const char *key,
                             sl_span text, sl_error *err)
{
    const char *dot = memrchr(text.begin, '.', sl_span_bytes(text));
    const sl_span name = {text.begin, dot ? dot : text.end};
    return sl_refuse_option(err, reader, key, "unknown node '%.*s'%s", sl_span_shown(text),
                            text.begin, sl_config_suggest_node(outline->config, name).text);
}

static sl_status find_port(const sl_node *reader, const char *key, const sl_node *maker,
                           sl_span name, int *port, sl_error *err)
{
    const char *names[SL_MAX_OUTPUTS + 1] = {0};
    for (int p = 0; maker->stage->outputs && maker->stage->outputs[p].name; p++)
        names[p] = maker->stage->outputs[p].name;
    *port = sl_name_index(name, names);
    if (*port >= 0)
        return SL_OK;
    return sl_refuse_option(
        err, reader, key, "'%s' has no port '%.*s'%s", maker->name, sl_span_shown(name), name.begin,
        names[0] ? sl_suggest(name, names).text : "; its one output goes by the node's name alone");
}

sl_status sl_outline_find(const sl_outline *outline, const sl_node *reader, const char *key,
                          sl_span text, sl_link *link, sl_error *err)
{
    sl_span port;
    *link = (sl_link){.node = sl_config_find_port(outline->config, text, &port)};
    if (link->node < 0)
        return refuse_node(outline, reader, key, text, err);
    if (!outline->vertices[link->node])
        return sl_refuse_option(err, reader, key, "'%.*s' is in the body of another loop",
                                sl_span_shown(text), text.begin);
    const sl_node *maker = &outline->vertices[link->node]->node;
    if (maker->stage->role == SL_SINK)
        return sl_refuse_option(err, reader, key, "'%s' is a sink, so it has no output to take",
                                maker->name);
    return port.begin ? find_port(reader, key, maker, port, &link->port, err) : SL_OK;
}

static sl_status link_one(const sl_outline *outline, const sl_node *reader, sl_span text,
                          sl_link *link, sl_error *err)
{
    if (text.begin == text.end)
        return sl_refuse_option(
            err, reader, "from",
            "'from' lacks a name; write it as 'from = a' or 'from = a, b.port'");
    return sl_outline_find(outline, reader, "from", text, link, err);
}

/* A node's name may hold commas, so the text is a list only if it is not one node or port. */
static int split_inputs(const sl_outline *outline, sl_span text, sl_span inputs[SL_MAX_INPUTS])
{
    sl_span port;
    inputs[0] = text;
    if (sl_config_find_port(outline->config, text, &port) >= 0 &&
        !(port.begin && memchr(port.begin, ',', sl_span_bytes(port))))
        return 1;
    return sl_span_split(text, inputs, SL_MAX_INPUTS);
}

static sl_status link_named(const sl_outline *outline, sl_vertex *vertex, const char *from,
                            sl_error *err)
{
    sl_span inputs[SL_MAX_INPUTS];
    const int count = split_inputs(outline, sl_span_of(from), inputs);
    for (int i = 0; i < count && i < SL_MAX_INPUTS; i++)
        if (link_one(outline, &vertex->node, inputs[i], &vertex->from[i], err) != SL_OK)
            return err->status;
    vertex->node.inputs = count;
    return sl_vertex_check_input_count(vertex, count, err);
}

static bool has_source(const sl_outline *outline)
{
    for (int s = 0; s < outline->config->count; s++)
        if (outline->vertices[s] && outline->vertices[s]->node.stage->role == SL_SOURCE)
            return true;
    return false;
}

/* `above` is the section of the node above, or -1. */
static sl_status link_default(const sl_outline *outline, sl_vertex *vertex, int above,
                              sl_error *err)
{
    if (above < 0)
        return sl_refuse(err, &vertex->node, "has no input, since no node is above it; %s",
                         has_source(outline) ? "name one with 'from = NODE'"
                                             : "a pipeline starts with a source");
    const sl_node *maker = &outline->vertices[above]->node;
    if (maker->stage->role == SL_SINK)
        return sl_refuse(err, &vertex->node,
                         "needs 'from = NODE', since [%s] above it is a sink and has no output",
                         maker->name);
    vertex->from[0] = (sl_link){.node = above};
    vertex->node.inputs = 1;
    return sl_vertex_check_input_count(vertex, 1, err);
}

sl_status sl_outline_link(sl_outline *outline, sl_error *err)
{
    sl_status status = SL_OK;
    for (int s = 0, above = -1; status == SL_OK && s < outline->config->count; s++) {
        sl_vertex *vertex = outline->vertices[s];
        if (!vertex)
            continue;
        const sl_entry *from = sl_section_entry(vertex->section, "from");
        if (vertex->node.stage->role != SL_SOURCE)
            status = from ? link_named(outline, vertex, from->value, err)
                          : link_default(outline, vertex, above, err);
        else if (from)
            status =
                sl_refuse_option(err, &vertex->node, "from", "is a source, so it takes no 'from'");
        above = s;
    }
    return status;
}
