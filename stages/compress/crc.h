/*
 * The arithmetic of gzip's CRC-32, for the GPU. A CRC is a polynomial over GF(2), with x^0 in its
 * top bit. Each byte that follows multiplies it by x^8, so the CRCs of the pieces of a chunk can be
 * found in any order, moved to the chunk's end, and added up with XOR.
 */
#ifndef SL_STAGES_CRC_H
#define SL_STAGES_CRC_H

#include "slipstream/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

#define CRC_ONE 0x80000000U
#define CRC_POLYNOMIAL 0xedb88320U
#define CRC_PERIOD 0xffffffffU /* x to this power is 1, so moving back is moving far ahead */

enum {
    CRC_THREADS = 512, /* in each round, each takes the next 16 bytes */
    CRC_PARTS = 7,     /* of 5 bits, in a word; a warp holds the 32 products of each */
};

/* Each factor moves a CRC by so many bytes. */
typedef struct {
    uint32_t powers[32];              /* 2^k */
    uint32_t back[CRC_THREADS];       /* -16 t */
    uint32_t by_word[CRC_PARTS][32];  /* 4, times each value of each part */
    uint32_t by_round[CRC_PARTS][32]; /* from a thread's last word to its first of the next round */
} crc_factors;

SL_ELEMENT uint32_t crc_multiply(uint32_t a, uint32_t b)
{
    uint32_t product = 0;
    for (int bit = 0; bit < 32; bit++, a <<= 1) {
        product ^= a & CRC_ONE ? b : 0;
        b = b >> 1 ^ (b & 1 ? CRC_POLYNOMIAL : 0);
    }
    return product;
}

void sl_crc_find_factors(crc_factors *factors);

#ifdef __cplusplus
}
#endif
#endif
