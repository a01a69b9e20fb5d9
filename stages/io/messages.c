/* Raw frames in messages. Each message starts with a frame, so a bad one never shifts the next. */
#include "io/format.h"

#include <string.h>

typedef struct {
    sl_socket socket;
    const uint8_t *frames; /* what is left of the last message */
    int64_t left;
    int64_t lost; /* frames, before those */
    int64_t skip_bytes;
} message_reader;

static sl_status reader_open(sl_reader *reader, sl_error *err)
{
    message_reader *r = reader->state;
    if (sl_raw_describe(reader, err) != SL_OK)
        return err->status;
    if (reader->options->gunzip == SL_GUNZIP_YES)
        return sl_refuse_option(err, reader->node, "gunzip", "%s carries raw frames, not gzip",
                                reader->path);
    r->skip_bytes = reader->options->skip;
    r->socket = (sl_socket){.node = reader->node,
                            .url = reader->path,
                            .options = &reader->options->socket,
                            .reads = true,
                            .frame_bytes = sl_edge_bytes(&reader->out[0])};
    if (sl_socket_prepare(&r->socket, err) != SL_OK)
        return err->status;
    reader->input = (sl_input){.node = reader->node, .name = reader->path, .live = true};
    reader->source.live = true;
    reader->source.cannot_wait =
        !r->socket.transport->has_patterns || r->socket.options->pattern == SL_PUBLISH_SUBSCRIBE;
    return SL_OK;
}

static sl_status reader_start(sl_reader *reader, sl_error *err)
{
    return sl_socket_open(&((message_reader *)reader->state)->socket, err);
}

static void accept_message(message_reader *r, sl_message message, sl_read *request)
{
    const int64_t skipped = sl_min(r->skip_bytes, (int64_t)message.bytes);
    const size_t bytes = message.bytes - (size_t)skipped, frame_bytes = r->socket.frame_bytes;
    r->skip_bytes -= skipped;
    r->frames = message.data + skipped;
    r->left = (int64_t)(bytes / frame_bytes);
    r->lost += message.lost_before * sl_max(r->left, 1);
    request->partial_messages += bytes % frame_bytes != 0;
}

static void take_frames(message_reader *r, sl_read *request)
{
    const size_t frame_bytes = r->socket.frame_bytes;
    const int64_t frames = sl_min(r->left, request->wanted - request->got);
    memcpy((uint8_t *)request->out[0] + (size_t)request->got * frame_bytes, r->frames,
           (size_t)frames * frame_bytes);
    r->frames += (size_t)frames * frame_bytes;
    r->left -= frames;
    request->got += frames;
    request->lost += r->lost;
    r->lost = 0;
}

static sl_status reader_read(sl_reader *reader, sl_read *request, sl_error *err)
{
    message_reader *r = reader->state;
    while (request->got < request->wanted && !(r->lost > 0 && request->got > 0)) {
        if (r->left > 0) {
            take_frames(r, request);
            sl_input_has_frame(&reader->input);
            continue;
        }
        const double seconds = sl_input_patience(&reader->input);
        sl_message message = {0};
        if (seconds <= 0)
            break;
        if (r->socket.transport->receive(&r->socket, seconds, &message, err) != SL_OK)
            return err->status;
        if (message.data)
            accept_message(r, message, request);
        if (message.data && request->partial_messages > 0)
            sl_input_has_frame(&reader->input); /* so that it is heard of, if no frame ever comes */
    }
    return SL_OK;
}

static void reader_close(sl_reader *reader)
{
    sl_socket_close(&((message_reader *)reader->state)->socket);
}

const sl_reading sl_message_reading = {
    .state_bytes = sizeof(message_reader),
    .opens_input = true,
    .headerless = true,
    .open = reader_open,
    .start = reader_start,
    .read = reader_read,
    .close = reader_close,
};

static sl_status writer_shape(sl_writer *writer, sl_error *err)
{
    const sl_edge *edge = writer->node->in[0];
    sl_socket *s = writer->state;
    if (edge->fields > 0)
        return sl_refuse(err, writer->node,
                         "%s carries frames of one size, not a %s; write it to a pipe as csv",
                         writer->path, sl_edge_describe(edge).text);
    *s = (sl_socket){.node = writer->node,
                     .url = writer->path,
                     .options = &writer->options->socket,
                     .frame_bytes = sl_edge_bytes(edge)};
    return sl_raw_check_type(writer, err) == SL_OK ? sl_socket_prepare(s, err) : err->status;
}

static sl_status writer_open(sl_writer *writer, sl_error *err)
{
    return sl_socket_open(writer->state, err);
}

static sl_status writer_write(sl_writer *writer, const sl_work *work, sl_error *err)
{
    sl_socket *s = writer->state;
    const int64_t given = s->options->message_bytes, frame_bytes = (int64_t)s->frame_bytes;
    const int64_t room = given > 0 ? given : (int64_t)s->transport->usual_bytes;
    const int64_t most = sl_max(room / frame_bytes, 1) * frame_bytes;
    const uint8_t *next = work->in[0].data, *end = next + work->in[0].frames * frame_bytes;
    while (next < end) {
        size_t bytes = (size_t)sl_min(end - next, most);
        if (s->transport->send(s, next, &bytes, err) != SL_OK)
            return err->status;
        next += bytes;
    }
    return SL_OK;
}

static void writer_destroy(sl_writer *writer)
{
    sl_socket_close(writer->state);
}

static sl_status writer_finish(sl_writer *writer, sl_error *err)
{
    sl_socket *s = writer->state;
    return s->transport->flush ? s->transport->flush(s, err) : SL_OK;
}

const sl_writing sl_message_writing = {
    .state_bytes = sizeof(sl_socket),
    .takes_lists = true,
    .heeds = SL_NAMES("socket", "bind", "message"),
    .opens_output = true,
    .shape = writer_shape,
    .open = writer_open,
    .write = writer_write,
    .finish = writer_finish,
    .destroy = writer_destroy,
};
