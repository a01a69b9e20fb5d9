#include "compress/crc.h"

static uint32_t factor_for(const crc_factors *factors, uint32_t bytes)
{
    uint32_t factor = CRC_ONE;
    for (int k = 0; k < 32; k++)
        factor = bytes >> k & 1 ? crc_multiply(factor, factors->powers[k]) : factor;
    return factor;
}

static void tabulate(uint32_t factor, uint32_t products[CRC_PARTS][32])
{
    for (int part = 0; part < CRC_PARTS; part++) {
        for (uint32_t value = 0; value < 32; value++)
            products[part][value] = crc_multiply(value << 5 * part, factor);
    }
}

void sl_crc_find_factors(crc_factors *factors)
{
    factors->powers[0] = CRC_ONE >> 8;
    for (int k = 1; k < 32; k++)
        factors->powers[k] = crc_multiply(factors->powers[k - 1], factors->powers[k - 1]);
    const uint32_t step_back = factor_for(factors, CRC_PERIOD - 16);
    factors->back[0] = CRC_ONE;
    for (int t = 1; t < CRC_THREADS; t++)
        factors->back[t] = crc_multiply(factors->back[t - 1], step_back);
    tabulate(factor_for(factors, 4), factors->by_word);
    tabulate(factor_for(factors, 16 * CRC_THREADS - 12), factors->by_round);
}
