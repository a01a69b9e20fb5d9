#include "io/picture.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Where one picture goes. With no `pixels` it is the first, and says what the others must be. */
struct sl_canvas {
    const sl_input *in;
    int64_t frame;
    sl_edge edge;
    uint8_t *pixels;
};

static sl_edge edge_of(const sl_picture *picture)
{
    sl_edge edge = {.type = picture->type,
                    .shape = {2, {picture->height, picture->width}},
                    .axis = {SL_AXIS_Y, SL_AXIS_X}};
    if (picture->channels > 1) {
        edge.axis[2] = SL_AXIS_COLOR;
        edge.shape.size[edge.shape.rank++] = picture->channels;
    }
    return edge;
}

uint8_t *sl_canvas_place(sl_canvas *canvas, const sl_picture *picture, sl_error *err)
{
    const sl_input *in = canvas->in;
    sl_edge edge = edge_of(picture);
    sl_description is = sl_edge_describe(&edge), was = sl_edge_describe(&canvas->edge);
    if (canvas->pixels && strcmp(is.text, was.text) != 0) {
        sl_fail(err, in->node, "frame %" PRId64 ", %s, is %s, but those before it are %s",
                canvas->frame, in->name, is.text, was.text);
        return NULL;
    }
    if (!canvas->pixels && sl_reader_check_size(in, &edge, err) == SL_OK) {
        canvas->edge = edge;
        canvas->pixels = malloc(sl_edge_bytes(&edge));
        if (!canvas->pixels)
            sl_fail(err, in->node, "out of memory for %s, which is %s", in->name, is.text);
    }
    return canvas->pixels;
}

static sl_status decode_file(const sl_reader *reader, const char *path, sl_canvas *canvas,
                             sl_error *err)
{
    const sl_picture_reader *pictures = reader->state;
    sl_input in;
    sl_status status = sl_reader_open_input(reader, path, &in, err);
    canvas->in = &in;
    if (status == SL_OK)
        status = pictures->decode(&in, canvas, err);
    if (status == SL_OK)
        status = sl_input_finish(&in, err);
    canvas->in = NULL;
    sl_input_close(&in);
    return status;
}

static sl_status find_files(sl_reader *reader, glob_t *files, sl_error *err)
{
    const char *path = reader->path;
    if (strcmp(path, "-") == 0)
        return sl_claim_file(reader->node, path, SL_FILE_READ, err);
    if (sl_sequence_claim(reader->node, path, SL_FILE_READ, files, err) != SL_OK)
        return err->status;
    if (files->gl_pathc == 0 && (strpbrk(path, "*?[") || sl_path_is_numbered(path)))
        return sl_fail(err, reader->node, "no file matches %s", path);
    return SL_OK;
}

sl_status sl_pictures_open(sl_reader *reader, sl_picture_decoder *decode, sl_error *err)
{
    sl_picture_reader *pictures = reader->state;
    pictures->decode = decode;
    if (!reader->claimed && find_files(reader, &pictures->files, err) != SL_OK)
        return err->status;
    int64_t count = (int64_t)pictures->files.gl_pathc;
    sl_canvas canvas = {0};
    sl_status status =
        decode_file(reader, count > 0 ? pictures->files.gl_pathv[0] : reader->path, &canvas, err);
    pictures->first = canvas.pixels;
    reader->out[0] = canvas.edge;
    reader->source = (sl_source){.frames = sl_max(count, 1), .seekable = true};
    return status;
}

static sl_status read_picture(const sl_reader *reader, const sl_read *request, sl_error *err)
{
    const sl_picture_reader *pictures = reader->state;
    size_t bytes = sl_edge_bytes(&reader->out[0]);
    sl_canvas canvas = {.frame = request->first + request->got,
                        .edge = reader->out[0],
                        .pixels = (uint8_t *)request->out[0] + (size_t)request->got * bytes};
    if (canvas.frame > 0)
        return decode_file(reader, pictures->files.gl_pathv[canvas.frame], &canvas, err);
    memcpy(canvas.pixels, pictures->first, bytes);
    return SL_OK;
}

sl_status sl_pictures_read(sl_reader *reader, sl_read *request, sl_error *err)
{
    return sl_read_each_frame(reader, request, read_picture, err);
}

void sl_pictures_close(sl_reader *reader)
{
    sl_picture_reader *pictures = reader->state;
    globfree(&pictures->files);
    free(pictures->first);
}
