/* Netpbm's PGM and PPM: a header of decimal numbers, then the samples as bytes or as text. */
#include "io/picture.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static sl_status damaged(const sl_input *in, const char *why, sl_error *err)
{
    return sl_fail(err, in->node, "%s is damaged at byte %" PRId64 ": %s", in->name, in->position,
                   why);
}

static sl_status pass_space_and_comments(sl_input *in, sl_error *err)
{
    for (bool in_comment = false;; sl_input_drop(in, 1)) {
        if (sl_input_require(in, 1, err) != SL_OK)
            return err->status;
        const uint8_t c = *in->held;
        in_comment = c == '#' || (in_comment && c != '\n' && c != '\r');
        if (!in_comment && !isspace(c))
            return SL_OK;
    }
}

/* Leaves what follows the digits held. */
static sl_status read_number(sl_input *in, int64_t *number, sl_error *err)
{
    *number = 0;
    if (pass_space_and_comments(in, err) != SL_OK)
        return err->status;
    if (!isdigit(*in->held))
        return damaged(in, "a number should be there", err);
    while (in->held_bytes > 0 && isdigit(*in->held)) {
        *number = sl_min(10 * *number + (*in->held - '0'), INT64_MAX / 16);
        sl_input_drop(in, 1);
        if (sl_input_hold(in, 1, err) != SL_OK)
            return err->status;
    }
    return SL_OK;
}

typedef struct {
    sl_picture picture;
    int64_t most; /* the value of white */
    bool is_text;
} pnm_header;

static sl_status read_header(sl_input *in, pnm_header *header, sl_error *err)
{
    if (sl_input_require(in, 2, err) != SL_OK)
        return err->status;
    const int kind = in->held[0] == 'P' && in->held[1] ? in->held[1] : '?';
    if (strchr("147Ff", kind))
        return sl_fail(err, in->node, "%s is %s (P%c), which cannot be read; PGM and PPM can",
                       in->name,
                       isalpha(kind) ? "PFM"
                       : kind == '7' ? "PAM"
                                     : "PBM",
                       kind);
    if (!strchr("2356", kind))
        return in->position > 0 ? damaged(in, "what follows the picture is not another", err)
                                : sl_fail(err, in->node, "%s is not a PGM or PPM file", in->name);
    sl_input_drop(in, 2);
    sl_picture *picture = &header->picture;
    if (read_number(in, &picture->width, err) != SL_OK ||
        read_number(in, &picture->height, err) != SL_OK ||
        read_number(in, &header->most, err) != SL_OK || sl_input_require(in, 1, err) != SL_OK)
        return err->status;
    if (picture->width < 1 || picture->height < 1 || header->most < 1 ||
        header->most > UINT16_MAX || !isspace(*in->held))
        return damaged(in, "the header needs a width, a height and a maximum of 1 to 65535", err);
    sl_input_drop(in, 1);
    picture->channels = kind == '3' || kind == '6' ? 3 : 1;
    picture->type = header->most > UINT8_MAX ? SL_U16 : SL_U8;
    header->is_text = kind < '4';
    return SL_OK;
}

static sl_status read_text(sl_input *in, const pnm_header *header, uint8_t *pixels, int64_t count,
                           sl_error *err)
{
    for (int64_t i = 0, value; i < count; i++) {
        if (read_number(in, &value, err) != SL_OK)
            return err->status;
        if (value > header->most)
            return damaged(in, "a sample is above the header's maximum", err);
        if (header->picture.type == SL_U16)
            ((uint16_t *)pixels)[i] = (uint16_t)value;
        else
            pixels[i] = (uint8_t)value;
    }
    return SL_OK;
}

static sl_status read_bytes(sl_input *in, const pnm_header *header, uint8_t *pixels, int64_t count,
                            sl_error *err)
{
    const size_t bytes = sl_type_bytes(header->picture.type);
    for (int64_t done = 0, got; done < count; done += got) {
        sl_input_start_batch(in, in->latency_seconds); /* a part of a picture is of no use */
        if (sl_input_require(in, bytes, err) != SL_OK ||
            sl_input_take(in, pixels + (size_t)done * bytes, bytes, count - done, &got, err) !=
                SL_OK)
            return err->status;
    }
    int64_t highest = 0;
    for (int64_t i = 0; bytes == 2 && i < count; i++) {
        uint16_t *sample = (uint16_t *)pixels + i;
        *sample = __builtin_bswap16(*sample);
        highest = sl_max(highest, *sample);
    }
    for (int64_t i = 0; header->most < UINT8_MAX && i < count; i++)
        highest = sl_max(highest, pixels[i]);
    return highest > header->most ? damaged(in, "a sample is above the header's maximum", err)
                                  : SL_OK;
}

static sl_status decode(sl_input *in, sl_canvas *canvas, sl_error *err)
{
    pnm_header header = {0};
    if (read_header(in, &header, err) != SL_OK)
        return err->status;
    uint8_t *pixels = sl_canvas_place(canvas, &header.picture, err);
    if (!pixels)
        return err->status;
    const int64_t count = header.picture.height * header.picture.width * header.picture.channels;
    if ((header.is_text ? read_text : read_bytes)(in, &header, pixels, count, err) != SL_OK)
        return err->status;
    for (int64_t i = 0; header.most < UINT8_MAX && i < count; i++)
        pixels[i] = (uint8_t)lrint(pixels[i] / (double)header.most * UINT8_MAX);
    return SL_OK;
}

static sl_status encode(sl_writer *writer, const sl_picture *picture, sl_rows *rows, sl_error *err)
{
    char header[64];
    const bool is_wide = picture->type == SL_U16;
    const int bytes = snprintf(header, sizeof header, "P%c\n%" PRId64 " %" PRId64 "\n%d\n",
                               picture->channels == 1 ? '5' : '6', picture->width, picture->height,
                               is_wide ? UINT16_MAX : UINT8_MAX);
    if (sl_output_write(&writer->output, header, (size_t)bytes, err) != SL_OK)
        return err->status;
    return sl_rows_write(rows, picture->height, is_wide, &writer->output, err);
}

static sl_status open_pnm(sl_reader *reader, sl_error *err)
{
    static const sl_picture_decoder decoder = {.decode = decode, .follows_on = true};
    return sl_pictures_open(reader, &decoder, err);
}

#define ENCODER(count, text)                                                                       \
    {                                                                                              \
        .encode = encode, .types = 1 << SL_U8 | 1 << SL_U16, .types_text = "u8 or u16",            \
        .channels = 1 << (count), .channels_text = (text), .most_side = INT32_MAX                  \
    }

static sl_status shape_pnm(sl_writer *writer, sl_error *err)
{
    static const sl_picture_encoder pgm = ENCODER(1, "1 channel"), ppm = ENCODER(3, "3 channels");
    return sl_pictures_shape(writer, strcmp(writer->format, "pgm") == 0 ? &pgm : &ppm, err);
}

const sl_reading sl_pnm_reading = SL_PICTURE_READING(open_pnm);
const sl_writing sl_pnm_writing = SL_PICTURE_WRITING(shape_pnm, NULL);
