/* JPEG, through libjpeg, which is opened on first use. */
#include "io/picture.h"

#if SL_HAVE_JPEG

#include "slipstream/library.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h> /* needs stdio.h before it */

#include <jerror.h>

#if JPEG_LIB_VERSION < 70
#define SONAME "libjpeg.so.62"
#elif JPEG_LIB_VERSION < 90
#define SONAME "libjpeg.so.8"
#else
#define SONAME "libjpeg.so.9"
#endif

/* clang-format off */
#define FUNCTIONS(X)             \
    X(jpeg_std_error)            \
    X(jpeg_destroy)              \
    X(jpeg_CreateDecompress)     \
    X(jpeg_resync_to_restart)    \
    X(jpeg_read_header)          \
    X(jpeg_start_decompress)     \
    X(jpeg_read_scanlines)       \
    X(jpeg_finish_decompress)    \
    X(jpeg_CreateCompress)       \
    X(jpeg_set_defaults)         \
    X(jpeg_set_quality)          \
    X(jpeg_start_compress)       \
    X(jpeg_write_scanlines)      \
    X(jpeg_finish_compress)
/* clang-format on */

static struct {
    FUNCTIONS(SL_FUNCTION_POINTER)
} lib;

#define ROW(name) SL_FUNCTION_ROW(lib, name)
static sl_library library = {.soname = SONAME,
                             .functions = (const sl_library_function[]){FUNCTIONS(ROW){0}}};

enum { PIECE_BYTES = 1 << 16 };

/* What libjpeg's callbacks are given. They leave by longjmp, with `err` set. */
typedef struct {
    struct jpeg_error_mgr errors;
    jmp_buf way_out;
    sl_input *in; /* one of these two */
    sl_output *out;
    sl_error *err;
    struct jpeg_source_mgr source;
    struct jpeg_destination_mgr destination;
    uint8_t piece[PIECE_BYTES];
} jpeg_context;

static void on_error(j_common_ptr jpeg)
{
    jpeg_context *c = (jpeg_context *)jpeg->err;
    char reason[JMSG_LENGTH_MAX];
    c->errors.format_message(jpeg, reason);
    if (c->in)
        sl_fail(c->err, c->in->node, "cannot read %s as JPEG: %s", c->in->name, reason);
    else
        sl_fail(c->err, c->out->node, "cannot write %s: %s", c->out->name, reason);
    longjmp(c->way_out, 1);
}

/* libjpeg only warns of damaged data, and makes up the pixels. Spare bytes after a scan are often
 * the only sign of that, but some cameras pad with them. */
static void on_message(j_common_ptr jpeg, int level)
{
    const int code = jpeg->err->msg_code;
    if (level >= 0 || code == JWRN_JFIF_MAJOR || code == JWRN_NOT_SEQUENTIAL)
        return;
    if (code != JWRN_EXTRANEOUS_DATA)
        on_error(jpeg);
    else if (((j_decompress_ptr)jpeg)->input_scan_number > 0)
        sl_warn_of_damage(((jpeg_context *)jpeg->err)->in, "spare bytes follow its data");
}

static struct jpeg_error_mgr *catch_errors(jpeg_context *c)
{
    lib.jpeg_std_error(&c->errors);
    c->errors.error_exit = on_error;
    c->errors.emit_message = on_message;
    return &c->errors;
}

static void do_nothing(j_decompress_ptr jpeg)
{
    (void)jpeg;
}

static boolean get_bytes(j_decompress_ptr jpeg)
{
    jpeg_context *c = (jpeg_context *)jpeg->err;
    sl_input_drop(c->in, c->in->held_bytes);
    if (sl_input_require(c->in, 1, c->err) != SL_OK)
        longjmp(c->way_out, 1);
    jpeg->src->next_input_byte = c->in->held;
    jpeg->src->bytes_in_buffer = c->in->held_bytes;
    return TRUE;
}

static void skip_bytes(j_decompress_ptr jpeg, long bytes)
{
    size_t left = (size_t)sl_max(bytes, 0);
    for (; left > jpeg->src->bytes_in_buffer; get_bytes(jpeg))
        left -= jpeg->src->bytes_in_buffer;
    jpeg->src->next_input_byte += left;
    jpeg->src->bytes_in_buffer -= left;
}

static void read_picture(j_decompress_ptr jpeg, jpeg_context *c, sl_canvas *canvas, sl_error *err)
{
    sl_input *in = c->in;
    lib.jpeg_CreateDecompress(jpeg, JPEG_LIB_VERSION, sizeof *jpeg);
    c->source = (struct jpeg_source_mgr){in->held,  in->held_bytes, do_nothing,
                                         get_bytes, skip_bytes,     lib.jpeg_resync_to_restart,
                                         do_nothing};
    jpeg->src = &c->source;
    lib.jpeg_read_header(jpeg, TRUE);
    if (jpeg->out_color_space != JCS_GRAYSCALE && jpeg->out_color_space != JCS_RGB) {
        sl_fail(err, in->node,
                "%s is a JPEG of %d channels, such as CMYK; only grey and RGB can be read",
                in->name, jpeg->num_components);
        return;
    }
    const sl_picture picture = {jpeg->image_height, jpeg->image_width, jpeg->num_components, SL_U8};
    uint8_t *row = sl_canvas_place(canvas, &picture, err);
    if (!row)
        return;
    lib.jpeg_start_decompress(jpeg);
    for (int64_t y = 0; y < picture.height; y++, row += sl_picture_row_bytes(&picture))
        lib.jpeg_read_scanlines(jpeg, &row, 1);
    lib.jpeg_finish_decompress(jpeg);
    sl_input_drop(in, in->held_bytes - c->source.bytes_in_buffer);
}

static sl_status decode(sl_input *in, sl_canvas *canvas, sl_error *err)
{
    jpeg_context context = {.in = in, .err = err};
    struct jpeg_decompress_struct jpeg = {.err = catch_errors(&context)};
    if (setjmp(context.way_out) == 0)
        read_picture(&jpeg, &context, canvas, err);
    lib.jpeg_destroy((j_common_ptr)&jpeg);
    return err->status;
}

static void start_piece(j_compress_ptr jpeg)
{
    jpeg->dest->next_output_byte = ((jpeg_context *)jpeg->err)->piece;
    jpeg->dest->free_in_buffer = PIECE_BYTES;
}

static void put_last_piece(j_compress_ptr jpeg)
{
    jpeg_context *c = (jpeg_context *)jpeg->err;
    if (sl_output_write(c->out, c->piece, PIECE_BYTES - jpeg->dest->free_in_buffer, c->err) !=
        SL_OK)
        longjmp(c->way_out, 1);
}

static boolean put_full_piece(j_compress_ptr jpeg)
{
    jpeg->dest->free_in_buffer = 0;
    put_last_piece(jpeg);
    start_piece(jpeg);
    return TRUE;
}

static void write_picture(j_compress_ptr jpeg, jpeg_context *c, const sl_picture *picture,
                          sl_rows *rows, int quality)
{
    lib.jpeg_CreateCompress(jpeg, JPEG_LIB_VERSION, sizeof *jpeg);
    jpeg->dest = &c->destination;
    jpeg->image_height = (JDIMENSION)picture->height;
    jpeg->image_width = (JDIMENSION)picture->width;
    jpeg->input_components = picture->channels;
    jpeg->in_color_space = picture->channels == 1 ? JCS_GRAYSCALE : JCS_RGB;
    lib.jpeg_set_defaults(jpeg);
    lib.jpeg_set_quality(jpeg, quality, TRUE);
    lib.jpeg_start_compress(jpeg, TRUE);
    for (int64_t y = 0; y < picture->height; y++) {
        JSAMPROW row = (JSAMPROW)sl_rows_next(rows, c->err);
        if (!row)
            return;
        lib.jpeg_write_scanlines(jpeg, &row, 1);
    }
    lib.jpeg_finish_compress(jpeg);
}

static sl_status encode(sl_writer *writer, const sl_picture *picture, sl_rows *rows, sl_error *err)
{
    jpeg_context context = {.out = &writer->output,
                            .err = err,
                            .destination = {.init_destination = start_piece,
                                            .empty_output_buffer = put_full_piece,
                                            .term_destination = put_last_piece}};
    struct jpeg_compress_struct jpeg = {.err = catch_errors(&context)};
    if (setjmp(context.way_out) == 0)
        write_picture(&jpeg, &context, picture, rows, (int)writer->options->quality);
    lib.jpeg_destroy((j_common_ptr)&jpeg);
    return err->status;
}

static sl_status open_library(const sl_node *node, sl_error *err)
{
    const char *failure = sl_library_open(&library);
    return failure ? sl_fail(err, node, "JPEG needs libjpeg: %s", failure) : SL_OK;
}

static sl_status open_jpeg(sl_reader *reader, sl_error *err)
{
    static const sl_picture_decoder decoder = {.decode = decode};
    if (open_library(reader->node, err) != SL_OK)
        return err->status;
    return sl_pictures_open(reader, &decoder, err);
}

static sl_status shape_jpeg(sl_writer *writer, sl_error *err)
{
    static const sl_picture_encoder encoder = {
        .encode = encode,
        .types = 1 << SL_U8,
        .types_text = "u8",
        .channels = 1 << 1 | 1 << 3,
        .channels_text = "1 or 3 channels",
        .most_side = JPEG_MAX_DIMENSION,
    };
    if (open_library(writer->node, err) != SL_OK)
        return err->status;
    return sl_pictures_shape(writer, &encoder, err);
}

const sl_reading sl_jpeg_reading = SL_PICTURE_READING(open_jpeg);
const sl_writing sl_jpeg_writing = SL_PICTURE_WRITING(shape_jpeg, SL_NAMES("quality"));

#endif
