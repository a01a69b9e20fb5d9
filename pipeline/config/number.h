/* Numbers with units: 2.4M, 64 KiB, 1e6, 50 ms, 25%. The same in every locale. */
#ifndef SL_CONFIG_NUMBER_H
#define SL_CONFIG_NUMBER_H

#include "config/text.h"

#include <stdint.h>

/* Bits, so that a set of them says what an option takes. */
typedef enum {
    SL_UNIT_NONE = 1 << 0,
    SL_UNIT_PREFIX = 1 << 1, /* k, Mi and the like, alone */
    SL_UNIT_BYTES = 1 << 2,
    SL_UNIT_HERTZ = 1 << 3,
    SL_UNIT_SECONDS = 1 << 4,
    SL_UNIT_PERCENT = 1 << 5,
    SL_UNIT_UNKNOWN = 1 << 6,
} sl_unit;

typedef struct {
    double value;  /* the nearest to what was typed; infinite if that is too large */
    int64_t whole; /* exact, if `is_whole` */
    bool is_whole; /* and it fits */
    sl_unit unit;
    sl_span suffix; /* all that follows the digits */
} sl_number;

/* False unless `text` starts with a number. */
bool sl_number_parse(sl_span text, sl_number *number);

#endif
