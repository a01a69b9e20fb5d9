#include "colormap.h"

#include <stdlib.h>
#include <string.h>

static const sl_option colormap_option_table[] = {
    {"range", SL_OPTION_RANGE, offsetof(colormap_options, range), .required = true,
     .help = "the values that get the lowest and the highest colour"},
    {"map", SL_OPTION_CHOICE, offsetof(colormap_options, map), .preset = "viridis",
     .words = sl_colormap_names, .help = "the colours"},
    {0},
};

static sl_status colormap_shape(sl_node *node, sl_error *err)
{
    const colormap_options *o = node->options;
    sl_edge *out = &node->out[0];
    if (sl_type_is_complex(out->type))
        return sl_refuse(err, node, "needs real values, not %s; put 'power' before it",
                         sl_type_name(out->type));
    if (out->shape.rank == SL_MAX_RANK)
        return sl_refuse(err, node, "cannot add an axis of colours: a frame has %d axes at most",
                         SL_MAX_RANK);
    out->type = SL_U8;
    out->axis[out->shape.rank] = SL_AXIS_COLOR;
    out->shape.size[out->shape.rank++] = 3;
    out->video.bits = 0;

    node->table_bytes = sizeof(colormap_table);
    node->table = malloc(node->table_bytes);
    if (!node->table)
        return sl_fail(err, node, "out of memory");
    sl_colormap_fill(node->table, o->map);
    return SL_OK;
}

SL_VECTORISED static void colormap_cpu(const sl_work *work)
{
    const colormap_options o = *(const colormap_options *)work->options;
    const colormap_table *table = work->table;
    const int64_t count = work->steps * sl_edge_elements(work->node->in[0]);
    const void *in = work->in[0].data;
    uint8_t *out = work->out[0].data;
    switch (work->node->in[0]->type) {
#define CASE(constant, T)                                                                          \
    case constant:                                                                                 \
        for (int64_t i = 0; i < count; i++)                                                        \
            memcpy(out + 3 * i, table->rgb[colormap_index(&o, (double)((const T *)in)[i])], 3);    \
        break;
        SL_EACH_REAL_TYPE(CASE)
#undef CASE
    default:
        break;
    }
}

const sl_stage sl_stage_colormap = {
    .name = "colormap",
    .help = "Turns values into colours. It takes any real type and adds a last axis of red, green "
            "and blue, as u8. Values outside the range get the colour of its nearer end, and NaN "
            "the lowest.",
    .equals = "matplotlib.colormaps[map]((numpy.float64(x) - lo) / (hi - lo), bytes=True)[..., :3]",
    .example = "[generate]\nshape = 64\nframes = 100\n\n[colormap]\nrange = -3, 3\nmap = magma\n\n"
               "[discard]\n",
    .options = colormap_option_table,
    .options_bytes = sizeof(colormap_options),
    .shape = colormap_shape,
    .ops = (const sl_op[]){{"", 0, colormap_cpu, SL_IF_CUDA(sl_colormap_cuda)}, {0}},
};
