/* Compares the axes of edges, and keeps them true when a stage cuts, removes or reorders them. */
#ifndef SL_STAGES_AXES_H
#define SL_STAGES_AXES_H

#include "slipstream/stage.h"

bool sl_shapes_equal(const sl_shape *a, const sl_shape *b);
bool sl_edges_alike(const sl_edge *a, const sl_edge *b); /* in type and shape */

/*
 * The axis now has `count` elements, and element k lies at first + k * step of the old ones. Rising
 * bins of a spectrum become a narrower spectrum about its own centre; bins that no longer rise
 * evenly lose their frequencies.
 */
void sl_axis_resample(sl_edge *edge, int axis, double first, double step, int64_t count);

/* Only element `index` of the axis is left. If it is a bin, its frequency becomes the centre. */
void sl_axis_remove(sl_edge *edge, int axis, int64_t index);

/* Axis k is now the old axis order[k]. */
void sl_axes_reorder(sl_edge *edge, const int *order);

/* The video's tag that starts with `letter`, such as the aspect "A16:15"; else the tags' end. */
char *sl_video_tag(sl_edge *edge, char letter);

#endif
