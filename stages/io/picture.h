/*
 * Still pictures: one file, a sequence of them, or rows that stack into one. A format of pictures
 * brings only a decoder and an encoder of one picture; the rest is here.
 */
#ifndef SL_IO_PICTURE_H
#define SL_IO_PICTURE_H

#include "io/sequence.h"

#include "io/format.h"

typedef struct {
    int64_t height, width;
    int channels; /* grey, grey and alpha, RGB, or RGBA */
    sl_type type; /* u8 or u16 */
} sl_picture;

static inline size_t sl_picture_row_bytes(const sl_picture *picture)
{
    return (size_t)picture->width * (size_t)picture->channels * sl_type_bytes(picture->type);
}

/* A decoder asks where the pixels go when it has read the header. NULL means that it failed, and
 * set `err`. */
typedef struct sl_canvas sl_canvas;
uint8_t *sl_canvas_place(sl_canvas *canvas, const sl_picture *picture, sl_error *err);
typedef sl_status sl_picture_decoder(sl_input *in, sl_canvas *canvas, sl_error *err);

typedef struct {
    sl_picture_decoder *decode;
    glob_t files;
    uint8_t *first; /* decoded once */
} sl_picture_reader;

/* For an sl_reading whose state is an sl_picture_reader. */
sl_status sl_pictures_open(sl_reader *reader, sl_picture_decoder *decode, sl_error *err);
sl_status sl_pictures_read(sl_reader *reader, sl_read *request, sl_error *err);
void sl_pictures_close(sl_reader *reader);

/* An encoder asks for each row in turn. NULL means that it failed, and set `err`. */
typedef struct sl_rows sl_rows;
const uint8_t *sl_rows_next(sl_rows *rows, sl_error *err);
typedef sl_status sl_picture_encoder(sl_output *out, const sl_picture *picture, sl_rows *rows,
                                     sl_error *err);

typedef struct {
    sl_picture_encoder *encode;
    sl_picture picture; /* of one frame */
    bool is_sequence, stacks_rows;
    int64_t pictures; /* written so far */
    sl_output stack;  /* the rows, until their number is known */
    sl_path path;
} sl_picture_writer;

/* For an sl_writing whose state is an sl_picture_writer. */
sl_status sl_pictures_shape(sl_writer *writer, sl_picture_encoder *encode, sl_error *err);
sl_status sl_pictures_prepare(sl_writer *writer, sl_error *err);
sl_status sl_pictures_write(sl_writer *writer, const sl_work *work, sl_error *err);
sl_status sl_pictures_finish(sl_writer *writer, sl_error *err);
void sl_pictures_destroy(sl_writer *writer);

#endif
