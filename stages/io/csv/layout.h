/* Finds the table in a CSV file: its header, its delimiter, and the columns to keep. */
#ifndef SL_IO_CSV_LAYOUT_H
#define SL_IO_CSV_LAYOUT_H

#include "io/csv/rows.h"
#include "io/format.h"

/* Starts zeroed. */
typedef struct {
    char delimiter;
    char mark;  /* decimal; see sl_csv_number */
    int width;  /* cells in a row */
    int *order; /* the columns that are `kept`, then those that must stay `empty` */
    int kept, empty;
    int64_t empty_rows; /* of a single column, that come before the first row of numbers */
    bool is_complex;    /* the kept columns are pairs, NAME_re and NAME_im */
} sl_csv_layout;

/* Leaves `rows` at the first row of numbers, if there is one. Free `order`, after a failure too. */
sl_status sl_csv_find_layout(const sl_reader *reader, sl_csv_rows *rows, sl_csv_layout *layout,
                             sl_error *err);

/* The start of a cell, for a message. */
sl_description sl_csv_excerpt(sl_csv_text cell);

#endif
