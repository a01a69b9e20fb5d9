/* How the picture stages read the shape of a frame. */
#ifndef SLIPSTREAM_STAGES_PICTURE_H
#define SLIPSTREAM_STAGES_PICTURE_H

#include "slipstream/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The length of the last axis if that runs over colours, or else 0. Frames from a file with no
 * labels are taken to be [height, width, colours] if they have three axes or more. */
static inline int64_t sl_picture_colors(const sl_edge *edge)
{
    const int last = edge->shape.rank - 1;
    const bool colored = last >= 0 && (edge->axis[last] == SL_AXIS_COLOR ||
                                       (edge->axis[last] == SL_AXIS_PLAIN && last >= 2));
    return colored ? edge->shape.size[last] : 0;
}

/* A frame as [planes, height, width, colors]. What it lacks is 1. */
typedef struct {
    int64_t planes, height, width, colors;
    int axes;       /* how many of height and width it has */
    int first_axis; /* of those */
} sl_picture_size;

static inline sl_picture_size sl_picture_size_of(const sl_edge *edge)
{
    const int64_t colors = sl_picture_colors(edge), *size = edge->shape.size;
    const int rank = edge->shape.rank - (colors > 0), axes = rank < 2 ? rank : 2;
    sl_picture_size picture = {1,
                               rank > 1 ? size[rank - 2] : 1,
                               rank > 0 ? size[rank - 1] : 1,
                               sl_max(colors, 1),
                               axes,
                               rank - axes};
    for (int axis = 0; axis < picture.first_axis; axis++)
        picture.planes *= size[axis];
    return picture;
}

#ifdef __cplusplus
}
#endif
#endif
