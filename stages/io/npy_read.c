/* Reads NumPy's file format, versions 1 to 3. Axis 0 is time. */
#include "io/npy.h"
#include "io/packed.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_HEADER_BYTES = 1 << 20 };

typedef struct {
    sl_packed packed;
    bool big_endian;
} npy_reader;

static sl_status damaged(const sl_reader *reader, const char *key, sl_error *err)
{
    return sl_fail(err, reader->node, "%s is damaged: its NPY header has no valid '%s'",
                   reader->input.name, key);
}

/* The header is a Python dictionary. Returns where the value of `key` starts, or "". */
static const char *find_value(const char *header, const char *key)
{
    const char *at = strstr(header, key);
    int skipped = 0;
    if (at)
        sscanf(at + strlen(key), "%*1['\"] : %n", &skipped);
    return skipped ? at + strlen(key) + skipped : "";
}

static sl_status reject_type(const sl_reader *reader, const char *code, sl_error *err)
{
    static const struct {
        const char *code, *name, *instead;
    } unread[] = {
        {"f2", "float16", "float32"},       {"f16", "float128", "float64"},
        {"c16", "complex128", "complex64"}, {"c32", "complex256", "complex64"},
        {"O", "objects", "numbers"},        {"U", "strings", "numbers"},
        {"S", "strings", "numbers"},        {"M", "datetime64", "int64"},
        {"m", "timedelta64", "int64"},      {"", "an unknown type", "numbers"},
    };
    int row = 0;
    while (strncmp(code, unread[row].code, strlen(unread[row].code)) != 0)
        row++;
    return sl_fail(err, reader->node, "%s holds %s ('%s'), which cannot be read; save it as %s",
                   reader->input.name, unread[row].name, code, unread[row].instead);
}

static sl_status parse_type(sl_reader *reader, const char *value, sl_error *err)
{
    if (*value == '[')
        return sl_fail(err, reader->node,
                       "%s holds a structured array, which cannot be read; save one column of it",
                       reader->input.name);
    char text[16];
    if (sscanf(value, "%*1['\"]%15[]A-Za-z0-9<>|=[]", text) != 1)
        return damaged(reader, "descr", err);
    ((npy_reader *)reader->state)->big_endian = *text == '>';
    const char *code = text + (strchr("<>|=", *text) != NULL);
    if (strcmp(code, "b1") == 0)
        code = sl_npy_code(SL_U8);
    for (sl_type type = 0; type < SL_TYPE_COUNT; type++) {
        if (sl_npy_code(type) && strcmp(code, sl_npy_code(type)) == 0) {
            reader->out[0].type = type;
            return SL_OK;
        }
    }
    return reject_type(reader, code, err);
}

/* An array with no axes is one scalar frame. */
static sl_status parse_shape(sl_reader *reader, const char *value, int64_t *frames, sl_error *err)
{
    sl_shape *shape = &reader->out[0].shape;
    if (*value++ != '(')
        return damaged(reader, "shape", err);
    *frames = 1;
    for (int axis = 0; *(value += strspn(value, " ,L")) != ')'; axis++) {
        char *end;
        int64_t size = strtoll(value, &end, 10);
        if (!isdigit((unsigned char)*value) || size == INT64_MAX)
            return damaged(reader, "shape", err);
        if (axis > SL_MAX_RANK)
            return sl_fail(err, reader->node, "%s has too many axes; the limit is %d, and time",
                           reader->input.name, SL_MAX_RANK);
        if (axis == 0)
            *frames = size;
        else
            shape->size[shape->rank++] = size;
        value = end;
    }
    if (sl_edge_elements(&reader->out[0]) == 0)
        return sl_fail(err, reader->node, "%s has frames with no elements: %s", reader->input.name,
                       sl_edge_describe(&reader->out[0]).text);
    return sl_reader_check_size(&reader->input, &reader->out[0], err);
}

static sl_status check_order(const sl_reader *reader, const char *value, int64_t frames,
                             sl_error *err)
{
    if (strncmp(value, "False", 5) == 0)
        return SL_OK;
    if (strncmp(value, "True", 4) != 0)
        return damaged(reader, "fortran_order", err);
    int long_axes = frames > 1;
    for (int axis = 0; axis < reader->out[0].shape.rank; axis++)
        long_axes += reader->out[0].shape.size[axis] > 1;
    if (long_axes <= 1 || frames == 0)
        return SL_OK;
    return sl_fail(err, reader->node,
                   "%s is in Fortran order, which cannot be streamed; save "
                   "numpy.ascontiguousarray of it",
                   reader->input.name);
}

/* Gives the dictionary as a string from malloc, or NULL. */
static char *read_header(sl_input *in, sl_error *err)
{
    if (sl_input_require(in, SL_NPY_MAGIC_BYTES + 6, err) != SL_OK)
        return NULL;
    int version = in->held[SL_NPY_MAGIC_BYTES];
    size_t length_bytes = version == 1 ? 2 : 4, start = SL_NPY_MAGIC_BYTES + 2 + length_bytes;
    uint32_t length = 0;
    memcpy(&length, in->held + start - length_bytes, length_bytes);

    char *header = NULL;
    if (memcmp(in->held, SL_NPY_MAGIC, SL_NPY_MAGIC_BYTES) != 0) {
        sl_fail(err, in->node, "%s is not an NPY file", in->name);
    } else if (version < 1 || version > 3) {
        sl_fail(err, in->node, "%s is NPY version %d; 1 to 3 can be read", in->name, version);
    } else if (length > MOST_HEADER_BYTES) {
        sl_fail(err, in->node, "%s claims a header of %u bytes; the limit is %d", in->name, length,
                MOST_HEADER_BYTES);
    } else if (sl_input_require(in, start + length, err) == SL_OK) {
        header = strndup((const char *)in->held + start, length);
        sl_input_drop(in, start + length);
        if (!header)
            sl_fail(err, in->node, "out of memory");
    }
    return header;
}

static sl_status npy_open(sl_reader *reader, sl_error *err)
{
    char *header = read_header(&reader->input, err);
    if (!header)
        return err->status;
    int64_t frames = 0;
    sl_status status = parse_type(reader, find_value(header, "descr"), err);
    if (status == SL_OK)
        status = parse_shape(reader, find_value(header, "shape"), &frames, err);
    if (status == SL_OK)
        status = check_order(reader, find_value(header, "fortran_order"), frames, err);
    free(header);
    if (status != SL_OK)
        return status;

    npy_reader *npy = reader->state;
    npy->packed = (sl_packed){
        .frame_bytes = sl_edge_bytes(&reader->out[0]), .promised = frames, .strict = true};
    return sl_packed_start(reader, &npy->packed, err);
}

static sl_status npy_read(sl_reader *reader, sl_read *request, sl_error *err)
{
    const npy_reader *npy = reader->state;
    sl_status status = sl_packed_read(reader, &npy->packed, request, err);
    if (npy->big_endian)
        sl_swap_bytes(request->out[0], (size_t)request->got * npy->packed.frame_bytes,
                      sl_type_bytes(sl_type_part(reader->out[0].type)));
    return status;
}

const sl_reading sl_npy_reading = {
    .state_bytes = sizeof(npy_reader),
    .opens_cheaply = true,
    .open = npy_open,
    .read = npy_read,
};
