/* Where the nodes of a loop's body keep their frames, their scratch and their tables. */
#ifndef SL_LOOP_LAYOUT_H
#define SL_LOOP_LAYOUT_H

#include "graph/body.h"

/* Bytes into the body's scratch, or for `table`, into the loop's table. The edge that is `next` has
 * no place: it lies where the loop's stage says. */
typedef struct {
    size_t out[SL_MAX_OUTPUTS];
    size_t scratch, scratch_bytes;
    size_t table;
} sl_body_place;

typedef struct {
    sl_body_place *places; /* by node of the body; from malloc */
    size_t scratch_bytes, table_bytes;
} sl_body_layout;

/* False if there is no memory. */
bool sl_body_lay_out(const sl_vertex *loop, int64_t most_steps, bool on_gpu,
                     sl_body_layout *layout);

static inline bool sl_body_is_next(const sl_graph *body, sl_link link)
{
    const sl_link next = sl_body_sink(body)->from[0];
    return link.node == next.node && link.port == next.port;
}

#endif
