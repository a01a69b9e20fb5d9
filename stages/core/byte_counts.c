#include "core/byte_counts.h"

#include <string.h>

/* Neighbouring bytes go to different tables, so that a run of one value is not a chain of loads
 * that each wait for the store before. */
enum { TABLES = 4 };

void sl_count_bytes(const uint8_t *bytes, int64_t count, int64_t totals[256])
{
    int64_t tables[TABLES][256 + 8]; /* padded, as addresses 4 KiB apart also wait for each other */
    memset(tables, 0, sizeof tables);
    int64_t i = 0;
    for (uint64_t word; i + 8 <= count; i += 8) {
        memcpy(&word, bytes + i, sizeof word);
        for (int k = 0; k < 8; k++)
            tables[k % TABLES][word >> (8 * k) & 255]++;
    }
    for (; i < count; i++)
        tables[0][bytes[i]]++;
    for (int value = 0; value < 256; value++) {
        totals[value] = 0;
        for (int t = 0; t < TABLES; t++)
            totals[value] += tables[t][value];
    }
}
