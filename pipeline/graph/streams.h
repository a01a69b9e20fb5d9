/* Many files as many streams: whether a graph asks for that, and whether its sources allow it. */
#ifndef SL_GRAPH_STREAMS_H
#define SL_GRAPH_STREAMS_H

#include "graph/outline.h"

/* Before any `shape`. Gives the graph its `streams`, if a sink `splits`. */
sl_status sl_streams_create(sl_graph *graph, const sl_outline *outline, sl_error *err);
/* After all. */
sl_status sl_streams_check(const sl_graph *graph, sl_error *err);

#endif
