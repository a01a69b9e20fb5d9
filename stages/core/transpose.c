#include "core/axes.h"
#include "core/view.h"
#include "image/picture.h"

#include <string.h>

typedef struct {
    sl_view view;
    const char *order;
} transpose_options;

static const sl_option transpose_option_table[] = {
    {"order", SL_OPTION_TEXT, offsetof(transpose_options, order),
     .help = "the input's axes in their new order, as in '2, 0, 1'; if left out, rows and columns "
             "change places, and colours stay last"},
    {0},
};

/* False unless it names each of `rank` axes once. */
static bool parse_order(const char *text, int rank, int *order)
{
    unsigned seen = 0;
    for (int k = 0; k < rank; k++) {
        order[k] = *text - '0';
        if (order[k] < 0 || order[k] >= rank || (seen >> order[k] & 1))
            return false;
        seen |= 1U << order[k];
        text += 1 + strspn(text + 1, " \t");
        if (k == rank - 1 || *text != ',')
            return k == rank - 1 && !*text;
        text += 1 + strspn(text + 1, " \t");
    }
    return false;
}

static void swap_rows_and_columns(const sl_edge *in, int *order)
{
    const sl_picture_size picture = sl_picture_size_of(in);
    const int first = picture.axes == 2 ? picture.first_axis : 0;
    for (int k = 0; k < in->shape.rank; k++)
        order[k] = k == first ? k + 1 : k == first + 1 ? first : k;
}

static sl_status transpose_shape(sl_node *node, sl_error *err)
{
    transpose_options *o = node->options;
    const sl_edge *in = node->in[0];
    const int rank = in->shape.rank;
    if (rank < 2)
        return sl_refuse(err, node, "needs frames with two axes or more, not %s",
                         sl_edge_describe(in).text);
    int order[SL_MAX_RANK] = {0};
    if (!o->order)
        swap_rows_and_columns(in, order);
    else if (!parse_order(o->order, rank, order))
        return sl_refuse_option(err, node, "order",
                                "'order' must name each axis of %s once, from 0 to %d, with commas "
                                "between; not '%.64s'",
                                sl_edge_describe(in).text, rank - 1, o->order);

    const sl_view plain = o->view = sl_view_of(in);
    for (int k = 0; k < rank; k++) {
        o->view.size[k + 1] = plain.size[order[k] + 1];
        o->view.stride[k + 1] = plain.stride[order[k] + 1];
    }
    sl_axes_reorder(&node->out[0], order);
    return SL_OK;
}

const sl_stage sl_stage_transpose = {
    .name = "transpose",
    .help = "Reorders the axes of each frame. With 'crop' to flip an axis, it rotates a picture.",
    .equals = "numpy.transpose(x, order)",
    .example = "[generate]\nsignal = video\nto = u8\nshape = 48x64\nframes = 20\n\n[transpose]\n\n"
               "[discard]\n",
    .options = transpose_option_table,
    .options_bytes = sizeof(transpose_options),
    .shape = transpose_shape,
    .ops = sl_view_ops,
};
