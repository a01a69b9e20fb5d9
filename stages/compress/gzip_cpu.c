#include "compress/gzip.h"
#include "compress/huffman.h"
#include "core/byte_counts.h"

#include <string.h>
#include <zlib.h>

typedef struct {
    uint8_t *next;
    uint64_t bits;
    uint64_t count;
} bit_writer;

static inline void put(bit_writer *out, uint64_t bits, uint64_t count)
{
    out->bits |= bits << out->count;
    out->count += count;
}

/* Leaves at most 7 bits. It stores 8 bytes, for which the trailer leaves room. */
static inline void flush(bit_writer *out)
{
    memcpy(out->next, &out->bits, sizeof out->bits);
    out->next += out->count / 8;
    out->bits >>= out->count & ~UINT64_C(7);
    out->count %= 8;
}

static inline void put_one(bit_writer *out, uint64_t bits, uint64_t count)
{
    put(out, bits, count);
    flush(out);
}

static void write_coded(const uint8_t *data, int64_t bytes, const gzip_code *codes, uint8_t *member)
{
    bit_writer out = {.next = member};
    for (int at = 0; at < GZIP_PREAMBLE_BITS; at++)
        put_one(&out, gzip_preamble_bit(at), 1);
    for (int symbol = 0; symbol < GZIP_LENGTHS; symbol++)
        put_one(&out, gzip_spelt_length(codes, symbol), 4);
    int64_t i = 0;
    for (; i + 3 <= bytes; i += 3) {
        for (int k = 0; k < 3; k++)
            put(&out, gzip_bits(codes[data[i + k]]), gzip_length(codes[data[i + k]]));
        flush(&out);
    }
    for (; i < bytes; i++)
        put_one(&out, gzip_bits(codes[data[i]]), gzip_length(codes[data[i]]));
    put_one(&out, gzip_bits(codes[GZIP_END]), gzip_length(codes[GZIP_END]));
    flush(&out);
}

static void write_stored(const uint8_t *data, int64_t bytes, uint8_t *next)
{
    for (int at = 0; at < GZIP_HEADER_BYTES; at++)
        *next++ = gzip_header_byte(at);
    do {
        const uint32_t length = (uint32_t)sl_min(bytes, GZIP_BLOCK_BYTES);
        for (int at = 0; at < GZIP_BLOCK_HEADER_BYTES; at++)
            *next++ = gzip_block_header_byte(length == bytes, length, at);
        next = mempcpy(next, data, length);
        data += length;
        bytes -= length;
    } while (bytes > 0);
}

/* Returns the bytes of the member with the chunk's best code. */
static int64_t find_code(const uint8_t *data, int64_t bytes, gzip_code codes[GZIP_SYMBOLS])
{
    int64_t counts[GZIP_SYMBOLS] = {[GZIP_END] = 1}, bits = 0;
    sl_count_bytes(data, bytes, counts);
    sl_huffman_code(counts, codes);
    for (int symbol = 0; symbol < GZIP_SYMBOLS; symbol++)
        bits += counts[symbol] * gzip_length(codes[symbol]);
    return gzip_coded_bytes(bits);
}

/* Returns the size of the chunk's member, and writes it at `offset` if it fits. */
static int64_t compress_chunk(const uint8_t *data, int64_t bytes, sl_frames out, int64_t offset)
{
    gzip_code codes[GZIP_SYMBOLS];
    const int64_t stored = gzip_stored_bytes(bytes);
    const int64_t size = sl_min(stored, find_code(data, bytes, codes));
    if (offset + size > out.records)
        return size;
    uint8_t *member = (uint8_t *)out.data + offset;
    if (size == stored)
        write_stored(data, bytes, member);
    else
        write_coded(data, bytes, codes, member);
    const uint32_t crc = (uint32_t)crc32_z(0, data, (size_t)bytes);
    for (int at = 0; at < GZIP_TRAILER_BYTES; at++)
        member[size - GZIP_TRAILER_BYTES + at] = gzip_trailer_byte(crc, (uint32_t)bytes, at);
    return size;
}

void sl_gzip_cpu(const sl_work *work)
{
    const gzip_input in = gzip_input_of(work);
    int64_t *offsets = work->out[0].offsets;
    offsets[0] = 0;
    for (int64_t chunk = 0; chunk < work->steps; chunk++) {
        const int64_t start = gzip_start(&in, chunk), bytes = gzip_start(&in, chunk + 1) - start;
        offsets[chunk + 1] =
            offsets[chunk] + compress_chunk(in.data + start, bytes, work->out[0], offsets[chunk]);
    }
    work->outcome->records = offsets[work->steps];
}
