/* What the CPU and the GPU share of `gzip`: where the chunks lie, and the GPU's scratch. */
#ifndef SL_STAGES_GZIP_H
#define SL_STAGES_GZIP_H

#include "compress/member.h"

#ifdef __cplusplus
extern "C" {
#endif

enum {
    GZIP_LARGEST_CHUNK = 64 << 20, /* its bits can be counted in an int */
    GZIP_TILE_BYTES = 64 << 10,    /* the part of a chunk that one block of threads takes */
};

/* The chunks of a batch. */
typedef struct {
    const uint8_t *data;
    int64_t bytes, chunk_bytes;
    const int64_t *cuts;
} gzip_input;

static inline gzip_input gzip_input_of(const sl_work *work)
{
    const gzip_input in = {(const uint8_t *)work->in[0].data, work->in[0].frames,
                           work->node->step.advance, work->cuts};
    return in;
}

/* The first byte of a chunk, which is also the end of the chunk before. */
SL_ELEMENT int64_t gzip_start(const gzip_input *in, int64_t chunk)
{
    return in->cuts ? in->cuts[chunk] : sl_min(chunk * in->chunk_bytes, in->bytes);
}

/* The scratch holds one of these for each chunk, and then the tiles of all. */
typedef struct {
    gzip_code codes[GZIP_SYMBOLS];
    uint32_t crc;
    uint32_t bytes; /* of its member */
    bool is_stored;
} gzip_chunk;

typedef struct {
    uint32_t counts[256];
    uint32_t crc;       /* its share of the chunk's */
    uint32_t first_bit; /* of its codes, in the member */
} gzip_tile;

void sl_gzip_cpu(const sl_work *work);
sl_status sl_gzip_count_cuda(const sl_work *work, sl_error *err);
sl_status sl_gzip_fill_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
