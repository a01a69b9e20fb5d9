#include "io/y4m.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINE_BYTES = 4096 };

const sl_subsampling sl_subsamplings[] = {
    {"420", 2, 2}, {"444", 1, 1}, {"422", 1, 2}, {"411", 1, 4}, {0},
};

/* Waits for a whole line, and gives its length with the newline; 0 if none came. */
static sl_status hold_line(sl_input *in, size_t *bytes, sl_error *err)
{
    for (size_t searched = 0;;) {
        *bytes = 0;
        if (sl_input_hold(in, searched + 1, err) != SL_OK)
            return err->status;
        if (in->held_bytes == searched)
            return SL_OK;
        searched = (size_t)sl_min((int64_t)in->held_bytes, MOST_LINE_BYTES);
        const uint8_t *end = memchr(in->held, '\n', searched);
        if (end) {
            *bytes = (size_t)(end + 1 - in->held);
            return SL_OK;
        }
        if (searched == MOST_LINE_BYTES)
            return sl_fail(err, in->node,
                           "%s is damaged: the line at byte %" PRId64 " is over the limit of %d",
                           in->name, in->position, MOST_LINE_BYTES);
    }
}

static void keep_tag(sl_edge *edge, const char *tag)
{
    size_t used = strlen(edge->video.tags);
    if (used + 1 + strlen(tag) < sizeof edge->video.tags)
        sprintf(edge->video.tags + used, "%s%s", used ? " " : "", tag);
}

/* `tag` is "C420jpeg", "C422p10" or "Cmono16". The Y plane's size is known. */
static sl_status describe_planes(sl_reader *reader, const char *tag, sl_error *err)
{
    sl_edge *luma = &reader->out[0], *chroma = &reader->out[1];
    const sl_subsampling *sub = sl_subsamplings;
    while (sub->name && strncmp(tag + 1, sub->name, 3) != 0)
        sub++;
    bool is_mono = strncmp(tag + 1, "mono", 4) == 0;
    const char *rest = is_mono ? tag + 5 : sub->name ? tag + 4 : "?";
    long bits = 8;
    if (!strcmp(rest, "jpeg") || !strcmp(rest, "mpeg2") || !strcmp(rest, "paldv")) {
        keep_tag(luma, tag);
    } else if (*rest) {
        char *end;
        bits = strtol(rest + (*rest == 'p'), &end, 10);
        if (*end || bits < 8 || bits > 16)
            return sl_fail(err, reader->node,
                           "%s has the colour space '%.32s', which cannot be read; mono, 420, "
                           "422, 444 and 411 of 8 to 16 bits can",
                           reader->input.name, tag + 1);
    }
    luma->type = bits > 8 ? SL_U16 : SL_U8;
    luma->video.bits = bits % 8 ? (int)bits : 0;
    if (!is_mono) {
        reader->ports = 2;
        *chroma = *luma;
        chroma->shape = (sl_shape){3,
                                   {2, sl_divide_up(luma->shape.size[0], sub->down),
                                    sl_divide_up(luma->shape.size[1], sub->across)}};
        memcpy(chroma->axis, (sl_axis[]){SL_AXIS_PLANE, SL_AXIS_Y, SL_AXIS_X}, 3 * sizeof(sl_axis));
    }
    for (int port = 0; port < reader->ports; port++) {
        if (sl_reader_check_size(&reader->input, &reader->out[port], err) != SL_OK)
            return err->status;
    }
    return SL_OK;
}

double sl_parse_frame_rate(const char *text)
{
    char *end;
    double frames = (double)strtoll(text, &end, 10);
    double seconds = *end == ':' || *end == '/' ? (double)strtoll(end + 1, NULL, 10) : 0;
    return frames > 0 && seconds > 0 ? frames / seconds : 0;
}

static sl_status parse_header(sl_reader *reader, char *line, sl_error *err)
{
    sl_edge *luma = &reader->out[0];
    *luma = (sl_edge){.shape.rank = 2, .axis = {SL_AXIS_Y, SL_AXIS_X}};
    const char *colour = "C420jpeg";
    char *rest;
    for (char *tag = strtok_r(line, " \r\n", &rest); tag; tag = strtok_r(NULL, " \r\n", &rest)) {
        if (*tag == 'H' || *tag == 'W')
            luma->shape.size[*tag == 'W'] = strtoll(tag + 1, NULL, 10);
        else if (*tag == 'F')
            luma->rate = sl_parse_frame_rate(tag + 1);
        else if (*tag == 'C')
            colour = tag;
        else if (*tag == 'A' || (*tag == 'I' && tag[1] != 'm') ||
                 strstr(tag, "XCOLORRANGE=") == tag)
            keep_tag(luma, tag); /* "Im" would promise a tag on every frame */
    }
    if (luma->shape.size[0] < 1 || luma->shape.size[1] < 1)
        return sl_fail(err, reader->node, "%s is damaged: its header has no valid width and height",
                       reader->input.name);
    return describe_planes(reader, colour, err);
}

sl_status sl_y4m_read_header(sl_reader *reader, sl_error *err)
{
    sl_input *in = &reader->input;
    size_t magic_bytes = sizeof SL_Y4M_MAGIC - 1, bytes;
    if (sl_input_require(in, magic_bytes, err) != SL_OK)
        return err->status;
    if (memcmp(in->held, SL_Y4M_MAGIC, magic_bytes) != 0)
        return sl_fail(err, reader->node, "%s is not a Y4M file", in->name);
    if (hold_line(in, &bytes, err) != SL_OK)
        return err->status;
    if (bytes == 0 && sl_input_require(in, MOST_LINE_BYTES, err) != SL_OK)
        return err->status;
    char line[MOST_LINE_BYTES + 1] = "";
    memcpy(line, in->held, bytes);
    sl_input_drop(in, bytes);
    return parse_header(reader, line + magic_bytes, err);
}

static size_t plane_bytes(const sl_reader *reader)
{
    return sl_edge_bytes(&reader->out[0]) +
           (reader->ports > 1 ? sl_edge_bytes(&reader->out[1]) : 0);
}

/* The line that should start a frame is either damage, or the header of another video. */
static sl_status fail_at_line(const sl_reader *reader, size_t bytes, int64_t frame, sl_error *err)
{
    const sl_input *in = &reader->input;
    char line[MOST_LINE_BYTES + 1] = "";
    memcpy(line, in->held, bytes);
    sl_reader next = {
        .node = reader->node, .input.name = in->name, .input.node = in->node, .ports = 1};
    if (strstr(line, SL_Y4M_MAGIC) != line ||
        parse_header(&next, line + strlen(SL_Y4M_MAGIC), &(sl_error){0}) != SL_OK)
        return sl_fail(err, reader->node,
                       "%s is damaged: frame %" PRId64 " does not start with FRAME", in->name,
                       frame);
    return sl_fail(err, reader->node,
                   "frame %" PRId64 " of %s starts another video, of %s; those before it are %s",
                   frame, in->name, sl_reader_describe(&next).text,
                   sl_reader_describe(reader).text);
}

sl_status sl_y4m_read_frames(sl_reader *reader, sl_read *request, sl_error *err)
{
    sl_input *in = &reader->input;
    for (; request->got < request->wanted; request->got++) {
        size_t line_bytes;
        if (hold_line(in, &line_bytes, err) != SL_OK)
            return err->status;
        if (line_bytes > 0 && strncmp((const char *)in->held, "FRAME", 5) != 0)
            return fail_at_line(reader, line_bytes, request->first + request->got, err);
        size_t frame_bytes = line_bytes + plane_bytes(reader);
        if (line_bytes > 0 && sl_input_hold(in, frame_bytes, err) != SL_OK)
            return err->status;
        if (line_bytes == 0 || in->held_bytes < frame_bytes) {
            request->ended = in->ended;
            break;
        }
        sl_input_drop(in, line_bytes);
        for (int port = 0; port < reader->ports; port++) {
            size_t bytes = sl_edge_bytes(&reader->out[port]);
            if (request->out[port])
                memcpy((uint8_t *)request->out[port] + (size_t)request->got * bytes, in->held,
                       bytes);
            sl_input_drop(in, bytes);
        }
        sl_input_has_frame(in);
    }
    return SL_OK;
}

/* The frames lie at even steps only if none has parameters, and only looking at each can tell. */
static bool has_even_steps(const sl_reader *reader, int64_t step_bytes, sl_error *err)
{
    const sl_input *in = &reader->input;
    if (in->size == 0 || (in->size - in->position) % step_bytes != 0)
        return false;
    for (int64_t offset = in->position; offset < in->size; offset += step_bytes) {
        char marker[SL_Y4M_MARKER_BYTES];
        if (sl_stopping(reader->node))
            sl_error_set(err, SL_STOPPED, reader->node, "stopped while opening %s", in->name);
        if (err->status != SL_OK ||
            sl_input_read_at(in, offset, marker, sizeof marker, err) != SL_OK ||
            memcmp(marker, SL_Y4M_MARKER, sizeof marker) != 0)
            return false;
    }
    return true;
}

static sl_status y4m_open(sl_reader *reader, sl_error *err)
{
    const sl_input *in = &reader->input;
    if (sl_y4m_read_header(reader, err) != SL_OK)
        return err->status;
    int64_t *step_bytes = reader->state;
    *step_bytes = (int64_t)(SL_Y4M_MARKER_BYTES + plane_bytes(reader));
    reader->source.frames = sl_max(in->size - in->position, 0) / *step_bytes;
    reader->source.seekable = has_even_steps(reader, *step_bytes, err);
    return err->status;
}

static sl_status read_frame_at(const sl_reader *reader, const sl_read *request, sl_error *err)
{
    const int64_t *step_bytes = reader->state;
    int64_t offset = reader->input.position + (request->first + request->got) * *step_bytes +
                     SL_Y4M_MARKER_BYTES;
    for (int port = 0; port < reader->ports; port++) {
        size_t bytes = sl_edge_bytes(&reader->out[port]);
        uint8_t *out = request->out[port];
        if (out && sl_input_read_at(&reader->input, offset, out + (size_t)request->got * bytes,
                                    bytes, err) != SL_OK)
            return err->status;
        offset += (int64_t)bytes;
    }
    return SL_OK;
}

static sl_status y4m_read(sl_reader *reader, sl_read *request, sl_error *err)
{
    if (reader->source.seekable)
        return sl_read_each_frame(reader, request, read_frame_at, err);
    sl_status status = sl_y4m_read_frames(reader, request, err);
    if (request->ended)
        sl_warn_of_spare_bytes(reader, (int64_t)reader->input.held_bytes,
                               SL_Y4M_MARKER_BYTES + plane_bytes(reader));
    return status;
}

const sl_reading sl_y4m_reading = {
    .state_bytes = sizeof(int64_t),
    .open = y4m_open,
    .read = y4m_read,
};
