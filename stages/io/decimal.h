/* Numbers as text, many times faster than printf and whatever the locale. */
#ifndef SL_IO_DECIMAL_H
#define SL_IO_DECIMAL_H

#include "slipstream/frames.h"

/*
 * Prints one value of a real type, which need not be aligned, and returns the end of the text.
 * There must be room for 32 bytes; no NUL is added. A float gets the fewest digits that
 * lie strictly nearer to it than to its neighbours, laid out as Python's repr does.
 */
char *sl_print_decimal(char *to, sl_type type, const void *value);

#endif
