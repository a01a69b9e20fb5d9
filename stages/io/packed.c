#include "io/packed.h"

#include <inttypes.h>

static sl_status check_end(const sl_reader *reader, const sl_packed *packed, int64_t frames,
                           int64_t spare_bytes, sl_error *err)
{
#define CUT_SHORT "%s is cut short: it holds %" PRId64 " of the %" PRId64 " frames in its header"
    const char *name = reader->input.name;
    if (packed->promised == SL_TO_THE_END)
        sl_warn_of_spare_bytes(reader, spare_bytes, packed->frame_bytes);
    else if (frames < packed->promised && packed->strict)
        return sl_fail(err, reader->node, CUT_SHORT, name, frames, packed->promised);
    else if (frames < packed->promised && !reader->repeated)
        sl_warn(reader->node, CUT_SHORT, name, frames, packed->promised);
    return SL_OK;
}

sl_status sl_packed_start(sl_reader *reader, sl_packed *packed, sl_error *err)
{
    const sl_input *in = &reader->input;
    packed->start = in->position;
    if (in->size == 0) {
        reader->source.frames = packed->promised == SL_TO_THE_END ? 0 : packed->promised;
        return SL_OK;
    }
    int64_t bytes = in->size - packed->start, frame_bytes = (int64_t)packed->frame_bytes;
    reader->source.seekable = true;
    reader->source.frames = sl_min(bytes / frame_bytes, packed->promised);
    return check_end(reader, packed, reader->source.frames, bytes % frame_bytes, err);
}

static sl_status read_file(const sl_reader *reader, const sl_packed *packed, sl_read *request,
                           sl_error *err)
{
    int64_t left = sl_max(reader->source.frames - request->first, 0);
    int64_t frames = sl_min(request->wanted, left);
    int64_t offset = packed->start + request->first * (int64_t)packed->frame_bytes;
    sl_status status = sl_input_read_at(&reader->input, offset, request->out[0],
                                        (size_t)frames * packed->frame_bytes, err);
    request->got = status == SL_OK ? frames : 0;
    request->ended = request->got == left;
    return status;
}

sl_status sl_packed_read(sl_reader *reader, const sl_packed *packed, sl_read *request,
                         sl_error *err)
{
    if (reader->source.seekable)
        return read_file(reader, packed, request, err);

    sl_input *in = &reader->input;
    int64_t left = packed->promised - request->first;
    sl_status status = sl_input_take(in, request->out[0], packed->frame_bytes,
                                     sl_min(request->wanted, left), &request->got, err);
    request->ended = request->got == left || (in->ended && in->held_bytes < packed->frame_bytes);
    if (status != SL_OK || !request->ended)
        return status;
    return check_end(reader, packed, request->first + request->got, (int64_t)in->held_bytes, err);
}
