/* What the readers of several formats share. */
#include "io/format.h"

#include <inttypes.h>

sl_status sl_reader_check_size(const sl_input *in, const sl_edge *edge, sl_error *err)
{
    if (sl_edge_bytes(edge) <= (size_t)SL_MAX_FRAME_BYTES)
        return SL_OK;
    return sl_fail(err, in->node, "%s claims frames of %s; the limit is %d GiB a frame", in->name,
                   sl_edge_describe(edge).text, (int)(SL_MAX_FRAME_BYTES >> 30));
}

void sl_warn_of_spare_bytes(const sl_reader *reader, int64_t bytes, size_t frame_bytes)
{
    if (bytes > 0 && !reader->repeated)
        sl_warn(reader->node, "%s ends with %" PRId64 " spare byte%s, too few for a frame of %zu",
                reader->input.name, bytes, bytes == 1 ? "" : "s", frame_bytes);
}

sl_status sl_read_each_frame(const sl_reader *reader, sl_read *request, sl_frame_reader *read_frame,
                             sl_error *err)
{
    int64_t left = sl_max(reader->source.frames - request->first, 0);
    for (; request->got < sl_min(request->wanted, left); request->got++) {
        if (read_frame(reader, request, err) != SL_OK)
            return err->status;
    }
    request->ended = request->got == left;
    return SL_OK;
}
