#include "image/equalize.h"

#include "core/byte_counts.h"
#include "image/picture.h"

static sl_status equalize_shape(sl_node *node, sl_error *err)
{
    const sl_edge *in = node->in[0];
    if (in->type != SL_U8)
        return sl_refuse(err, node, "needs u8, not %s; put 'convert' before it",
                         sl_type_name(in->type));
    if (sl_picture_colors(in) > 1)
        return sl_refuse(err, node, "needs grey pictures, not %s; put 'gray' before it",
                         sl_edge_describe(in).text);
    return SL_OK;
}

/* On the GPU, the blocks that share a picture add up their counts in scratch. */
static size_t equalize_scratch_bytes(const sl_node *node, int64_t most_steps, bool on_gpu)
{
    const sl_picture_size size = sl_picture_size_of(node->in[0]);
    if (!on_gpu || size.height * size.width <= EQUALIZE_SPAN)
        return 0;
    return sl_size_multiply((size_t)most_steps,
                            (size_t)size.planes * EQUALIZE_LEVELS * sizeof(uint64_t));
}

static void equalize_picture(const uint8_t *in, uint8_t *out, int64_t pixels)
{
    int64_t counts[EQUALIZE_LEVELS];
    sl_count_bytes(in, pixels, counts);

    uint8_t table[EQUALIZE_LEVELS];
    int64_t up_to = 0;
    int64_t darkest = 0;
    for (int level = 0; level < EQUALIZE_LEVELS; level++) {
        up_to += counts[level];
        if (darkest == 0)
            darkest = up_to;
        table[level] = equalize_level(level, up_to, darkest, pixels);
    }
    for (int64_t i = 0; i < pixels; i++)
        out[i] = table[in[i]];
}

static void equalize_cpu(const sl_work *work)
{
    const sl_picture_size size = sl_picture_size_of(work->node->in[0]);
    const int64_t pixels = size.height * size.width;
    const uint8_t *in = work->in[0].data;
    uint8_t *out = work->out[0].data;
    for (int64_t picture = 0; picture < work->steps * size.planes; picture++)
        equalize_picture(in + picture * pixels, out + picture * pixels, pixels);
}

const sl_stage sl_stage_equalize = {
    .name = "equalize",
    .help = "Spreads the grey levels of each picture evenly, to raise its contrast. It takes u8. A "
            "flat picture is left as it is.",
    .equals = "cv2.equalizeHist(x)",
    .example = "[generate]\nsignal = video\nto = u8\nshape = 48x64\nframes = 20\namplitude = 0.3\n"
               "noise = 0.02\n\n[equalize]\n\n[discard]\n",
    .shape = equalize_shape,
    .scratch_bytes = equalize_scratch_bytes,
    .ops = (const sl_op[]){{"", 0, equalize_cpu, SL_IF_CUDA(sl_equalize_cuda)}, {0}},
};
