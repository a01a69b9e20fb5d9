#include "graph/streams.h"

#include <stdlib.h>

sl_status sl_streams_create(sl_graph *graph, const sl_outline *outline, sl_error *err)
{
    for (int n = 0; n < outline->count; n++) {
        const sl_node *node = &outline->vertices[outline->order[n]]->node;
        if (node->stage->splits && node->stage->splits(node)) {
            graph->streams = calloc(1, sizeof *graph->streams);
            return graph->streams ? SL_OK : sl_out_of_memory(err);
        }
    }
    return SL_OK;
}

/* It starts again with each file, and must outlast them all. */
static sl_status check_other_source(const sl_node *other, const sl_node *source, sl_error *err)
{
    if (!sl_source_is_endless(&other->source))
        return sl_refuse(err, other, "must repeat forever, since [%s] reads many files as streams",
                         source->name);
    if (!other->source.seekable && other->source.preload == SL_PRELOAD_NO)
        return sl_refuse(err, other,
                         "cannot start again for each file of [%s], since its input is not "
                         "seekable; add 'preload = host'",
                         source->name);
    return SL_OK;
}

sl_status sl_streams_check(const sl_graph *graph, sl_error *err)
{
    for (int n = 0; n < graph->count && sl_graph_files(graph) > 1; n++) {
        const sl_node *node = &graph->vertices[n]->node;
        if (node->inputs == 0 && node != graph->streams->source)
            SL_TRY(check_other_source(node, graph->streams->source, err));
    }
    return SL_OK;
}
