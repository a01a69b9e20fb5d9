/*
 * The body of a loop, as a graph of its own: a source that stands for each input of the loop, the
 * first of them for the current value; the members; and a sink that reads `next` and `until`.
 */
#ifndef SL_GRAPH_BODY_H
#define SL_GRAPH_BODY_H

#include "graph/graph.h"

enum { SL_MAX_BODY_ENDS = 2 };
extern const char *const sl_body_end_keys[SL_MAX_BODY_ENDS];

/* Makes that graph, with NULL in the place of each member. */
sl_status sl_body_create(sl_vertex *loop, int members, sl_error *err);
/* Gives its sink its inputs. */
void sl_body_end(sl_vertex *loop, const sl_link *ends, int count);
/* Makes another like that of `original`, which is not fused yet. */
sl_status sl_body_copy(sl_vertex *loop, const sl_vertex *original, sl_error *err);

/* Once the loop is connected in `graph`: settles the members, and refuses those unfit for a loop.
 */
sl_status sl_body_shape(sl_vertex *loop, const sl_graph *graph, sl_error *err);

static inline const sl_vertex *sl_body_sink(const sl_graph *body)
{
    return body->vertices[body->count - 1];
}

#define SL_FOR_MEMBERS(n, loop)                                                                    \
    for (int(n) = (loop)->node.inputs; (n) < (loop)->body->count - 1; (n)++)

#endif
