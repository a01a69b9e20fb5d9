/* Finds the body of each loop in an outline, and moves it into a graph that the loop's node owns.
 */
#include "graph/body.h"
#include "graph/outline.h"

typedef struct {
    sl_outline *outline;
    int section; /* the loop's */
    sl_vertex *loop;
    sl_link ends[SL_MAX_BODY_ENDS];
    int end_count;
    bool inside[SL_MAX_NODES + 1]; /* by section: it depends on the current value */
    int number[SL_MAX_NODES + 1];  /* of those, in the body */
} finder;

static bool is_current(const finder *f, sl_link link)
{
    return link.node == f->section && link.port == 0;
}

static bool is_inside(const finder *f, sl_link link)
{
    return is_current(f, link) || f->inside[link.node];
}

/* The first input that exists only inside the loop, or -1. */
static int inner_input(const finder *f, const sl_vertex *vertex)
{
    for (int i = 0; i < vertex->node.inputs; i++)
        if (is_inside(f, vertex->from[i]))
            return i;
    return -1;
}

static sl_status find_ends(finder *f, sl_error *err)
{
    const sl_node *loop = &f->loop->node;
    for (int k = 0; k < SL_MAX_BODY_ENDS; k++) {
        const sl_entry *entry = sl_section_entry(f->loop->section, sl_body_end_keys[k]);
        if (entry)
            SL_TRY(sl_outline_find(f->outline, loop, sl_body_end_keys[k], sl_span_of(entry->value),
                                   &f->ends[f->end_count++], err));
    }
    const sl_link last = f->ends[f->end_count - 1];
    const sl_vertex *other = f->outline->vertices[last.node];
    if (f->end_count > 1 && other != f->loop && other->node.stage->role == SL_LOOP &&
        last.port == 0)
        return sl_refuse_option(err, loop, "until",
                                "'%s' exists only inside that loop; use '%s.%s'", other->node.name,
                                other->node.name, other->node.stage->outputs[1].name);
    if (!f->inside[f->ends[0].node])
        return sl_refuse_option(err, loop, "next",
                                "'next' must name a node that is computed from '%s', and '%s' is "
                                "not one",
                                loop->name, f->outline->config->sections[f->ends[0].node].name);
    return SL_OK;
}

static sl_status refuse_leak(const finder *f, const sl_vertex *reader, sl_error *err)
{
    const sl_link read = reader->from[inner_input(f, reader)];
    const sl_node *loop = &f->loop->node;
    return sl_refuse_option(err, &reader->node, "from",
                            "reads '%s', which exists only inside the loop [%s], but does not lead "
                            "to its 'next' or 'until'; outside the loop, use '%s.%s'",
                            f->outline->vertices[read.node]->node.name, loop->name, loop->name,
                            loop->stage->outputs[1].name);
}

static sl_status refuse_nesting(const finder *f, const sl_vertex *inner, sl_error *err)
{
    const sl_node *loop = &f->loop->node;
    return sl_refuse(
        err, &inner->node,
        "depends on the inside of the loop [%s], and loops do not nest; to follow that "
        "one, read '%s.%s'",
        loop->name, loop->name, loop->stage->outputs[1].name);
}

/* All that depends on the current value must lead to one of the ends. */
static sl_status check_members(const finder *f, sl_error *err)
{
    const sl_outline *outline = f->outline;
    bool leads[SL_MAX_NODES + 1] = {0};
    for (int e = 0; e < f->end_count; e++)
        leads[f->ends[e].node] = true;
    const sl_vertex *leak = NULL;
    for (int n = outline->count; n-- > 0;) {
        const int s = outline->order[n];
        const sl_vertex *vertex = outline->vertices[s];
        if (!f->inside[s])
            continue;
        if (vertex->node.stage->role == SL_LOOP)
            return refuse_nesting(f, vertex, err);
        leak = leads[s] ? leak : vertex;
        for (int i = 0; leads[s] && i < vertex->node.inputs; i++)
            leads[vertex->from[i].node] = true;
    }
    return leak ? refuse_leak(f, leak, err) : SL_OK;
}

/* The loop's input that an edge from outside is, or else how many it has. */
static int outer_input(const finder *f, sl_link link)
{
    int i = 1;
    while (i < f->loop->node.inputs &&
           (f->loop->from[i].node != link.node || f->loop->from[i].port != link.port))
        i++;
    return i;
}

static sl_status add_inputs(const finder *f, const sl_link *links, int count, sl_error *err)
{
    sl_node *loop = &f->loop->node;
    for (const sl_link *link = links; link < links + count; link++) {
        if (is_inside(f, *link) || outer_input(f, *link) < loop->inputs)
            continue;
        if (loop->inputs == SL_MAX_INPUTS)
            return sl_refuse(err, loop, "its body may read %d edges from outside at most",
                             SL_MAX_INPUTS - 1);
        f->loop->from[loop->inputs++] = *link;
    }
    return SL_OK;
}

static void renumber(const finder *f, sl_link *links, int count)
{
    for (sl_link *link = links; link < links + count; link++) {
        if (f->inside[link->node])
            link->node = f->number[link->node];
        else
            *link = (sl_link){is_current(f, *link) ? 0 : outer_input(f, *link), 0};
    }
}

static sl_status move_body(finder *f, sl_error *err)
{
    sl_outline *outline = f->outline;
    int members = 0;
    for (int n = 0; n < outline->count; n++) {
        const sl_vertex *vertex = outline->vertices[outline->order[n]];
        if (f->inside[outline->order[n]]) {
            SL_TRY(add_inputs(f, vertex->from, vertex->node.inputs, err));
            members++;
        }
    }
    SL_TRY(add_inputs(f, f->ends, f->end_count, err));
    SL_TRY(sl_body_create(f->loop, members, err));

    for (int n = 0, number = f->loop->node.inputs; n < outline->count; n++) {
        const int s = outline->order[n];
        sl_vertex *vertex = outline->vertices[s];
        if (!f->inside[s])
            continue;
        renumber(f, vertex->from, vertex->node.inputs);
        f->loop->body->vertices[f->number[s] = number++] = vertex;
        outline->vertices[s] = NULL;
    }
    outline->count -= members;
    renumber(f, f->ends, f->end_count);
    sl_body_end(f->loop, f->ends, f->end_count);
    return SL_OK;
}

/* The loop then reads more than it did, so the order changes, and there may be a cycle. */
static sl_status gather_loop(sl_outline *outline, int section, sl_error *err)
{
    finder f = {outline, section, .loop = outline->vertices[section]};
    for (int n = 0; n < outline->count; n++) {
        const int s = outline->order[n];
        f.inside[s] = inner_input(&f, outline->vertices[s]) >= 0;
    }
    SL_TRY(find_ends(&f, err));
    SL_TRY(check_members(&f, err));
    SL_TRY(move_body(&f, err));
    return sl_outline_sort(outline, err);
}

sl_status sl_outline_gather_loops(sl_outline *outline, sl_error *err)
{
    for (int s = 0; s < outline->config->count; s++) {
        const sl_vertex *vertex = outline->vertices[s];
        if (vertex && vertex->node.stage->role == SL_LOOP)
            SL_TRY(gather_loop(outline, s, err));
    }
    return SL_OK;
}
