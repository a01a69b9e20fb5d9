/* Cuts CSV text into rows, and rows into cells. */
#ifndef SL_IO_CSV_ROWS_H
#define SL_IO_CSV_ROWS_H

#include "io/input.h"

typedef struct {
    const char *text; /* with no NUL after it */
    int bytes;
    bool quoted;
} sl_csv_text;

/* Starts zeroed, but for `in`. */
typedef struct {
    sl_input *in;
    bool has_row;  /* it starts at the input's held bytes */
    int bytes;     /* of the row, or of as much as has been searched */
    int64_t line;  /* where the row starts, from 1 */
    bool in_table; /* past the header */

    int64_t lines_ended;
    bool in_quotes, after_return;
} sl_csv_rows;

/* Moves to the next row that is not blank. There is none at the end, on a stop, or when time is
 * up. Lines end in LF, CRLF or CR, except within quotes. */
sl_status sl_csv_next_row(sl_csv_rows *rows, sl_error *err);
/* Searches on from `rows->bytes` for the end of the row that starts at `text`, and moves it there.
 * False if the text runs out first. */
bool sl_csv_find_end(sl_csv_rows *rows, const char *text, size_t bytes);

static inline sl_csv_text sl_csv_row(const sl_csv_rows *rows)
{
    return (sl_csv_text){(const char *)rows->in->held, rows->bytes, false};
}

/* Is the row a remark? Spreadsheets' errors, such as #N/A and #DIV/0!, are not. */
static inline bool sl_csv_is_comment(sl_csv_text row)
{
    return row.text[0] == '#' && (row.bytes == 1 || row.text[1] < 'A' || row.text[1] > 'Z');
}

/* Starts zeroed; free `cell`. */
typedef struct {
    sl_csv_text *cell; /* without the spaces and quotes around it */
    int count, room;
    int used; /* up to the last that is not empty */
} sl_csv_cells;

/* A delimiter of ' ' stands for any run of spaces and tabs. False if out of memory. */
bool sl_csv_split(sl_csv_text row, char delimiter, sl_csv_cells *cells);
/* Is it `word`, in any letter case? */
bool sl_csv_text_is(sl_csv_text text, const char *word);

#endif
