/* A small array of numbers that belongs to a config, such as a filter's coefficients. */
#ifndef SL_IO_NUMBERS_H
#define SL_IO_NUMBERS_H

#include "slipstream/stage.h"

typedef struct {
    double *values; /* finite; from malloc */
    int64_t count;  /* at least 1 */
    int64_t rows;   /* the lines that hold numbers, or an array's rows: 1 if it has one axis */
    bool ragged;    /* the lines differ in length, or the array has more than two axes */
} sl_numbers;

/* In `shape`: reads the file that the option `key` names, relative to the config. It is NPY if its
 * name says so, and otherwise text with spaces or commas and # comments. The caller frees `values`,
 * also after a failure. */
sl_status sl_option_read_numbers(sl_node *node, const char *key, int64_t most, sl_numbers *numbers,
                                 sl_error *err);

#endif
