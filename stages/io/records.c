#include "io/records.h"

#include "core/spectrum.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { PIECE_BYTES = 1 << 16 };

static void add_column(sl_columns *columns, const sl_field *field, const char *suffix)
{
    char *name = columns->column[columns->count].name;
    snprintf(name, sizeof columns->column->name, "%.31s%s", field->name, suffix);
    for (char *c = name; *c; c++) {
        if (!isalnum((unsigned char)*c))
            *c = '_';
    }
    columns->column[columns->count++].type = sl_type_part(field->type);
    columns->bytes += sl_type_bytes(sl_type_part(field->type));
}

sl_columns sl_list_columns(const sl_edge *list)
{
    sl_columns columns = {0};
    for (int f = list->numbered ? 1 : 0; f < list->fields; f++) {
        bool is_complex = sl_type_is_complex(list->field[f].type);
        add_column(&columns, &list->field[f], is_complex ? "_re" : "");
        if (is_complex)
            add_column(&columns, &list->field[f], "_im");
    }
    columns.stored_bytes = columns.bytes;
    return columns;
}

sl_status sl_columns_add_units(sl_columns *columns, const sl_node *sink, sl_error *err)
{
    const sl_edge *edge = sink->in[0];
    size_t at = 0;
    for (int c = 0; c < columns->count; at += sl_type_bytes(columns->column[c++].type)) {
        const char *name = columns->column[c].name;
        if (strcmp(name, "seconds") == 0 || strcmp(name, "hz") == 0)
            return sl_refuse_option(err, sink, "units", "the list already has a field '%s'", name);
        if ((strcmp(name, "index") == 0 || strcmp(name, "x") == 0) &&
            columns->column[c].type == SL_I32 && edge->spectrum.length > 0) {
            columns->has_hz = edge->spectrum.sample_rate > 0;
            columns->bin_at = at;
        }
    }
    columns->has_seconds = edge->rate > 0;
    if (!columns->has_seconds && !columns->has_hz)
        return sl_refuse_option(err, sink, "units",
                                "'units' needs frames with a rate; set 'rate' on the source, and "
                                "reduce over a number of frames rather than 'all'");
    if (columns->has_seconds)
        add_column(columns, &(sl_field){"seconds", SL_F64}, "");
    if (columns->has_hz)
        add_column(columns, &(sl_field){"hz", SL_F64}, "");
    return SL_OK;
}

static void append_units(sl_record_walk *walk, const sl_columns *columns)
{
    const sl_edge *list = walk->work->node->in[0];
    double units[2] = {0};
    if (columns->has_seconds)
        units[0] = sl_frame_seconds(list, walk->frame);
    if (columns->has_hz) {
        int32_t index;
        memcpy(&index, walk->columns + columns->bin_at, sizeof index);
        units[columns->has_seconds] = sl_bin_frequency(list, index % sl_spectrum_bins(list));
    }
    memcpy(mempcpy(walk->with_units, walk->columns, columns->stored_bytes), units,
           columns->bytes - columns->stored_bytes);
    walk->columns = walk->with_units;
}

bool sl_record_next(sl_record_walk *walk, const sl_columns *columns)
{
    const sl_frames *list = &walk->work->in[0];
    const uint8_t *records = list->data;
    if (walk->done == list->records)
        return false;
    if (walk->work->node->in[0]->numbered) {
        const uint8_t *record =
            records + (size_t)walk->done++ * (sizeof(int64_t) + columns->stored_bytes);
        memcpy(&walk->frame, record, sizeof(int64_t));
        walk->columns = record + sizeof(int64_t);
    } else {
        while (list->offsets[walk->frames_done + 1] <= walk->done)
            walk->frames_done++;
        walk->frame = walk->work->first + walk->frames_done;
        walk->columns = records + (size_t)walk->done++ * columns->stored_bytes;
    }
    if (columns->bytes > columns->stored_bytes)
        append_units(walk, columns);
    return true;
}

sl_status sl_records_write(sl_output *out, const sl_work *work, const sl_columns *columns,
                           bool with_frame, sl_error *err)
{
    size_t record_bytes = columns->bytes + (with_frame ? sizeof(int64_t) : 0);
    if (with_frame == work->node->in[0]->numbered && columns->bytes == columns->stored_bytes)
        return sl_output_write_items(out, work->in[0].data, record_bytes, work->in[0].records, err);

    uint8_t piece[PIECE_BYTES];
    sl_record_walk walk = {.work = work};
    sl_status status = SL_OK;
    while (status == SL_OK && walk.done < work->in[0].records) {
        int64_t before = walk.done;
        size_t used = 0;
        while (used + record_bytes <= sizeof piece && sl_record_next(&walk, columns)) {
            if (with_frame)
                memcpy(piece + used, &walk.frame, sizeof(int64_t));
            used += record_bytes;
            memcpy(piece + used - columns->bytes, walk.columns, columns->bytes);
        }
        status = sl_output_write_items(out, piece, record_bytes, walk.done - before, err);
    }
    return status;
}
