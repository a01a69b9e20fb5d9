#include "core/gather.h"

#include "core/tiles.h"

#include <string.h>

enum { VALUES, COUNTS, OFFSETS };

static size_t starts_bytes(const sl_node *node, int64_t frames)
{
    const size_t bits =
        sl_size_multiply((size_t)frames, (size_t)sl_edge_elements(node->in[VALUES]));
    return (bits / 32 + 1) * sizeof(uint32_t);
}

/* The scratch holds the posts of the GPU's scan, and then the starts. */
static size_t posts_bytes(const sl_node *node, int64_t frames)
{
    return sl_tile_posts_bytes(frames, node->in[VALUES]->shape.size[0]);
}

static size_t gather_scratch_bytes(const sl_node *node, int64_t most_steps, bool on_gpu)
{
    (void)on_gpu;
    return posts_bytes(node, most_steps) + starts_bytes(node, most_steps);
}

gather_batch sl_gather_batch(const sl_work *work)
{
    const sl_node *node = work->node;
    return (gather_batch){
        .frames = work->steps,
        .rows = node->in[VALUES]->shape.size[0],
        .width = node->in[VALUES]->shape.size[1],
        .counts = sl_input_indices(work, COUNTS),
        .offsets = sl_input_indices(work, OFFSETS),
        .starts = (uint32_t *)work->scratch + posts_bytes(node, work->steps) / sizeof(uint32_t),
        .starts_bytes = starts_bytes(node, work->steps),
        .out = work->out[0],
    };
}

static void measure_frame(const gather_batch *b, int64_t frame)
{
    int64_t length = 0;
    for (int64_t row = frame * b->rows; row < (frame + 1) * b->rows; row++) {
        length += gather_count(b, row);
        const int64_t bit = gather_start_bit(b, frame, row);
        if (bit >= 0)
            b->starts[bit >> 5] |= 1U << (bit & 31);
    }
    b->out.offsets[frame + 1] = b->out.offsets[frame] + length;
}

static void copy_frame(const sl_work *work, const gather_batch *b, int64_t frame, size_t size)
{
    const bool fits = b->out.offsets[frame + 1] <= b->out.records;
    for (int64_t row = frame * b->rows; row < (frame + 1) * b->rows; row++) {
        const int fault = gather_check(b, frame, row);
        const size_t count = (size_t)gather_count(b, row);
        if (fault != GATHER_FINE) {
            sl_fault(work->outcome, frame, fault);
        } else if (fits && count > 0) {
            const size_t to = (size_t)b->out.offsets[frame] + sl_index_at(b->offsets, row);
            memcpy((char *)b->out.data + to * size,
                   (const char *)work->in[VALUES].data + (size_t)(row * b->width) * size,
                   count * size);
        }
    }
}

static void gather_cpu(const sl_work *work)
{
    const gather_batch b = sl_gather_batch(work);
    const size_t size = sl_type_bytes(work->node->in[VALUES]->type);
    memset(b.starts, 0, b.starts_bytes);
    b.out.offsets[0] = 0;
    for (int64_t frame = 0; frame < b.frames; frame++) {
        measure_frame(&b, frame);
        copy_frame(work, &b, frame, size);
    }
    work->outcome->records = b.out.offsets[b.frames];
}

static sl_status gather_shape(sl_node *node, sl_error *err)
{
    const sl_edge *values = node->in[VALUES];
    if (values->shape.rank != 2 || sl_type_is_complex(values->type))
        return sl_refuse(err, node, "needs real values in the shape [rows, width], not %s",
                         sl_edge_describe(values).text);
    for (int input = COUNTS; input <= OFFSETS; input++) {
        const sl_edge *in = node->in[input];
        if (sl_check_indices(node, input, err) != SL_OK)
            return err->status;
        if (in->shape.rank != 1 || in->shape.size[0] != values->shape.size[0])
            return sl_refuse(err, node, "needs one of '%s' for each row of %s, not %s",
                             node->stage->inputs[input].name, sl_edge_describe(values).text,
                             sl_edge_describe(in).text);
    }
    node->out[0] = (sl_edge){.type = values->type,
                             .rate = values->rate,
                             .fields = 1,
                             .field = {{"value", values->type}},
                             .most_records = sl_edge_elements(values)};
    return SL_OK;
}

const sl_stage sl_stage_gather = {
    .name = "gather",
    .help =
        "Packs rows of varying length into one list a frame. The first counts[r] values of row "
        "r are placed at offsets[r]. Rows may land in any order, but must fill the list exactly "
        "once, or the run fails. The offset of an empty row is ignored.",
    .equals = "numpy.concatenate([values[r, :counts[r]] for r in numpy.argsort(offsets)])",
    .example = "[values]\ntype = generate\nshape = 20x8\nframes = 100\n\n"
               "[counts]\ntype = generate\nto = i32\nshape = 20\nrange = 0, 9\nframes = 100\n\n"
               "[offsets]\ntype = scan\n\n"
               "[gather]\nfrom = values, counts, offsets\n\n"
               "[discard]\n",
    .inputs =
        (const sl_port[]){
            [VALUES] = {.name = "values", .help = "real numbers [rows, width]"},
            [COUNTS] = {.name = "counts", .help = "integers [rows], from 0 to the width"},
            [OFFSETS] = {.name = "offsets",
                         .help = "integers [rows], as from 'scan' of the counts"},
            {0},
        },
    .outputs = (const sl_port[]){{.name = "list", .help = "frame, value"}, {0}},
    .shape = gather_shape,
    .ops =
        (const sl_op[]){
            {"count", SL_OP_COUNTS | SL_OP_CHECKS, gather_cpu, SL_IF_CUDA(sl_gather_cuda)},
            {"fill", SL_OP_FILLS, gather_cpu, SL_IF_CUDA(sl_gather_cuda)},
            {0},
        },
    .faults =
        (const char *const[]){
            [GATHER_BAD_COUNT] = "a count is negative, or more than a row of the values holds",
            [GATHER_OUTSIDE] = "an offset puts a row outside the list, which is as long as the sum "
                               "of the counts; 'scan' of the counts gives offsets that fit",
            [GATHER_UNEVEN] = "the offsets make rows overlap and leave a gap; 'scan' of the counts "
                              "gives offsets that fit",
            NULL,
        },
    .scratch_bytes = gather_scratch_bytes,
};
