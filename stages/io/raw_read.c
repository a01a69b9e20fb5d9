/* Reads raw little-endian values, with no header. The format's name is their type. */
#include "io/output_names.h"
#include "io/packed.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* Reads "_433.92M" or "_250kHz". Returns what follows it, or NULL. */
static const char *parse_frequency(const char *text, double *hz)
{
    if (text[0] != '_' || !isdigit((unsigned char)text[1]))
        return NULL;
    int digits = (int)strspn(++text, "0123456789.");
    char unit = text[digits];
    int exponent = unit == 'k' || unit == 'K' ? 3 : unit == 'M' ? 6 : unit == 'G' ? 9 : 0;
    if (exponent == 0 || digits > 32)
        return NULL;
    char number[48], *end; /* as text, because 433.92 * 1e6 rounds twice */
    snprintf(number, sizeof number, "%.*se%d", digits, text, exponent);
    *hz = strtod(number, &end);
    text += digits + 1;
    text += strncasecmp(text, "Hz", 2) == 0 ? 2 : strncasecmp(text, "sps", 3) == 0 ? 3 : 0;
    return *end || isalnum((unsigned char)*text) ? NULL : text;
}

static void take_tuning_from_name(const char *path, sl_edge *edge)
{
    for (const char *at = sl_name_of(path); *at; at++) {
        double center, rate;
        const char *next = parse_frequency(at, &center);
        if (next && parse_frequency(next, &rate)) {
            edge->center = center;
            edge->rate = rate;
            return;
        }
    }
}

sl_status sl_raw_describe(sl_reader *reader, sl_error *err)
{
    sl_edge *edge = &reader->out[0];
    sl_type_parse(reader->format, &edge->type);
    edge->shape = reader->options->shape;
    take_tuning_from_name(reader->path, edge);
    if (sl_edge_bytes(edge) == 0 || sl_edge_bytes(edge) > (size_t)SL_MAX_FRAME_BYTES)
        return sl_refuse_option(err, reader->node, "shape",
                                "a frame cannot be %s; the limit is 1 byte to %d GiB",
                                sl_edge_describe(edge).text, (int)(SL_MAX_FRAME_BYTES >> 30));
    if (edge->rate > 0 && sl_type_is_complex(edge->type) && sl_edge_elements(edge) > 1 &&
        !sl_option_given(reader->node, "rate") &&
        sl_is_first_warning(reader->node, SL_WARN_NAMED_RATE))
        sl_warn(reader->node,
                "the rate in the name of %s is taken as frames of %s a second; if it counts "
                "samples, cut them with 'window' in place of 'shape', or set 'rate'",
                reader->path, sl_edge_describe(edge).text);
    return SL_OK;
}

/* The format whose signature the file starts with, or NULL. */
static const char *other_format(const sl_input *in)
{
    static const struct {
        const char *format, *signature;
        size_t at, bytes;
    } known[] = {
        {"wav", "WAVE", 8, 4},
        {"npy", "\x93NUMPY", 0, 6},
        {"flac", "fLaC", 0, 4},
        {"ogg", "OggS", 0, 4},
        {"y4m", "YUV4MPEG2", 0, 9},
        {"png", "\x89PNG", 0, 4},
        {"gz", "\x1f\x8b\x08\x00", 0, 4},
        {"gz", "\x1f\x8b\x08\x08", 0, 4},
    };
    char head[12];
    if (in->size < (int64_t)sizeof head ||
        sl_input_read_at(in, 0, head, sizeof head, &(sl_error){0}) != SL_OK)
        return NULL;
    for (size_t k = 0; k < sizeof known / sizeof *known; k++) {
        if (memcmp(head + known[k].at, known[k].signature, known[k].bytes) == 0)
            return known[k].format;
    }
    return NULL;
}

/* Only a name is doubted: `format`, `skip` and `gunzip` show that the user knows the file. */
static sl_status check_content(const sl_reader *reader, sl_error *err)
{
    const sl_read_options *o = reader->options;
    const bool is_known = o->format || o->skip || o->gunzip != SL_GUNZIP_AUTO || reader->repeated;
    const char *other = is_known ? NULL : other_format(&reader->input);
    if (!other)
        return SL_OK;
    return sl_fail(err, reader->node,
                   "%s is named as raw %s, but starts as %s does; name it .%s, or set format = %s "
                   "to read it raw",
                   reader->input.name, reader->format, other, other, reader->format);
}

/* Bytes suit any file, and a complex type and that of its parts suit each other. */
static bool suits(sl_type type, sl_type named)
{
    return named == SL_U8 || sl_type_part(named) == sl_type_part(type);
}

/* A ready config's `format` also meets files that it was not written for. */
static void doubt_format(const sl_reader *reader)
{
    const sl_read_options *o = reader->options;
    const sl_type type = reader->out[0].type;
    if (!o->format || reader->repeated || type == SL_U8)
        return;
    const char *other = sl_path_extension(reader->path);
    sl_type named;
    if (other && sl_type_parse(other, &named))
        other = suits(type, named) ? NULL : other;
    else
        other = o->skip ? NULL : other_format(&reader->input);
    const bool is_packed = other && strcmp(other, "gz") == 0;
    if (other && !(is_packed && o->gunzip == SL_GUNZIP_NO))
        sl_warn(reader->node, "%s looks like %s, but is read as raw %s; if it is %s, set %s",
                reader->input.name, other, reader->format, other,
                is_packed ? "gunzip = yes" : "'format' to that");
}

static sl_status raw_open(sl_reader *reader, sl_error *err)
{
    const sl_read_options *o = reader->options;
    if (sl_raw_describe(reader, err) != SL_OK || check_content(reader, err) != SL_OK ||
        sl_input_skip(&reader->input, o->skip, err) != SL_OK)
        return err->status;
    doubt_format(reader);
    sl_packed *packed = reader->state;
    *packed = (sl_packed){.frame_bytes = sl_edge_bytes(&reader->out[0]), .promised = SL_TO_THE_END};
    if (reader->input.position < o->skip && !reader->repeated)
        sl_warn(reader->node, "'skip' is %" PRId64 " bytes, but %s holds only %" PRId64, o->skip,
                reader->input.name, reader->input.position);
    return sl_packed_start(reader, packed, err);
}

static sl_status raw_read(sl_reader *reader, sl_read *request, sl_error *err)
{
    return sl_packed_read(reader, reader->state, request, err);
}

const sl_reading sl_raw_reading = {
    .state_bytes = sizeof(sl_packed),
    .opens_cheaply = true,
    .headerless = true,
    .open = raw_open,
    .read = raw_read,
};
