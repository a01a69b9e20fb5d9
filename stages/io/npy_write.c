/* Writes NumPy's file format. The header is brought up to date after every batch. */
#include "io/format.h"
#include "io/npy.h"
#include "io/records.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { PREFIX_BYTES = SL_NPY_MAGIC_BYTES + 4, COUNT_DIGITS = 19, ALIGNMENT = 64 };

typedef struct {
    sl_columns columns;
    size_t row_bytes;
    char header[1536]; /* roomy enough for the most columns or axes */
    size_t header_bytes;
    size_t count_at; /* in the header, where the number of rows goes */
    char after[256]; /* the text that follows that number */
} npy_writer;

static char *print_type(char *end, sl_type type)
{
    return end + sprintf(end, "'%c%s'", sl_type_bytes(type) == 1 ? '|' : '<', sl_npy_code(type));
}

static char *print_columns(char *end, const sl_columns *columns)
{
    end = stpcpy(end, "[('frame', '<i8')");
    for (int c = 0; c < columns->count; c++) {
        end += sprintf(end, ", ('%s', ", columns->column[c].name);
        end = stpcpy(print_type(end, columns->column[c].type), ")");
    }
    return stpcpy(end, "]");
}

static void print_frame_axes(char *text, const sl_edge *edge)
{
    char *end = text;
    for (int axis = 0; edge->fields == 0 && axis < edge->shape.rank; axis++)
        end += sprintf(end, ", %" PRId64, edge->shape.size[axis]);
    if (edge->fields == 0 && !sl_npy_code(edge->type))
        end = stpcpy(end, ", 2");
    stpcpy(end, end == text ? ",), }" : "), }");
}

static void set_rows(npy_writer *npy, int64_t rows)
{
    char *end = npy->header + npy->count_at;
    end += sprintf(end, "%" PRId64 "%s", rows, npy->after);
    memset(end, ' ', npy->header_bytes - (size_t)(end - npy->header));
    npy->header[npy->header_bytes - 1] = '\n';
}

static sl_status npy_shape(sl_writer *writer, sl_error *err)
{
    const sl_edge *edge = writer->node->in[0];
    npy_writer *npy = writer->state;
    writer->patches = true;
    npy->columns = sl_list_columns(edge);
    if (writer->options->units && edge->fields == 0)
        return sl_refuse_option(err, writer->node, "units",
                                "npy has columns only for a list; write these frames as csv");
    if (writer->options->units && sl_columns_add_units(&npy->columns, writer->node, err) != SL_OK)
        return err->status;
    npy->row_bytes = edge->fields ? sizeof(int64_t) + npy->columns.bytes : sl_edge_bytes(edge);

    char *end = stpcpy(npy->header + PREFIX_BYTES, "{'descr': ");
    if (edge->fields > 0)
        end = print_columns(end, &npy->columns);
    else
        end = print_type(end, sl_npy_code(edge->type) ? edge->type : sl_type_part(edge->type));
    end = stpcpy(end, ", 'fortran_order': False, 'shape': (");
    npy->count_at = (size_t)(end - npy->header);
    print_frame_axes(npy->after, edge);

    size_t longest = npy->count_at + COUNT_DIGITS + strlen(npy->after) + 1;
    npy->header_bytes = (size_t)sl_divide_up((int64_t)longest, ALIGNMENT) * ALIGNMENT;
    uint16_t version_and_length[] = {1, (uint16_t)(npy->header_bytes - PREFIX_BYTES)};
    memcpy(stpcpy(npy->header, SL_NPY_MAGIC), version_and_length, sizeof version_and_length);
    return SL_OK;
}

static sl_status npy_start(sl_writer *writer, sl_error *err)
{
    npy_writer *npy = writer->state;
    set_rows(npy, 0);
    return sl_output_write(&writer->output, npy->header, npy->header_bytes, err);
}

static sl_status npy_write(sl_writer *writer, const sl_work *work, sl_error *err)
{
    npy_writer *npy = writer->state;
    sl_output *out = &writer->output;
    sl_status status =
        writer->node->in[0]->fields > 0
            ? sl_records_write(out, work, &npy->columns, true, err)
            : sl_output_write_items(out, work->in[0].data, npy->row_bytes, work->in[0].frames, err);
    set_rows(npy, (out->bytes - (int64_t)npy->header_bytes) / (int64_t)npy->row_bytes);
    sl_status patched = sl_output_patch(out, 0, npy->header, npy->header_bytes, err);
    return status != SL_OK ? status : patched;
}

const sl_writing sl_npy_writing = {
    .state_bytes = sizeof(npy_writer),
    .takes_lists = true,
    .heeds = SL_NAMES("units"),
    .shape = npy_shape,
    .start = npy_start,
    .write = npy_write,
};
