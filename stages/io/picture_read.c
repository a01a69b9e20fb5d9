#include "core/axes.h"
#include "io/picture.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Where one picture goes. With no `pixels` it is the first, and says what the others must be. */
struct sl_canvas {
    const sl_input *in;
    int64_t frame;
    sl_edge edge;
    uint8_t *pixels;
    bool only_looks, is_alike; /* it takes no pixels, and finds whether they would fit `edge` */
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
    const sl_edge edge = edge_of(picture);
    canvas->is_alike = sl_edges_alike(&edge, &canvas->edge);
    if (canvas->only_looks || (canvas->pixels && !canvas->is_alike)) {
        sl_fail(err, in->node, "frame %" PRId64 ", %s, is %s, but those before it are %s",
                canvas->frame, in->name, sl_edge_describe(&edge).text,
                sl_edge_describe(&canvas->edge).text);
        return NULL;
    }
    if (!canvas->pixels && sl_reader_check_size(in, &edge, err) == SL_OK) {
        canvas->edge = edge;
        canvas->pixels = malloc(sl_edge_bytes(&edge));
        if (!canvas->pixels)
            sl_fail(err, in->node, "out of memory for %s, which is %s", in->name,
                    sl_edge_describe(&edge).text);
    }
    return canvas->pixels;
}

void sl_warn_of_damage(const sl_input *in, const char *sign)
{
    if (sl_is_first_warning(in->node, SL_WARN_DAMAGE))
        sl_warn(in->node,
                "%s may be damaged, and its pixels wrong: %s; no more such pictures are named",
                in->name, sign);
}

sl_status sl_pages_add(sl_pages *pages, const sl_input *in, int64_t offset, sl_error *err)
{
    if (pages->count == pages->room) {
        const int64_t room = 2 * pages->room + 16;
        struct sl_page *larger = realloc(pages->page, (size_t)room * sizeof *larger);
        if (!larger)
            return sl_fail(err, in->node, "out of memory");
        *pages = (sl_pages){larger, pages->count, room};
    }
    pages->page[pages->count++] = (struct sl_page){.offset = offset};
    return SL_OK;
}

/* Passes over white space and Netpbm's comments, and says whether anything else has come. */
static bool more_follows(sl_input *in, sl_error *err)
{
    for (bool in_comment = false; sl_input_hold(in, 1, err) == SL_OK && in->held_bytes > 0;
         sl_input_drop(in, 1)) {
        const uint8_t c = *in->held;
        in_comment = c == '#' || (in_comment && c != '\n' && c != '\r');
        if (!in_comment && !isspace(c))
            break;
    }
    return err->status == SL_OK && in->held_bytes > 0;
}

/* Cameras put previews and second views after a picture, so a file that could be a stream of them
 * still gives one. */
static void warn_of_more(const sl_picture_decoder *decoder, sl_input *in, const sl_edge *edge)
{
    sl_canvas next = {.in = in, .edge = *edge, .only_looks = true};
    sl_error ignored = {0};
    if (!decoder->follows_on && !decoder->find_pages && more_follows(in, &ignored))
        decoder->decode(in, &next, &ignored);
    if (next.is_alike && sl_is_first_warning(in->node, SL_WARN_MORE_PICTURES))
        sl_warn(in->node, "%s holds more pictures after its first; only a pipe gives them all",
                in->name);
}

static sl_status decode_page(const sl_reader *reader, sl_canvas *canvas, sl_error *err)
{
    const sl_picture_reader *pictures = reader->state;
    const struct sl_page *page = &pictures->pages.page[canvas->frame];
    sl_input in;
    sl_status status = sl_reader_open_input(reader, page->path, &in, err);
    canvas->in = &in;
    if (status == SL_OK)
        status = sl_input_skip(&in, page->offset, err);
    if (status == SL_OK)
        status = pictures->decoder->decode(&in, canvas, err);
    if (status == SL_OK && pictures->decoder->follows_on && more_follows(&in, err))
        status =
            sl_fail(err, in.node, "%s is one of a sequence, but more follows its picture", in.name);
    if (status == SL_OK) {
        warn_of_more(pictures->decoder, &in, &canvas->edge);
        status = sl_input_finish(&in, err);
    }
    canvas->in = NULL;
    sl_input_close(&in);
    return status == SL_OK ? err->status : status;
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

static sl_status list_pages(const sl_reader *reader, const char *path, sl_error *err)
{
    sl_picture_reader *pictures = reader->state;
    sl_pages *pages = &pictures->pages;
    const int64_t before = pages->count;
    sl_input in = {.node = reader->node};
    if (!pictures->decoder->find_pages)
        sl_pages_add(pages, &in, 0, err);
    else if (sl_reader_open_input(reader, path, &in, err) == SL_OK)
        pictures->decoder->find_pages(&in, pages, err);
    sl_input_close(&in);
    for (int64_t p = before; p < pages->count; p++)
        pages->page[p].path = path;
    return err->status;
}

/* One file or pipe, which stays open if more pictures may follow. */
static sl_status open_in_order(sl_reader *reader, const char *path, sl_canvas *canvas,
                               sl_error *err)
{
    const sl_picture_reader *pictures = reader->state;
    sl_input *in = &reader->input;
    canvas->in = in;
    if (sl_reader_open_input(reader, path, in, err) != SL_OK ||
        pictures->decoder->decode(in, canvas, err) != SL_OK)
        return err->status;
    const bool is_alone = !in->live && !(pictures->decoder->follows_on && more_follows(in, err));
    reader->source = (sl_source){.frames = is_alone, .seekable = is_alone, .live = in->live};
    if (is_alone)
        warn_of_more(pictures->decoder, in, &canvas->edge);
    if (is_alone && sl_input_finish(in, err) == SL_OK)
        sl_input_close(in);
    return err->status;
}

static sl_status open_pages(sl_reader *reader, char *const *paths, size_t count, sl_canvas *canvas,
                            sl_error *err)
{
    const sl_picture_reader *pictures = reader->state;
    for (size_t f = 0; f < count; f++) {
        if (list_pages(reader, paths[f], err) != SL_OK)
            return err->status;
    }
    reader->source = (sl_source){.frames = pictures->pages.count, .seekable = true};
    return decode_page(reader, canvas, err);
}

sl_status sl_pictures_open(sl_reader *reader, const sl_picture_decoder *decoder, sl_error *err)
{
    sl_picture_reader *pictures = reader->state;
    pictures->decoder = decoder;
    if (!reader->claimed && find_files(reader, &pictures->files, err) != SL_OK)
        return err->status;
    const size_t found = pictures->files.gl_pathc;
    char *const *paths = found > 0 ? pictures->files.gl_pathv : (char *const *)&reader->path;
    if (found == 1)
        reader->path = *paths;
    sl_canvas canvas = {0};
    const sl_status status = !decoder->find_pages && found < 2
                                 ? open_in_order(reader, *paths, &canvas, err)
                                 : open_pages(reader, paths, found > 0 ? found : 1, &canvas, err);
    pictures->first = canvas.pixels;
    reader->out[0] = canvas.edge;
    return status;
}

/* Where the next frame goes. The first of all is there already. */
static sl_canvas next_canvas(const sl_reader *reader, const sl_read *request)
{
    const size_t bytes = sl_edge_bytes(&reader->out[0]);
    const sl_canvas canvas = {.in = &reader->input,
                              .frame = request->first + request->got,
                              .edge = reader->out[0],
                              .pixels = (uint8_t *)request->out[0] + (size_t)request->got * bytes};
    if (canvas.frame == 0)
        memcpy(canvas.pixels, ((const sl_picture_reader *)reader->state)->first, bytes);
    return canvas;
}

static sl_status read_page(const sl_reader *reader, const sl_read *request, sl_error *err)
{
    sl_canvas canvas = next_canvas(reader, request);
    return canvas.frame > 0 ? decode_page(reader, &canvas, err) : SL_OK;
}

/* A decoder cannot leave a picture half read, so a pipe gives one a batch, to keep none waiting. */
static sl_status read_in_order(sl_reader *reader, sl_read *request, sl_error *err)
{
    const sl_picture_reader *pictures = reader->state;
    sl_input *in = &reader->input;
    for (; request->got < (in->live ? 1 : request->wanted); request->got++) {
        sl_canvas canvas = next_canvas(reader, request);
        if (canvas.frame > 0 && !more_follows(in, err)) {
            request->ended = in->ended;
            break;
        }
        if (canvas.frame > 0 && pictures->decoder->decode(in, &canvas, err) != SL_OK)
            break;
    }
    return err->status;
}

sl_status sl_pictures_read(sl_reader *reader, sl_read *request, sl_error *err)
{
    return reader->source.seekable ? sl_read_each_frame(reader, request, read_page, err)
                                   : read_in_order(reader, request, err);
}

void sl_pictures_close(sl_reader *reader)
{
    sl_picture_reader *pictures = reader->state;
    globfree(&pictures->files);
    free(pictures->pages.page);
    free(pictures->first);
}
