/* Settles what a node makes, and how often. */
#include "graph/vertex.h"

#include "base/arithmetic.h"
#include "base/description.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>

static const sl_vertex *input_vertex(const sl_vertex *vertex, const sl_graph *graph, int input)
{
    return graph->vertices[vertex->from[input].node];
}

static sl_description describe_pace(const sl_vertex *vertex)
{
    if (vertex->makes == 0)
        return sl_text("frames only once the stream has ended");
    return sl_text("%" PRId64 " frame%s for every %" PRId64 " read", vertex->makes,
                   vertex->makes == 1 ? "" : "s", vertex->per);
}

static sl_status check_pair(const sl_vertex *vertex, const sl_graph *graph, int i, int j,
                            sl_error *err)
{
    const sl_node *node = &vertex->node;
    const sl_vertex *a = input_vertex(vertex, graph, i);
    const sl_vertex *b = input_vertex(vertex, graph, j);
    const sl_description a_name = sl_graph_edge_name(graph, vertex->from[i]);
    const sl_description b_name = sl_graph_edge_name(graph, vertex->from[j]);
    if (a->makes != b->makes || a->per != b->per)
        return sl_refuse_option(err, node, "from",
                                "cannot join inputs of different rates: '%s' makes %s, but '%s' "
                                "makes %s",
                                a_name.text, describe_pace(a).text, b_name.text,
                                describe_pace(b).text);

    const double a_rate = a->repeats ? 0 : node->in[i]->rate;
    const double b_rate = b->repeats ? 0 : node->in[j]->rate;
    if (a_rate > 0 && b_rate > 0 && fabs(a_rate - b_rate) > 1e-9 * a_rate)
        return sl_refuse_option(err, node, "from",
                                "cannot join inputs of different rates: '%s' has %.12g frames a "
                                "second, but '%s' has %.12g",
                                a_name.text, a_rate, b_name.text, b_rate);
    return SL_OK;
}

static sl_status check_join(const sl_vertex *vertex, const sl_graph *graph, sl_error *err)
{
    for (int j = 1; j < vertex->node.inputs; j++)
        for (int i = 0; i < j; i++)
            if (check_pair(vertex, graph, i, j, err) != SL_OK)
                return err->status;
    return SL_OK;
}

static void set_defaults(sl_node *node)
{
    const sl_stage *stage = node->stage;
    node->outputs = !stage->outputs && stage->role != SL_SINK;
    for (const sl_port *port = stage->outputs; port && port->name; port++)
        node->outputs++;
    assert(node->outputs <= SL_MAX_OUTPUTS);
    for (int port = 0; node->inputs > 0 && port < SL_MAX_OUTPUTS; port++)
        node->out[port] = *node->in[0];
    node->step = (sl_step){.look = 1, .advance = 1, .make = 1};
    node->ops = stage->ops;
    node->source.repeat = 1;
}

static sl_status check_frames(const sl_node *node, sl_error *err)
{
    for (int port = 0; port < node->outputs; port++) {
        const sl_edge *edge = &node->out[port];
        if (edge->fields > 0)
            continue;
        const int64_t elements = sl_edge_elements(edge);
        if (elements <= 0)
            return sl_refuse(err, node, "would make frames of %s, which hold nothing",
                             sl_edge_describe(edge).text);
        if (elements > SL_MAX_FRAME_BYTES / (int64_t)sl_type_bytes(edge->type))
            return sl_refuse(err, node,
                             "would make frames of %s, but a frame may take %d GiB at most",
                             sl_edge_describe(edge).text, (int)(SL_MAX_FRAME_BYTES >> 30));
    }
    return SL_OK;
}

static void reduce(int64_t *numerator, int64_t *denominator)
{
    const int64_t divisor = sl_common_divisor(*numerator, *denominator);
    assert(divisor > 0);
    *numerator /= divisor;
    *denominator /= divisor;
}

static int64_t saturating_product(int64_t a, int64_t b)
{
    int64_t product;
    return __builtin_mul_overflow(a, b, &product) ? INT64_MAX : product;
}

/* An input that never ends follows the others, so its clock does not describe the result. */
static const sl_edge *leading_input(const sl_vertex *vertex, const sl_graph *graph)
{
    for (int i = 0; i < vertex->node.inputs; i++)
        if (!input_vertex(vertex, graph, i)->endless)
            return vertex->node.in[i];
    return vertex->node.in[0];
}

static void take_clock(sl_edge *out, const sl_edge *first, const sl_edge *leader)
{
    out->start = leader->start;
    if (leader == first)
        return;
    if (out->rate == first->rate && leader->rate > 0)
        out->rate = leader->rate;
    if (out->center == 0)
        out->center = leader->center;
}

static void settle_pace(sl_vertex *vertex, const sl_graph *graph)
{
    sl_node *node = &vertex->node;
    const sl_step step = node->step;
    int64_t make = step.group == SL_ALL ? 0 : step.group ? 1 : step.make * sl_units_per_frame(node);
    int64_t take = step.group == SL_ALL ? 1 : step.group ? step.group : step.advance;
    assert(make >= 0 && take > 0);
    reduce(&make, &take);
    for (int port = 0; port < node->outputs; port++) {
        if (node->inputs > 0)
            take_clock(&node->out[port], node->in[0], leading_input(vertex, graph));
        node->out[port].rate = node->out[port].rate * (double)make / (double)take;
    }

    int64_t makes = node->inputs ? input_vertex(vertex, graph, 0)->makes : 1;
    int64_t per = node->inputs ? input_vertex(vertex, graph, 0)->per : 1;
    reduce(&makes, &take);
    if (per < INT64_MAX)
        reduce(&make, &per);
    vertex->makes = saturating_product(makes, make);
    vertex->per = vertex->makes ? saturating_product(per, take) : 1;

    vertex->endless = node->inputs > 0 || sl_source_is_endless(&node->source);
    vertex->repeats = node->inputs > 0 || node->source.repeat == SL_FOREVER;
    for (int i = 0; i < node->inputs; i++) {
        vertex->endless &= input_vertex(vertex, graph, i)->endless;
        vertex->repeats &= input_vertex(vertex, graph, i)->repeats;
    }
}

sl_status sl_vertex_shape(sl_vertex *vertex, const sl_graph *graph, sl_error *err)
{
    sl_node *node = &vertex->node;
    node->client = graph->client;
    node->streams = graph->streams;
    vertex->files = graph->files;
    if (check_join(vertex, graph, err) != SL_OK)
        return err->status;
    set_defaults(node);
    vertex->shaped = true;
    sl_status status = node->stage->shape(node, err);
    if (status == SL_OK)
        status = check_frames(node, err);
    if (status == SL_OK)
        settle_pace(vertex, graph);
    return status;
}
