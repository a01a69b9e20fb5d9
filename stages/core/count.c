#include "core/count.h"

static void count_offsets_cpu(const sl_work *work)
{
    const int64_t *offsets = work->in[0].offsets;
    int64_t *counts = work->out[0].data;
    for (int64_t frame = 0, frames = work->steps; frame < frames; frame++)
        counts[frame] = offsets[frame + 1] - offsets[frame];
}

static void count_numbered_cpu(const sl_work *work)
{
    const sl_frames list = work->in[0];
    const int64_t record_bytes = (int64_t)sl_edge_bytes(work->node->in[0]);
    int64_t *counts = work->out[0].data;
    memset(counts, 0, (size_t)work->steps * sizeof *counts);
    for (int64_t record = 0; record < list.records; record++) {
        const uint64_t frame =
            (uint64_t)count_frame_of(list.data, record_bytes, record) - (uint64_t)work->first;
        if (frame < (uint64_t)work->steps) /* with a wait dropped, a record may be anything */
            counts[frame]++;
    }
}

static const sl_op offsets_ops[] = {
    {"", 0, count_offsets_cpu, SL_IF_CUDA(sl_count_offsets_cuda)},
    {0},
};

static const sl_op numbered_ops[] = {
    {"", SL_OP_POSITION, count_numbered_cpu, SL_IF_CUDA(sl_count_numbered_cuda)},
    {0},
};

static sl_status count_shape(sl_node *node, sl_error *err)
{
    const sl_edge *in = node->in[0];
    if (in->fields == 0)
        return sl_refuse(err, node, "needs a list, not %s; put 'compact' before it",
                         sl_edge_describe(in).text);
    if (in->late)
        return sl_refuse(err, node,
                         "cannot count this list by frame, since a record comes out after its "
                         "frame has passed; write the list, or use 'histogram' with field = frame "
                         "and over = all");
    node->out[0] = (sl_edge){.type = SL_I64, .rate = in->rate};
    if (in->numbered)
        node->ops = numbered_ops;
    return SL_OK;
}

const sl_stage sl_stage_count = {
    .name = "count",
    .help = "The length of each frame's list, as an i64 scalar.",
    .equals = "numpy.bincount(x['frame'], minlength=frames)",
    .example = "[generate]\nshape = 1000\nframes = 100\n\n"
               "[compact]\nabove = 1.5\n\n"
               "[count]\n\n"
               "[discard]\n",
    .takes_lists = true,
    .shape = count_shape,
    .ops = offsets_ops,
};
