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

#ifdef __cplusplus
}
#endif
#endif
