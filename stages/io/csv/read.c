/* Reads a table of numbers, a frame a row. */
#include "io/csv/layout.h"
#include "io/csv/number.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LOOK_AHEAD_BYTES = 1 << 16 };

typedef struct {
    sl_csv_rows rows;
    sl_csv_layout layout;
    sl_csv_cells cells;
    bool row_is_new; /* it has yet to become a frame */
    bool has_warned;
} csv_reader;

/* The first rows may not show whether 1,234 has three decimals, where later ones do. */
static sl_status look_ahead_for_mark(csv_reader *csv, sl_error *err)
{
    sl_input *in = csv->rows.in;
    sl_csv_layout *l = &csv->layout;
    if (!in->live && sl_input_hold_ahead(in, 0, LOOK_AHEAD_BYTES, err) != SL_OK)
        return err->status;
    const char *text = (const char *)in->held;
    const int held = (int)sl_min((int64_t)in->held_bytes, LOOK_AHEAD_BYTES);
    const bool holds_the_end = in->ended && held < LOOK_AHEAD_BYTES;
    for (int start = 0; start < held && !l->mark;) {
        sl_csv_rows ahead = {.in_table = true};
        if (!sl_csv_find_end(&ahead, text + start, (size_t)(held - start)) && !holds_the_end)
            break;
        const sl_csv_text row = {text + start, ahead.bytes, false};
        start += row.bytes + 1;
        if (row.bytes == 0 || sl_csv_is_comment(row))
            continue;
        if (!sl_csv_split(row, l->delimiter, &csv->cells))
            return sl_fail(err, in->node, "out of memory");
        for (int k = 0; k < l->kept && l->order[k] < csv->cells.count; k++)
            sl_csv_number(csv->cells.cell[l->order[k]], l->delimiter, &l->mark, &(double){0});
    }
    return SL_OK;
}

static sl_status csv_open(sl_reader *reader, sl_error *err)
{
    csv_reader *csv = reader->state;
    csv->rows.in = &reader->input;
    if (sl_input_pass_bom(&reader->input, err) != SL_OK ||
        sl_csv_find_layout(reader, &csv->rows, &csv->layout, err) != SL_OK)
        return err->status;
    const int values = csv->layout.kept >> csv->layout.is_complex;
    reader->out[0] = (sl_edge){.type = csv->layout.is_complex ? SL_CF32 : SL_F64,
                               .shape = {values > 1, {values > 1 ? values : 0}}};
    csv->rows.in_table = true;
    csv->row_is_new = csv->rows.has_row;
    if (!csv->row_is_new)
        return SL_OK;
    reader->source.frames = reader->input.size / (csv->rows.bytes + 1);
    return look_ahead_for_mark(csv, err);
}

static sl_status read_cell(const sl_reader *reader, int column, double *value, sl_error *err)
{
#define AT "%s:%" PRId64 ": column %d "
    csv_reader *csv = reader->state;
    sl_csv_layout *l = &csv->layout;
    const sl_csv_text cell = csv->cells.cell[column];
    const char *name = reader->input.name;
    const sl_cell_kind kind = sl_csv_number(cell, l->delimiter, &l->mark, value);
    if (kind == SL_CELL_TEXT) {
        const bool other_mark_fits =
            sl_csv_number(cell, l->delimiter, &(char){0}, value) != SL_CELL_TEXT;
        return sl_fail(err, reader->node, AT "holds '%s', which is not a number%s", name,
                       csv->rows.line, column, sl_csv_excerpt(cell).text,
                       !other_mark_fits ? ""
                       : l->mark == ',' ? " with a decimal comma"
                                        : " with a decimal point");
    }
    if (kind == SL_CELL_AMBIGUOUS &&
        (l->delimiter == ';' || memchr(cell.text, ',', (size_t)cell.bytes)))
        return sl_fail(err, reader->node,
                       AT "holds '%s', which may have three decimals or be thousands; set "
                          "'decimal' to point or comma",
                       name, csv->rows.line, column, sl_csv_excerpt(cell).text);
    if (kind == SL_CELL_AMBIGUOUS)
        l->mark = '.';
    if (kind == SL_CELL_MISSING && !csv->has_warned && !reader->repeated) {
        sl_warn(reader->node, AT "has no value; such cells are read as NaN", name, csv->rows.line,
                column);
        csv->has_warned = true;
    }
    return SL_OK;
}

static sl_status split_row(const sl_reader *reader, sl_error *err)
{
    csv_reader *csv = reader->state;
    const sl_csv_layout *l = &csv->layout;
    const sl_csv_cells *cells = &csv->cells;
    if (!sl_csv_split(sl_csv_row(&csv->rows), l->delimiter, &csv->cells))
        return sl_fail(err, reader->node, "out of memory");
    if (cells->count < l->width || cells->used > l->width)
        return sl_fail(
            err, reader->node, "%s:%" PRId64 ": the row has %d cell%s, but the table has %d%s",
            reader->input.name, csv->rows.line, cells->used, cells->used == 1 ? "" : "s", l->width,
            l->width == 1 && cells->used == 2 ? "; set decimal = comma if 1,5 is one number" : "");
    for (int k = l->kept; k < l->kept + l->empty; k++) {
        if (cells->cell[l->order[k]].bytes > 0)
            return sl_fail(err, reader->node,
                           AT "was left out, having no name and no first value; set 'columns'",
                           reader->input.name, csv->rows.line, l->order[k]);
    }
    return SL_OK;
}

static sl_status read_row(const sl_reader *reader, const sl_read *request, sl_error *err)
{
    const sl_csv_layout *l = &((const csv_reader *)reader->state)->layout;
    if (split_row(reader, err) != SL_OK)
        return err->status;
    for (int k = 0; k < l->kept; k++) {
        double value = 0;
        if (read_cell(reader, l->order[k], &value, err) != SL_OK)
            return err->status;
        if (l->is_complex)
            ((float *)request->out[0])[request->got * l->kept + k] = (float)value;
        else
            ((double *)request->out[0])[request->got * l->kept + k] = value;
    }
    return SL_OK;
}

/* Spreadsheets often end in a row of sums, which is no frame. */
static bool is_total(const sl_reader *reader)
{
    const csv_reader *csv = reader->state;
    const sl_csv_text row = sl_csv_row(&csv->rows);
    const int from = *row.text == '"', to = from + (int)strlen("total");
    if (row.bytes <= to || strncasecmp(row.text + from, "total", strlen("total")) != 0 ||
        !(row.text[to] == csv->layout.delimiter || row.text[to] == ':' || row.text[to] == '"'))
        return false;
    if (!reader->repeated)
        sl_warn(reader->node, "%s:%" PRId64 ": the row of totals is left out", reader->input.name,
                csv->rows.line);
    return true;
}

static sl_status csv_read(sl_reader *reader, sl_read *request, sl_error *err)
{
    csv_reader *csv = reader->state;
    sl_csv_layout *l = &csv->layout;
    for (; l->empty_rows > 0 && request->got < request->wanted; l->empty_rows--, request->got++) {
        for (int k = 0; k < l->kept; k++)
            ((double *)request->out[0])[request->got * l->kept + k] = NAN;
    }
    while (request->got < request->wanted) {
        if (!csv->row_is_new && sl_csv_next_row(&csv->rows, err) != SL_OK)
            return err->status;
        csv->row_is_new = false;
        if (!csv->rows.has_row) {
            request->ended = reader->input.ended;
            break;
        }
        if (sl_csv_is_comment(sl_csv_row(&csv->rows)) || is_total(reader))
            continue;
        if (read_row(reader, request, err) != SL_OK)
            return err->status;
        request->got++;
        sl_input_has_frame(&reader->input);
    }
    return SL_OK;
}

static void csv_close(sl_reader *reader)
{
    csv_reader *csv = reader->state;
    free(csv->layout.order);
    free(csv->cells.cell);
}

const sl_reading sl_csv_reading = {
    .state_bytes = sizeof(csv_reader),
    .open = csv_open,
    .read = csv_read,
    .close = csv_close,
};
