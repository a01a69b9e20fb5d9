#include "core/axes.h"
#include "core/view.h"

#include <inttypes.h>

typedef struct {
    sl_view view;
    int64_t channel, axis;
} pick_options;

static const sl_option pick_option_table[] = {
    {"channel", SL_OPTION_INTEGER, offsetof(pick_options, channel), .required = true,
     .help = "which to keep, from 0; a negative number counts from the end"},
    {"axis", SL_OPTION_INTEGER, offsetof(pick_options, axis), .most = SL_MAX_RANK - 1,
     .help = "which axis of the frame to pick from, the slowest being 0; if left out, that of "
             "channels, colours or planes, or else the last"},
    {0},
};

static int axis_of_channels(const sl_edge *edge)
{
    for (int axis = edge->shape.rank - 1; axis >= 0; axis--) {
        const sl_axis label = edge->axis[axis];
        if (label == SL_AXIS_CHANNEL || label == SL_AXIS_COLOR || label == SL_AXIS_PLANE)
            return axis;
    }
    return edge->shape.rank - 1;
}

static sl_status pick_shape(sl_node *node, sl_error *err)
{
    pick_options *o = node->options;
    const sl_edge *in = node->in[0];
    if (in->shape.rank == 0)
        return sl_refuse(err, node, "needs frames with channels, not %s",
                         sl_edge_describe(in).text);
    const int axis = sl_option_given(node, "axis") ? (int)o->axis : axis_of_channels(in);
    if (axis >= in->shape.rank)
        return sl_refuse_option(err, node, "axis", "%s has no axis %d", sl_edge_describe(in).text,
                                axis);
    const int64_t size = in->shape.size[axis];
    if (o->channel < -size || o->channel >= size)
        return sl_refuse_option(err, node, "channel",
                                "there is no channel %" PRId64 ": axis %d of %s has 0 to %" PRId64,
                                o->channel, axis, sl_edge_describe(in).text, size - 1);
    const int64_t index = o->channel < 0 ? o->channel + size : o->channel;
    o->view = sl_view_of(in);
    sl_view_cut(&o->view, axis, index, 1, 1);
    sl_axis_remove(&node->out[0], axis, index);
    return SL_OK;
}

const sl_stage sl_stage_pick = {
    .name = "pick",
    .help = "Keeps one channel, colour or bin of each frame, and removes that axis. The frequency "
            "of a bin becomes the centre of the result.",
    .equals = "numpy.take(x, channel, axis)",
    .example = "[generate]\nshape = 2\nframes = 1000\n\n[pick]\nchannel = 1\n\n[discard]\n",
    .options = pick_option_table,
    .options_bytes = sizeof(pick_options),
    .shape = pick_shape,
    .ops = sl_view_ops,
};
