/*
 * Still pictures: one file, a sequence of them, or rows that stack into one. A format of pictures
 * brings only a decoder and an encoder of one picture; the rest is here.
 */
#ifndef SL_IO_PICTURE_H
#define SL_IO_PICTURE_H

#include "io/format.h"
#include "io/sequence.h"

typedef struct {
    int64_t height, width;
    int channels; /* grey, grey and alpha, RGB, or RGBA */
    sl_type type;
} sl_picture;

static inline size_t sl_picture_row_bytes(const sl_picture *picture)
{
    return (size_t)picture->width * (size_t)picture->channels * sl_type_bytes(picture->type);
}

/* ---- Reading --------------------------------------------------------------------------------- */

/* A decoder asks where the pixels go when it has read the header. NULL means that it failed, and
 * set `err`. */
typedef struct sl_canvas sl_canvas;
uint8_t *sl_canvas_place(sl_canvas *canvas, const sl_picture *picture, sl_error *err);
/* For a sign of damage that sound pictures may show too. */
void sl_warn_of_damage(const sl_input *in, const char *sign);

typedef struct {
    struct sl_page {
        const char *path;
        int64_t offset;
    } * page;
    int64_t count, room;
} sl_pages;
sl_status sl_pages_add(sl_pages *pages, const sl_input *in, int64_t offset, sl_error *err);

typedef struct {
    sl_status (*decode)(sl_input *in, sl_canvas *canvas, sl_error *err);
    /* Optional. Adds each picture of a file; `decode` finds the input standing at its offset. */
    sl_status (*find_pages)(sl_input *in, sl_pages *pages, sl_error *err);
    bool follows_on; /* in a file too, as in any pipe, another picture may follow */
} sl_picture_decoder;

typedef struct {
    const sl_picture_decoder *decoder;
    glob_t files;
    sl_pages pages;
    uint8_t *first; /* decoded once */
} sl_picture_reader;

/* For an sl_reading whose state is an sl_picture_reader. */
sl_status sl_pictures_open(sl_reader *reader, const sl_picture_decoder *decoder, sl_error *err);
sl_status sl_pictures_read(sl_reader *reader, sl_read *request, sl_error *err);
void sl_pictures_close(sl_reader *reader);

#define SL_PICTURE_READING(opener)                                                                 \
    {                                                                                              \
        .state_bytes = sizeof(sl_picture_reader), .opens_input = true, .open = (opener),           \
        .read = sl_pictures_read, .close = sl_pictures_close                                       \
    }

/* ---- Writing --------------------------------------------------------------------------------- */

/* An encoder asks for each row in turn. NULL means that it failed, and set `err`. */
typedef struct sl_rows sl_rows;
const uint8_t *sl_rows_next(sl_rows *rows, sl_error *err);
/* Or it has them all written as they are, or with the two bytes of each sample swapped. */
sl_status sl_rows_write(sl_rows *rows, int64_t count, bool swaps, sl_output *out, sl_error *err);

enum { SL_ANY_CHANNELS = 1 << 1 | 1 << 2 | 1 << 3 | 1 << 4 };

typedef struct {
    sl_status (*encode)(sl_writer *writer, const sl_picture *picture, sl_rows *rows, sl_error *err);
    unsigned types, channels; /* bit n is set for each sl_type, and each count, that it holds */
    const char *types_text, *channels_text;
    int64_t most_side;
    bool has_pages; /* a file may hold many pictures, as any pipe may */
} sl_picture_encoder;

typedef struct {
    const sl_picture_encoder *encoder;
    sl_picture picture; /* of one frame */
    bool is_sequence, stacks_rows;
    int64_t pictures; /* written so far */
    sl_output stack;  /* the rows, until their number is known */
    sl_path path;
} sl_picture_writer;

/* For an sl_writing whose state is an sl_picture_writer. */
sl_status sl_pictures_shape(sl_writer *writer, const sl_picture_encoder *encoder, sl_error *err);
sl_status sl_pictures_prepare(sl_writer *writer, sl_error *err);
sl_status sl_pictures_write(sl_writer *writer, const sl_work *work, sl_error *err);
sl_status sl_pictures_finish(sl_writer *writer, sl_error *err);
void sl_pictures_destroy(sl_writer *writer);

#define SL_PICTURE_WRITING(shaper, heeded)                                                         \
    {                                                                                              \
        .state_bytes = sizeof(sl_picture_writer), .heeds = (heeded), .shape = (shaper),            \
        .open = sl_pictures_prepare, .write = sl_pictures_write, .finish = sl_pictures_finish,     \
        .destroy = sl_pictures_destroy                                                             \
    }

#endif
