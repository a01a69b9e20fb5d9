#include "compress/gzip.h"

#include "compress/crc.h"

#include <stdlib.h>

typedef struct {
    int64_t chunk;
} gzip_options;

static const sl_op gzip_ops[] = {
    {"count", SL_OP_COUNTS, sl_gzip_cpu, SL_IF_CUDA(sl_gzip_count_cuda)},
    {"fill", SL_OP_FILLS, sl_gzip_cpu, SL_IF_CUDA(sl_gzip_fill_cuda)},
    {0},
};

static sl_status gzip_shape(sl_node *node, sl_error *err)
{
    const int64_t chunk = ((const gzip_options *)node->options)->chunk;
    node->step = (sl_step){.look = chunk, .advance = chunk, .make = 1, .cuts_bytes = true};
    node->out[0] = (sl_edge){.type = SL_U8,
                             .rate = node->in[0]->rate,
                             .fields = 1,
                             .field = {{"value", SL_U8}},
                             .most_records = gzip_stored_bytes(chunk),
                             .is_gzip = true};
    node->table_bytes = sizeof(crc_factors);
    if (!(node->table = malloc(node->table_bytes)))
        return sl_fail(err, node, "out of memory");
    sl_crc_find_factors(node->table);
    return SL_OK;
}

static size_t gzip_scratch_bytes(const sl_node *node, int64_t most_steps, bool on_gpu)
{
    const size_t tiles = (size_t)sl_divide_up(node->step.advance, GZIP_TILE_BYTES);
    const size_t each = sizeof(gzip_chunk) + tiles * sizeof(gzip_tile);
    return on_gpu ? sl_size_multiply((size_t)most_steps, each) : 0;
}

static const sl_option gzip_option_table[] = {
    {.name = "chunk",
     .type = SL_OPTION_INTEGER,
     .offset = offsetof(gzip_options, chunk),
     .preset = "512Ki",
     .least = 1,
     .most = GZIP_LARGEST_CHUNK,
     .help = "the bytes of input that share one code, and become one member"},
    {0},
};

const sl_stage sl_stage_gzip = {
    .name = "gzip",
    .help = "Compresses the bytes of any frames into standard gzip. Each chunk gets its own "
            "Huffman code, or is stored if that is smaller. It does not look for repeats, so it "
            "suits noisy samples and not text.",
    .equals = "gzip.compress(x.tobytes()), once both are decompressed",
    .example = "[generate]\nto = u8\nshape = 1000\nframes = 100\n\n"
               "[gzip]\nchunk = 4Ki\n\n"
               "[write]\npath = noise.u8.gz\n",
    .outputs =
        (const sl_port[]){
            {.name = "bytes", .help = "a list for each chunk: the bytes of its member"},
            {0},
        },
    .options = gzip_option_table,
    .options_bytes = sizeof(gzip_options),
    .shape = gzip_shape,
    .ops = gzip_ops,
    .takes_cuts = true,
    .scratch_bytes = gzip_scratch_bytes,
};
