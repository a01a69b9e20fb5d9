/* How often each value occurs in a span of bytes, counted on the CPU. */
#ifndef SL_STAGES_BYTE_COUNTS_H
#define SL_STAGES_BYTE_COUNTS_H

#include <stdint.h>

void sl_count_bytes(const uint8_t *bytes, int64_t count, int64_t totals[256]);

#endif
