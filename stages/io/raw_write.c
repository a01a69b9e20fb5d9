/* Writes raw little-endian values, or the members that the `gzip` stage made. */
#include "io/format.h"
#include "io/records.h"

static bool holds_only(const sl_edge *edge, sl_type type)
{
    for (int f = edge->numbered ? 1 : 0; f < edge->fields; f++) {
        if (edge->field[f].type != type)
            return false;
    }
    return edge->fields > 0 || edge->type == type;
}

sl_status sl_raw_check_type(const sl_writer *writer, sl_error *err)
{
    const sl_edge *edge = writer->node->in[0];
    sl_type type = SL_U8;
    sl_type_parse(writer->format, &type);
    if (type == SL_U8 || holds_only(edge, type))
        return SL_OK;
    if (edge->fields > 0)
        return sl_refuse(err, writer->node,
                         "%s cannot hold a %s; write it as csv or npy, or as u8 for its bytes",
                         writer->format, sl_edge_describe(edge).text);
    return sl_refuse(err, writer->node,
                     "the format is %s, but the frames are %s; name the file .%s, or put "
                     "'convert' with to = %s before it",
                     writer->format, sl_type_name(edge->type), sl_type_name(edge->type),
                     writer->format);
}

static sl_status raw_shape(sl_writer *writer, sl_error *err)
{
    *(sl_columns *)writer->state = sl_list_columns(writer->node->in[0]);
    return sl_raw_check_type(writer, err);
}

/* Each list is a member of gzip, and after a failure the file holds only whole ones. */
static sl_status write_members(sl_output *out, const sl_frames *members, sl_error *err)
{
    const int64_t before = out->bytes, *end = members->offsets;
    if (sl_output_write(out, members->data, (size_t)members->records, err) == SL_OK)
        return SL_OK;
    for (int64_t f = 0; f < members->frames && before + end[1] <= out->bytes; f++)
        end++;
    sl_output_cut(out, before + *end);
    if (out->bytes == 0)
        sl_output_remove(out);
    return err->status;
}

static sl_status raw_write(sl_writer *writer, const sl_work *work, sl_error *err)
{
    const sl_edge *edge = writer->node->in[0];
    if (edge->is_gzip)
        return write_members(&writer->output, &work->in[0], err);
    if (edge->fields > 0)
        return sl_records_write(&writer->output, work, writer->state, false, err);
    return sl_output_write_items(&writer->output, work->in[0].data, sl_edge_bytes(edge),
                                 work->in[0].frames, err);
}

const sl_writing sl_raw_writing = {
    .state_bytes = sizeof(sl_columns),
    .takes_lists = true,
    .shape = raw_shape,
    .write = raw_write,
};

static sl_status gzip_shape(sl_writer *writer, sl_error *err)
{
    const sl_edge *edge = writer->node->in[0];
    if (edge->is_gzip)
        return raw_shape(writer, err);
    return sl_refuse(err, writer->node, "gz needs compressed bytes, not %s; put 'gzip' before it",
                     sl_edge_describe(edge).text);
}

const sl_writing sl_gzip_writing = {
    .state_bytes = sizeof(sl_columns),
    .takes_lists = true,
    .shape = gzip_shape,
    .write = raw_write,
};
