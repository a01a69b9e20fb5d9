/* Copies a strided view of each frame: the work of `crop`, `pick` and `transpose`. */
#ifndef SL_STAGES_VIEW_H
#define SL_STAGES_VIEW_H

#include "slipstream/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

#define VIEW_MOST_AXES (SL_MAX_RANK + 1)

/* Element p of the result is element start + sum(p[k] * stride[k]) of the input. Axis 0 runs over
 * frames. A stage's options begin with its view. */
typedef struct {
    int rank;
    int64_t start, size[VIEW_MOST_AXES], stride[VIEW_MOST_AXES];
} sl_view;

/* Each frame as it is: axis k of the edge is axis k + 1 of the view. */
sl_view sl_view_of(const sl_edge *edge);

/* Keeps `count` elements of a frame's axis, from `first` in steps of `step`. */
void sl_view_cut(sl_view *view, int axis, int64_t first, int64_t step, int64_t count);

/* The node's view of one batch, with as few axes as it can have. */
sl_view sl_view_of_batch(const sl_work *work);

/* A view that turns [matrices, rows, columns, cell] into [matrices, columns, rows, cell]. */
typedef struct {
    int64_t matrices, rows, columns, cell;
} sl_view_turn;

enum { VIEW_TILE = 32, VIEW_MOST_CELL = 4 };

/* Is it such a view, with small cells, and sides long enough to be copied in tiles? */
bool sl_view_is_turn(const sl_view *view, sl_view_turn *turn);

extern const sl_op sl_view_ops[];
sl_status sl_view_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
