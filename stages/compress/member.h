/*
 * The layout of the gzip member that a chunk becomes (RFC 1951 and 1952), for the CPU and the GPU.
 * Between its header and its trailer lie stored blocks, or else one block with a code of its own:
 *
 *     preamble | the length of each symbol's code | the code of each byte | the end of the block
 */
#ifndef SL_STAGES_MEMBER_H
#define SL_STAGES_MEMBER_H

#include "slipstream/stage.h"

enum {
    GZIP_END = 256, /* the symbol that ends a block */
    GZIP_SYMBOLS = 257,
    GZIP_LONGEST_CODE = 15,
    GZIP_LENGTHS = GZIP_SYMBOLS + 2, /* two distances follow, as some readers want a whole code */

    GZIP_HEADER_BYTES = 10,
    GZIP_PREAMBLE_BITS = 8 * GZIP_HEADER_BYTES + 17 + 19 * 3, /* with the header */
    GZIP_HEAD_BITS = GZIP_PREAMBLE_BITS + 4 * GZIP_LENGTHS,   /* all that precedes the first code */
    GZIP_TRAILER_BYTES = 8,

    GZIP_BLOCK_BYTES = 65535, /* the most that a stored block holds */
    GZIP_BLOCK_HEADER_BYTES = 5,
};

/* Deflate, with no name and no time, from an unknown system. */
SL_ELEMENT uint8_t gzip_header_byte(int at)
{
    return at < 3 ? (uint8_t)(0x088b1f >> 8 * at) : at == GZIP_HEADER_BYTES - 1 ? 0xff : 0;
}

/* The header, then: the last block, with its own code, of 257 symbols and 2 distances. Of the 19
 * symbols that spell their lengths, the 3 for runs are not used and the other 16 take 4 bits. */
SL_ELEMENT bool gzip_preamble_bit(int at)
{
    if (at < 8 * GZIP_HEADER_BYTES)
        return gzip_header_byte(at / 8) >> at % 8 & 1;
    at -= 8 * GZIP_HEADER_BYTES;
    if (at < 17)
        return (1 | 2 << 1 | (GZIP_SYMBOLS - 257) << 3 | (2 - 1) << 8 | (19 - 4) << 13) >> at & 1;
    at -= 17;
    return (at / 3 < 3 ? 0 : 4) >> at % 3 & 1;
}

/* A code goes out from its top bit, but bytes fill from their lowest. */
SL_ELEMENT uint32_t gzip_reversed(uint32_t code, uint32_t length)
{
    code = (code & 0x5555) << 1 | (code >> 1 & 0x5555);
    code = (code & 0x3333) << 2 | (code >> 2 & 0x3333);
    code = (code & 0x0f0f) << 4 | (code >> 4 & 0x0f0f);
    code = (code & 0x00ff) << 8 | (code >> 8 & 0x00ff);
    return code >> (16 - length);
}

/* A symbol's code, ready to go out, above its length. A symbol that does not occur has 0. */
typedef uint32_t gzip_code;

SL_ELEMENT gzip_code gzip_code_of(uint32_t number, uint32_t length)
{
    return gzip_reversed(number, length) << 16 | length;
}

SL_ELEMENT uint32_t gzip_bits(gzip_code code)
{
    return code >> 16;
}

SL_ELEMENT uint32_t gzip_length(gzip_code code)
{
    return code & 0xffff;
}

/* The 4 bits that give one of the GZIP_LENGTHS. */
SL_ELEMENT uint32_t gzip_spelt_length(const gzip_code *codes, int symbol)
{
    return gzip_reversed(symbol < GZIP_SYMBOLS ? gzip_length(codes[symbol]) : 1, 4);
}

/* `bits` are those of all the codes, with the end of the block. */
SL_ELEMENT int64_t gzip_coded_bytes(int64_t bits)
{
    return (GZIP_HEAD_BITS + bits + 7) / 8 + GZIP_TRAILER_BYTES;
}

SL_ELEMENT int64_t gzip_stored_blocks(int64_t bytes)
{
    return sl_max(1, sl_divide_up(bytes, GZIP_BLOCK_BYTES));
}

SL_ELEMENT int64_t gzip_stored_bytes(int64_t bytes)
{
    return GZIP_HEADER_BYTES + gzip_stored_blocks(bytes) * GZIP_BLOCK_HEADER_BYTES + bytes +
           GZIP_TRAILER_BYTES;
}

SL_ELEMENT uint8_t gzip_block_header_byte(bool is_last, uint32_t bytes, int at)
{
    return at == 0 ? is_last : (uint8_t)((bytes | ~bytes << 16) >> 8 * (at - 1));
}

SL_ELEMENT uint8_t gzip_trailer_byte(uint32_t crc, uint32_t bytes, int at)
{
    return (uint8_t)((at < 4 ? crc : bytes) >> 8 * (at % 4));
}

#endif
