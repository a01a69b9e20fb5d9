/* A small array of numbers that belongs to a config, such as a filter's coefficients. */
#ifndef SL_IO_NUMBERS_H
#define SL_IO_NUMBERS_H

#include "slipstream/stage.h"

typedef struct {
    double *values; /* finite; from malloc */
    int64_t count;  /* at least 1 */
    int64_t rows;   /* the lines that hold numbers, or an array's first axis */
    bool ragged;    /* the lines differ in length, or the array has more than two axes */
} sl_numbers;

/* The file that the option `key` names, relative to the config. From malloc, or NULL. */
char *sl_option_path(const sl_node *node, const char *key);

/* In `shape`: reads the file that the option `key` names, relative to the config. It is NPY if its
 * name says so, and otherwise text with spaces or commas and # comments. The caller frees `values`,
 * also after a failure. */
sl_status sl_option_read_numbers(sl_node *node, const char *key, int64_t most, sl_numbers *numbers,
                                 sl_error *err);

#endif
