/* The bodies of a plan's loops, as text. */
#include "report/plan.h"

#include "graph/body.h"
#include "report/columns.h"
#include "report/plan_words.h"

static void fill_member(const void *context, int row, sl_description *cells)
{
    const sl_vertex *loop = context;
    const sl_link link = {loop->node.inputs + row, 0};
    const sl_vertex *member = loop->body->vertices[link.node];
    const sl_vertex *sink = sl_body_sink(loop->body);
    cells[0] = sl_text("%s", member->node.name);
    cells[1] = sl_text("%s", member->node.stage->name);
    cells[2] = sl_words_inputs(loop->body, member);
    cells[3] = sl_words_edge(&member->node.out[0]);
    for (int end = 0; end < sink->node.inputs; end++)
        if (sink->from[end].node == link.node)
            sl_text_append(&cells[3], " (%s)", sl_body_end_keys[end]);
    cells[4] = member->why_unfused;
}

void sl_plan_write_loops(FILE *out, const sl_graph *graph)
{
    for (int n = 0; n < graph->count; n++) {
        const sl_vertex *loop = graph->vertices[n];
        if (!loop->body)
            continue;
        fprintf(out, "\nLoop [%s]: %s\n", loop->node.name,
                loop->node.ops->flags & SL_OP_REPEATS
                    ? "the host issues these nodes a few turns at a time, and asks if a frame runs"
                    : "the device repeats these nodes until every frame has stopped");
        sl_table_write(
            out, (const char *[]){"node", "stage", "from", "makes", "fusion ends because", NULL},
            loop->body->count - loop->node.inputs - 1, fill_member, loop);
    }
}
