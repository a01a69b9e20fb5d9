/* Writes CSV: a row for each record of a list, or for each dense frame. */
#include "io/decimal.h"
#include "io/format.h"
#include "io/records.h"

#include <string.h>

enum { TEXT_BYTES = 1 << 18, CELL_BYTES = 64 };

typedef struct {
    sl_columns columns;
    sl_output *output;
    int64_t whole_bytes; /* written, up to the end of the last whole row */
    char *end;
    char text[TEXT_BYTES];
} csv_writer;

static sl_status flush(csv_writer *csv, sl_error *err)
{
    int64_t before = csv->output->bytes;
    sl_status status = sl_output_write(csv->output, csv->text, (size_t)(csv->end - csv->text), err);
    const char *row_end = memrchr(csv->text, '\n', (size_t)(csv->output->bytes - before));
    if (row_end)
        csv->whole_bytes = before + (row_end + 1 - csv->text);
    if (status != SL_OK)
        sl_output_cut(csv->output, csv->whole_bytes);
    csv->end = csv->text;
    return status;
}

/* Makes room for one cell and the comma after it. False if that failed. */
static bool has_room(csv_writer *csv, sl_error *err)
{
    return csv->text + TEXT_BYTES - csv->end >= CELL_BYTES || flush(csv, err) == SL_OK;
}

static bool add_number(csv_writer *csv, sl_type type, const void *value, sl_error *err)
{
    if (!has_room(csv, err))
        return false;
    csv->end = sl_print_decimal(csv->end, type, value);
    *csv->end++ = ',';
    return true;
}

static void end_row(csv_writer *csv)
{
    csv->end[-1] = '\n';
}

static bool add_value_names(csv_writer *csv, const sl_edge *edge, sl_error *err)
{
    bool is_complex = sl_type_is_complex(edge->type);
    for (int64_t i = 0, elements = sl_edge_elements(edge); i < elements; i++) {
        for (int part = 0; part <= is_complex; part++) {
            if (!has_room(csv, err))
                return false;
            csv->end = stpcpy(csv->end, "value");
            if (edge->shape.rank > 0)
                csv->end = sl_print_decimal(csv->end, SL_I64, &i);
            csv->end = stpcpy(csv->end, !is_complex ? "," : part ? "_im," : "_re,");
        }
    }
    return true;
}

static sl_status csv_start(sl_writer *writer, sl_error *err)
{
    const sl_edge *edge = writer->node->in[0];
    csv_writer *csv = writer->state;
    csv->columns = sl_list_columns(edge);
    csv->output = &writer->output;
    csv->end = stpcpy(csv->text, "frame,");
    for (int c = 0; c < csv->columns.count; c++)
        csv->end = stpcpy(stpcpy(csv->end, csv->columns.column[c].name), ",");
    if (edge->fields == 0 && !add_value_names(csv, edge, err))
        return err->status;
    end_row(csv);
    return flush(csv, err);
}

static bool add_records(csv_writer *csv, const sl_work *work, sl_error *err)
{
    for (sl_record_walk walk = {.work = work}; sl_record_next(&walk, &csv->columns);) {
        if (!add_number(csv, SL_I64, &walk.frame, err))
            return false;
        const uint8_t *value = walk.columns;
        for (int c = 0; c < csv->columns.count; c++) {
            if (!add_number(csv, csv->columns.column[c].type, value, err))
                return false;
            value += sl_type_bytes(csv->columns.column[c].type);
        }
        end_row(csv);
    }
    return true;
}

static bool add_frames(csv_writer *csv, const sl_work *work, sl_error *err)
{
    const sl_edge *edge = work->node->in[0];
    sl_type type = sl_type_part(edge->type);
    size_t value_bytes = sl_type_bytes(type), frame_bytes = sl_edge_bytes(edge);
    const uint8_t *value = work->in[0].data;
    for (int64_t frame = work->first; frame < work->first + work->in[0].frames; frame++) {
        if (!add_number(csv, SL_I64, &frame, err))
            return false;
        for (const uint8_t *end = value + frame_bytes; value < end; value += value_bytes) {
            if (!add_number(csv, type, value, err))
                return false;
        }
        end_row(csv);
    }
    return true;
}

static sl_status csv_write(sl_writer *writer, const sl_work *work, sl_error *err)
{
    csv_writer *csv = writer->state;
    bool is_list = writer->node->in[0]->fields > 0;
    bool added = is_list ? add_records(csv, work, err) : add_frames(csv, work, err);
    return added ? flush(csv, err) : err->status;
}

const sl_writing sl_csv_writing = {
    .state_bytes = sizeof(csv_writer),
    .takes_lists = true,
    .start = csv_start,
    .write = csv_write,
};
