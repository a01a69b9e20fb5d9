#include "graph/vertex.h"

#include "config/names.h"
#include "config/options.h"
#include "jit/code.h"

#include <stdio.h>
#include <stdlib.h>

/* The keys that every node takes. The first two are read when the nodes are linked. */
static const char *const node_keys[] = {"type", "from", "on", "stream", NULL};

enum { ON_DEVICE, ON_CPU };
static const char *const side_names[] = {"device", "cpu", NULL};

typedef struct {
    int side;
    const char *stream;
} placement;

static const sl_option placement_options[] = {
    {"on", SL_OPTION_CHOICE, offsetof(placement, side), .words = side_names},
    {"stream", SL_OPTION_TEXT, .offset = offsetof(placement, stream)},
    {0},
};

static sl_status read_section(sl_vertex *vertex, sl_error *err)
{
    const sl_section *section = vertex->section;
    sl_status status =
        sl_options_read(vertex->node.stage->options, node_keys, section, vertex->node.options, err);
    placement chosen = {ON_DEVICE, NULL};
    for (const sl_option *option = placement_options; status == SL_OK && option->name; option++) {
        const sl_entry *entry = sl_section_entry(section, option->name);
        if (entry)
            status =
                sl_option_parse(option, entry->value, &entry->place, section->name, &chosen, err);
    }
    vertex->on_cpu = chosen.side == ON_CPU;
    vertex->stream = chosen.stream;
    return status;
}

sl_status sl_vertex_create(const sl_stage *stage, const sl_section *section, sl_vertex **vertex,
                           sl_error *err)
{
    *vertex = NULL;
    sl_vertex *v = calloc(1, sizeof *v);
    if (!v)
        return sl_out_of_memory(err);
    v->section = section;
    v->node = (sl_node){.name = section->name,
                        .stage = stage,
                        .options = calloc(1, stage->options_bytes ? stage->options_bytes : 1),
                        .place = &section->place};
    const sl_status status = v->node.options ? read_section(v, err) : sl_out_of_memory(err);
    if (status == SL_OK)
        *vertex = v;
    else
        sl_vertex_destroy(v);
    return status;
}

void sl_vertex_destroy(sl_vertex *vertex)
{
    if (!vertex)
        return;
    if (vertex->shaped && vertex->node.stage->destroy)
        vertex->node.stage->destroy(&vertex->node);
    for (int c = 0; c < vertex->claim_count; c++)
        free(vertex->claims[c].path);
    free(vertex->claims);
    sl_code_destroy(vertex->node.code);
    for (sl_vertex *member = vertex->members, *next; member; member = next) {
        next = member->next_member;
        sl_vertex_destroy(member);
    }
    sl_graph_destroy(vertex->body);
    free(vertex->node.table);
    free(vertex->node.options);
    free(vertex);
}

bool sl_option_given(const sl_node *node, const char *key)
{
    return sl_section_entry(((const sl_vertex *)node)->section, key) != NULL;
}

sl_place sl_option_place(const sl_node *node, const char *key)
{
    const sl_entry *entry = sl_section_entry(((const sl_vertex *)node)->section, key);
    return entry ? entry->place : *node->place;
}

sl_status sl_refuse_option(sl_error *err, const sl_node *node, const char *key, const char *format,
                           ...)
{
    const sl_place place = sl_option_place(node, key);
    va_list arguments;
    va_start(arguments, format);
    const sl_status status =
        sl_error_at_list(err, SL_REFUSED, &place, node->name, format, arguments);
    va_end(arguments);
    return status;
}

sl_status sl_vertex_check_input_count(const sl_vertex *vertex, int inputs, sl_error *err)
{
    const sl_stage *stage = vertex->node.stage;
    const char *names[SL_MAX_INPUTS + 1] = {0};
    int least = !stage->inputs && stage->role != SL_SOURCE;
    int most = least;
    for (const sl_port *port = stage->inputs; port && port->name; port++) {
        names[most++] = port->name;
        least += !port->optional;
    }
    if (inputs >= least && inputs <= most)
        return SL_OK;

    char count[64];
    if (least == most)
        snprintf(count, sizeof count, "%d input%s", most, most == 1 ? "" : "s");
    else
        snprintf(count, sizeof count, "%d %s %d inputs", least, most == least + 1 ? "or" : "to",
                 most);
    if (!names[0])
        return sl_refuse_option(err, &vertex->node, "from", "takes %s, not %d", count, inputs);
    return sl_refuse_option(err, &vertex->node, "from", "takes %s (from = %s), not %d", count,
                            sl_name_list(names).text, inputs);
}

sl_status sl_vertex_connect(sl_vertex *vertex, const sl_graph *graph, sl_error *err)
{
    sl_node *node = &vertex->node;
    for (int i = 0; i < node->inputs; i++) {
        const sl_link link = vertex->from[i];
        const sl_node *maker = &graph->vertices[link.node]->node;
        if (link.port >= maker->outputs)
            return sl_refuse_option(err, node, "from",
                                    "'%s' does not exist for this input: [%s] gives only %s",
                                    sl_graph_edge_name(graph, link).text, maker->name,
                                    sl_edge_describe(&maker->out[0]).text);
        node->in[i] = sl_graph_edge(graph, link);
        if (node->in[i]->fields > 0 && !node->stage->takes_lists)
            return sl_refuse_option(err, node, "from", "needs dense frames, but '%s' is a %s",
                                    sl_graph_edge_name(graph, link).text,
                                    sl_edge_describe(node->in[i]).text);
    }
    return SL_OK;
}
