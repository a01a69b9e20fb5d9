#include "io/csv/rows.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MOST_ROW_BYTES = 1 << 26, READ_AHEAD_BYTES = 1 << 16 };

static bool is_one_of(char c, const char *set)
{
    return c != '\0' && strchr(set, c);
}

/* A quote opens only at the start of a cell, or as the second of two. Above the table, a row that
 * starts with # may be a header or prose, so there a space starts no cell. Within it, it is prose.
 */
static bool opens_quotes(const sl_csv_rows *rows, const char *row, int at)
{
    if (at == 0)
        return true;
    const bool is_comment = sl_csv_is_comment((sl_csv_text){row, at + 1, false});
    if (is_comment && rows->in_table)
        return false;
    return is_one_of(row[at - 1], is_comment ? ",;|\t\"" : ",;|\t\" ");
}

bool sl_csv_find_end(sl_csv_rows *rows, const char *text, size_t bytes)
{
    const int held = (int)sl_min((int64_t)bytes, MOST_ROW_BYTES);
    for (int at = rows->bytes; at < held; at++) {
        if (text[at] > '"')
            continue;
        if (text[at] == '"') {
            rows->in_quotes = !rows->in_quotes && opens_quotes(rows, text, at);
        } else if (!rows->in_quotes && (text[at] == '\n' || text[at] == '\r')) {
            rows->bytes = at;
            return true;
        } else {
            rows->lines_ended += text[at] == '\n';
        }
    }
    rows->bytes = held;
    return false;
}

static sl_status hold_row(sl_csv_rows *rows, sl_error *err)
{
    sl_input *in = rows->in;
    if (rows->bytes == 0)
        rows->line = rows->lines_ended + 1;
    while (!(rows->has_row = sl_csv_find_end(rows, (const char *)in->held, in->held_bytes))) {
        const size_t held = in->held_bytes;
        if (held >= MOST_ROW_BYTES)
            return sl_fail(err, in->node, "%s:%" PRId64 ": the row is over the limit of %d MiB",
                           in->name, rows->line, MOST_ROW_BYTES >> 20);
        const size_t ahead = in->live ? held + 1 : 2 * held + READ_AHEAD_BYTES;
        if (sl_input_hold_ahead(in, held + 1, ahead, err) != SL_OK)
            return err->status;
        if (in->held_bytes > held)
            continue;
        if (in->ended && rows->in_quotes)
            return sl_fail(err, in->node, "%s:%" PRId64 ": a quote is never closed", in->name,
                           rows->line);
        rows->has_row = in->ended && held > 0;
        break;
    }
    return SL_OK;
}

static void drop_row(sl_csv_rows *rows)
{
    sl_input *in = rows->in;
    const int end = (size_t)rows->bytes < in->held_bytes ? in->held[rows->bytes] : -1;
    rows->lines_ended += !(rows->after_return && rows->bytes == 0 && end == '\n');
    rows->after_return = end == '\r';
    sl_input_drop(in, (size_t)rows->bytes + (end >= 0));
    rows->has_row = false;
    rows->bytes = 0;
}

/* A spreadsheet saves an empty row as its delimiters. Ctrl-Z ends some files from Windows. */
static bool is_blank(sl_csv_text row)
{
    int quotes = 0;
    for (int at = 0; at < row.bytes; at++) {
        if (!is_one_of(row.text[at], ",;|\t \"\x1a"))
            return false;
        quotes += row.text[at] == '"';
    }
    return quotes != 2 || row.bytes != 2; /* that is how one empty cell is written */
}

sl_status sl_csv_next_row(sl_csv_rows *rows, sl_error *err)
{
    do {
        if (rows->has_row)
            drop_row(rows);
        if (hold_row(rows, err) != SL_OK)
            return err->status;
    } while (rows->has_row && is_blank(sl_csv_row(rows)));
    return SL_OK;
}

/* Takes off spaces, tabs and no-break spaces. */
static sl_csv_text trim(const char *start, const char *end)
{
    for (int step = 1; step > 0 && start < end; start += step)
        step = is_one_of(*start, " \t")                         ? 1
               : end - start > 1 && !memcmp(start, "\u00a0", 2) ? 2
                                                                : 0;
    for (int step = 1; step > 0 && start < end; end -= step)
        step = is_one_of(end[-1], " \t")                          ? 1
               : end - start > 1 && !memcmp(end - 2, "\u00a0", 2) ? 2
                                                                  : 0;
    return (sl_csv_text){start, (int)(end - start), false};
}

static const char *find_cell_end(const char *at, const char *end, char delimiter)
{
    while (at < end && (*at == ' ' || (*at == '\t' && delimiter != '\t')))
        at++;
    const bool is_quoted = at < end && *at == '"';
    for (bool in_quotes = false; at < end; at++) {
        in_quotes ^= is_quoted && *at == '"';
        if (!in_quotes && (*at == delimiter || (delimiter == ' ' && *at == '\t')))
            break;
    }
    return at;
}

static bool add_cell(sl_csv_cells *cells, sl_csv_text cell)
{
    if (cells->count == cells->room) {
        const int room = 2 * cells->room + 16;
        sl_csv_text *larger = realloc(cells->cell, (size_t)room * sizeof *larger);
        if (!larger)
            return false;
        cells->cell = larger;
        cells->room = room;
    }
    if (cell.bytes > 1 && cell.text[0] == '"' && cell.text[cell.bytes - 1] == '"') {
        cell = trim(cell.text + 1, cell.text + cell.bytes - 1);
        cell.quoted = true;
    }
    cells->cell[cells->count++] = cell;
    cells->used = cell.bytes > 0 ? cells->count : cells->used;
    return true;
}

bool sl_csv_split(sl_csv_text row, char delimiter, sl_csv_cells *cells)
{
    cells->count = cells->used = 0;
    if (delimiter == ' ')
        row = trim(row.text, row.text + row.bytes);
    for (const char *at = row.text, *end = at + row.bytes;; at++) {
        const char *start = at;
        at = find_cell_end(at, end, delimiter);
        if (!add_cell(cells, trim(start, at)))
            return false;
        if (at == end)
            return true;
    }
}

bool sl_csv_text_is(sl_csv_text text, const char *word)
{
    return strlen(word) == (size_t)text.bytes && strncasecmp(text.text, word, strlen(word)) == 0;
}
