/* The number in a cell, as people and spreadsheets write it: 1234.5, "1,234.5", 1.234,5, 1,2E+03.
 */
#ifndef SL_IO_CSV_NUMBER_H
#define SL_IO_CSV_NUMBER_H

#include "io/csv/rows.h"

typedef enum {
    SL_CELL_NUMBER,
    SL_CELL_MISSING,   /* empty, or a word such as NA; the value is NaN */
    SL_CELL_AMBIGUOUS, /* 1,234 while the mark is not known; the value takes it as the mark */
    SL_CELL_TEXT,
} sl_cell_kind;

/* `*mark` is the decimal mark, '.' or ','; or 0, until a cell shows which it is. */
sl_cell_kind sl_csv_number(sl_csv_text cell, char delimiter, char *mark, double *value);

#endif
