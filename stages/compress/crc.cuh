// CRC-32 by whole warps. Their registers hold the tables, so no data causes a bank conflict.
#ifndef SL_STAGES_CRC_CUH
#define SL_STAGES_CRC_CUH

#include "compress/crc.h"

// Multiplies by one factor. All lanes call it together.
class crc_multiplier
{
  public:
    __device__ explicit crc_multiplier(const uint32_t (&products)[CRC_PARTS][32])
    {
#pragma unroll
        for (int part = 0; part < CRC_PARTS; part++)
            mine[part] = products[part][threadIdx.x % 32];
    }

    __device__ uint32_t operator()(uint32_t crc) const
    {
        uint32_t product = 0;
#pragma unroll
        for (int part = 0; part < CRC_PARTS; part++) // a shuffle looks only at the low 5 bits
            product ^= __shfl_sync(~0U, mine[part], int(crc >> 5 * part));
        return product;
    }

  private:
    uint32_t mine[CRC_PARTS];
};

static __device__ inline uint32_t crc_warp_sum(uint32_t crc)
{
    for (int step = 1; step < 32; step *= 2)
        crc ^= __shfl_xor_sync(~0U, crc, step);
    return crc;
}

// The factor that moves a CRC on by `bytes`, or back. All lanes call it together.
static __device__ inline uint32_t crc_warp_factor(const crc_factors *factors, int bytes)
{
    const unsigned lane = threadIdx.x % 32;
    const uint32_t exponent = bytes < 0 ? CRC_PERIOD - uint32_t(-bytes) : uint32_t(bytes);
    uint32_t factor = exponent >> lane & 1 ? factors->powers[lane] : CRC_ONE;
#pragma unroll 1
    for (int step = 1; step < 32; step *= 2)
        factor = crc_multiply(factor, __shfl_xor_sync(~0U, factor, step));
    return factor;
}

#endif
