/* Puts each node after those that it reads, or names the cycle that prevents it. */
#include "graph/outline.h"

#include <stdio.h>

/* The section of an input that is not placed yet, or -1. */
static int missing_input(const sl_vertex *vertex, const bool *placed)
{
    for (int i = 0; i < vertex->node.inputs; i++)
        if (!placed[vertex->from[i].node])
            return vertex->from[i].node;
    return -1;
}

/* Every node that is left reads another that is left, so a long enough walk ends on a cycle. */
static sl_status refuse_cycle(const sl_outline *outline, const bool *placed, sl_error *err)
{
    sl_vertex *const *vertices = outline->vertices;
    int start = 0;
    while (!vertices[start] || placed[start])
        start++;
    for (int n = 0; n < outline->count; n++)
        start = missing_input(vertices[start], placed);
    for (int n = 0, s = start; n < outline->count; n++) {
        s = missing_input(vertices[s], placed);
        start = (int)sl_min(start, s);
    }

    char chain[1024];
    int bytes = 0;
    int s = start;
    do {
        s = missing_input(vertices[s], placed);
        bytes += sprintf(chain + bytes, "%s '%s'", bytes ? ", which reads" : "reads",
                         vertices[s]->node.name);
    } while (s != start && bytes < (int)sizeof chain - SL_MAX_NAME_BYTES - 32);
    return sl_refuse_option(err, &vertices[start]->node, "from", "is in a cycle: '%s' %s%s",
                            vertices[start]->node.name, chain, s == start ? "" : ", and so on");
}

/* The first source that is left, or else the first node whose inputs are all placed, or -1. */
static int next_ready(const sl_outline *outline, const bool *placed)
{
    int first = -1;
    for (int s = 0; s < outline->config->count; s++) {
        const sl_vertex *vertex = outline->vertices[s];
        if (!vertex || placed[s])
            continue;
        if (vertex->node.inputs == 0)
            return s;
        if (first < 0 && missing_input(vertex, placed) < 0)
            first = s;
    }
    return first;
}

sl_status sl_outline_sort(sl_outline *outline, sl_error *err)
{
    bool placed[SL_MAX_NODES + 1] = {0};
    for (int n = 0; n < outline->count; n++) {
        const int s = next_ready(outline, placed);
        if (s < 0)
            return refuse_cycle(outline, placed, err);
        placed[s] = true;
        outline->order[n] = s;
    }
    return SL_OK;
}
