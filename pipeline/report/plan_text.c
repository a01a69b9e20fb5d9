#include "report/plan.h"

#include "jit/code.h"
#include "report/columns.h"
#include "report/plan_words.h"
#include "report/summary.h"
#include "report/units.h"

static const char *const patterns[SL_SCHEDULE_COUNT] = {
    [SL_SCHEDULE_SERIAL] = "one stream, and the host waits after every op",
    [SL_SCHEDULE_BREADTH] = "each op for all slots, a host wait, then the next op",
    [SL_SCHEDULE_SLOTS] = "one stream a slot, each batch issued depth first",
    [SL_SCHEDULE_THREADS] = "one stream and one issuing thread a slot",
    [SL_SCHEDULE_STAGES] = "one stream a node and one a copy direction, joined by events",
    [SL_SCHEDULE_GRAPH] = "each slot's ops between two host steps are one CUDA graph",
};

static void write_settings(FILE *out, const sl_plan *plan)
{
    const sl_schedule *s = &plan->schedule;
    fprintf(out, "schedule  %s: %s\n", sl_schedule_names[s->kind], patterns[s->kind]);
    if (s->reason)
        fprintf(out, "          auto took it because %s\n", s->reason);
    if (sl_plan_ignores_streams(plan))
        fputs("          the named streams are ignored: only 'stages' uses them\n", out);
    fprintf(out, "batch     %s", sl_figure_things(plan->batch, "source frame").text);
    if (plan->period > 1 && plan->period <= SL_MAX_BATCH)
        fprintf(out, "; a multiple of %s gives every node whole steps",
                sl_figure_count(plan->period).text);
    if (sl_graph_files(plan->graph) > 1)
        fprintf(out, "\nstreams   %s; %s",
                sl_figure_things(sl_graph_files(plan->graph), "file").text,
                plan->most_files > 1 ? "small ones share batches" : "each has batches of its own");
    fprintf(out, "\ndepth     %s; a slot holds the buffers of one batch in flight\n",
            sl_figure_things(plan->depth, "slot").text);
}

/* A row for each port that a node might have. */
static void fill_node(const void *context, int row, sl_description *cells)
{
    const sl_plan *plan = context;
    const sl_link link = {row / SL_MAX_OUTPUTS, row % SL_MAX_OUTPUTS};
    const sl_vertex *vertex = plan->graph->vertices[link.node];
    const sl_node *node = &vertex->node;
    if (link.port == 0) {
        cells[0] = sl_text("%s", node->name);
        cells[1] = sl_text("%s", node->stage->name);
        cells[2] = sl_text("%s", sl_words_side(plan->nodes[link.node].side));
        cells[3] = sl_words_inputs(plan->graph, vertex);
    }
    if (link.port < node->outputs) {
        cells[0] = sl_graph_edge_name(plan->graph, link);
        cells[4] = sl_words_edge(&node->out[link.port]);
        if (!vertex->used[link.port])
            sl_text_append(&cells[4],
                           vertex->body && link.port == 0 ? " (for its body)" : " (unused)");
    }
    for (int c = 0; link.port == 0 && node->outputs == 0 && c < vertex->claim_count; c++)
        sl_text_append(&cells[4], "%s%s", c ? ", " : "", vertex->claims[c].path);
}

static void fill_run(const void *context, int n, sl_description *cells)
{
    const sl_vertex *vertex = ((const sl_graph *)context)->vertices[n];
    if (!vertex->why_unfused.text[0])
        return;
    cells[0] = sl_text("%s", vertex->node.name);
    cells[1] = vertex->why_unfused;
}

static void write_runs(FILE *out, const sl_graph *graph)
{
    bool any = false;
    for (int n = 0; n < graph->count; n++)
        any |= graph->vertices[n]->why_unfused.text[0] != '\0';
    if (!any)
        return;
    fputs("\nFusion: nodes joined by + run as one, and make one trip through memory\n", out);
    sl_table_write(out, (const char *[]){"run", "ends because", NULL}, graph->count, fill_run,
                   graph);
}

static void fill_op(const void *context, int op, sl_description *cells)
{
    const sl_plan *plan = context;
    const sl_seat *seat = &plan->schedule.seats[op];
    cells[0] = sl_plan_op_name(plan, op);
    cells[1] = sl_words_runner(plan, op);
    if (seat->recording != SL_NONE)
        sl_text_append(&cells[1], ", in CUDA graph %d", seat->recording + 1);
    for (int w = 0; w < seat->wait_count; w++)
        sl_text_append(&cells[2], "%s%d", w ? ", " : "", seat->first_wait + w + 1);
}

static void write_ops(FILE *out, const sl_plan *plan)
{
    fputs("\nOps: the work of each batch\n", out);
    sl_table_write(out, (const char *[]){"op", "runs on", "waits", NULL}, plan->op_count, fill_op,
                   plan);
    if (plan->schedule.recording_count > 0)
        fputs("  The ops of a CUDA graph are replayed by one launch, in batches whose counts "
              "repeat.\n",
              out);
}

static void write_waits(FILE *out, const sl_plan *plan)
{
    fputs("\nWaits: only those that the order of a stream does not already give\n", out);
    for (int w = 0; w < plan->schedule.wait_count; w++)
        fprintf(out, "%4d. %s\n", w + 1, sl_words_wait(plan, &plan->schedule.waits[w]).text);
    if (plan->schedule.wait_count == 0)
        fputs("  none\n", out);
}

static void fill_buffer(const void *context, int row, sl_description *cells)
{
    const sl_plan *plan = context;
    const sl_buffer *buffer = &plan->buffers[row];
    const int copies = sl_plan_copies(plan, buffer);
    if (buffer->bytes == 0)
        return;
    cells[0] = sl_plan_buffer_name(plan, row);
    cells[1] = sl_text("%s", sl_figure_bytes(buffer->bytes).text);
    cells[2] = sl_text("%d%s", copies, buffer->shared ? ", shared" : "");
    cells[3] =
        sl_text("%s%s", sl_figure_bytes(sl_size_multiply(buffer->bytes, (size_t)copies)).text,
                buffer->memory == SL_PINNED ? ", pinned" : "");
}

static void write_memory(FILE *out, const sl_plan *plan)
{
    const sl_side limited = sl_plan_device_side(plan);
    fputs("\nMemory: at the start; the records of a list may grow\n", out);
    sl_table_write(out, (const char *[]){"buffer", "each", "copies", "in all", NULL},
                   plan->buffer_count, fill_buffer, plan);
    fprintf(out, "  In total %s on the %s, of the %s allowed",
            sl_figure_bytes(sl_plan_bytes(plan, limited)).text, sl_words_side(limited),
            sl_figure_bytes(plan->memory_bytes).text);
    if (limited != SL_HOST)
        fprintf(out, ", and %s on the host", sl_figure_bytes(sl_plan_bytes(plan, SL_HOST)).text);
    fputs(".\n", out);
}

void sl_plan_write_text(FILE *out, const sl_plan *plan, const sl_backend *backend)
{
    sl_summary_write_device(out, backend);
    write_settings(out, plan);
    fputs("\nNodes\n", out);
    sl_table_write(out, (const char *[]){"node", "stage", "on", "from", "makes", NULL},
                   plan->graph->count * SL_MAX_OUTPUTS, fill_node, plan);
    write_runs(out, plan->graph);
    sl_plan_write_loops(out, plan->graph);
    write_ops(out, plan);
    write_waits(out, plan);
    write_memory(out, plan);
    fputs("\nThe race checker passed: where two ops share a buffer and one writes it, they are "
          "ordered.\n",
          out);
}

static void write_code(FILE *out, const sl_node *node)
{
    if (node->code)
        fprintf(out, "// ==== [%s] ====\n\n%s\n", node->name, sl_code_text(node->code));
}

void sl_plan_write_source(FILE *out, const sl_plan *plan)
{
    for (int n = 0; n < plan->graph->count; n++) {
        const sl_vertex *vertex = plan->graph->vertices[n];
        write_code(out, &vertex->node);
        for (int m = 0; vertex->body && m < vertex->body->count; m++)
            write_code(out, &vertex->body->vertices[m]->node);
    }
}
