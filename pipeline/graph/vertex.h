/* One node of a graph: made from its section, and then given its inputs and its shape. */
#ifndef SL_GRAPH_VERTEX_H
#define SL_GRAPH_VERTEX_H

#include "graph/graph.h"

/* Parses the options. It opens nothing. */
sl_status sl_vertex_create(const sl_stage *stage, const sl_section *section, sl_vertex **vertex,
                           sl_error *err);
void sl_vertex_destroy(sl_vertex *vertex);

/* Refuses a number of inputs that the stage does not take. */
sl_status sl_vertex_check_input_count(const sl_vertex *vertex, int inputs, sl_error *err);

/* Points node.in at the edges of `graph` that `from` names, if the stage can take them. */
sl_status sl_vertex_connect(sl_vertex *vertex, const sl_graph *graph, sl_error *err);

/* Calls the stage's `shape`, and settles the rates. Follows sl_vertex_connect. */
sl_status sl_vertex_shape(sl_vertex *vertex, const sl_graph *graph, sl_error *err);

#endif
