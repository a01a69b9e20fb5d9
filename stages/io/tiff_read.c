/* Reads TIFF through libtiff. It brings many libraries with it, so it is opened on first use. */
#include "io/picture.h"

#if SL_HAVE_TIFF

#include "slipstream/library.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>
#include <unistd.h>

/* clang-format off */
#define FUNCTIONS(X)             \
    X(TIFFSetErrorHandler)       \
    X(TIFFSetWarningHandler)     \
    X(TIFFClientOpen)            \
    X(TIFFCleanup)               \
    X(TIFFReadDirectory)         \
    X(TIFFLastDirectory)         \
    X(TIFFCurrentDirOffset)      \
    X(TIFFSetSubDirectory)       \
    X(TIFFGetField)              \
    X(TIFFSetField)              \
    X(TIFFIsTiled)               \
    X(TIFFScanlineSize)          \
    X(TIFFTileRowSize)           \
    X(TIFFComputeStrip)          \
    X(TIFFComputeTile)           \
    X(TIFFReadEncodedStrip)      \
    X(TIFFReadEncodedTile)
/* clang-format on */

static struct {
    FUNCTIONS(SL_FUNCTION_POINTER)
} lib;

#define ROW(name) SL_FUNCTION_ROW(lib, name)
static sl_library library = {.soname = TIFFLIB_VERSION < 20221213 ? "libtiff.so.5" : "libtiff.so.6",
                             .functions = (const sl_library_function[]){FUNCTIONS(ROW){0}}};

/* libtiff has one handler for the whole process. These are the first error since the file opened,
 * and the first sign of damage in its page. */
static _Thread_local char reason[256], doubt[256];

static void on_error(const char *module, const char *format, va_list arguments)
{
    (void)module;
    if (!*reason)
        vsnprintf(reason, sizeof reason, format, arguments);
}

/* These codecs only warn of damaged data, and make up the pixels. Other warnings are of style. */
static void on_warning(const char *module, const char *format, va_list arguments)
{
    if (!*doubt && module &&
        (strstr(module, "JPEGLib") || strstr(module, "PackBits") || strstr(module, "Fax")))
        vsnprintf(doubt, sizeof doubt, format, arguments);
}

static void catch_errors(void)
{
    lib.TIFFSetErrorHandler(on_error);
    lib.TIFFSetWarningHandler(on_warning);
}

static sl_status damaged(const sl_input *in, sl_error *err)
{
    return sl_fail(err, in->node, "cannot read %s as TIFF: %s", in->name,
                   *reason ? reason : "it is damaged or cut short");
}

/* ---- The file -------------------------------------------------------------------------------- */

typedef struct {
    const sl_input *in;
    toff_t position;
    TIFF *tiff;
    sl_error *err; /* a failed read goes here first, since libtiff would lose its cause */
} tiff_file;

static tmsize_t get_bytes(thandle_t handle, void *to, tmsize_t bytes)
{
    tiff_file *file = handle;
    const toff_t size = (toff_t)file->in->size;
    bytes = file->position < size ? sl_min(bytes, (int64_t)(size - file->position)) : 0;
    if (sl_input_read_at(file->in, (int64_t)file->position, to, (size_t)bytes, file->err) != SL_OK)
        return -1;
    file->position += (toff_t)bytes;
    return bytes;
}

static toff_t size_of(thandle_t handle)
{
    return (toff_t)((tiff_file *)handle)->in->size;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    tiff_file *file = handle;
    const toff_t base = whence == SEEK_CUR   ? file->position
                        : whence == SEEK_END ? size_of(file)
                                             : 0;
    return file->position = base + offset;
}

static int close_nothing(thandle_t handle)
{
    (void)handle;
    return 0;
}

static sl_status open_file(tiff_file *file, const sl_input *in, const char *mode, sl_error *err)
{
    *reason = '\0';
    *file = (tiff_file){.in = in, .err = err};
    file->tiff = lib.TIFFClientOpen("", mode, file, get_bytes, get_bytes, seek, close_nothing,
                                    size_of, NULL, NULL);
    return file->tiff ? SL_OK : damaged(in, err);
}

/* Past 4 GiB ImageJ describes only the first page, and lays the others behind it. */
static int64_t pages_by_imagej(TIFF *tiff)
{
    const char *text = "";
    lib.TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &text);
    const char *count = strstr(text, "ImageJ=") == text ? strstr(text, "\nimages=") : NULL;
    return count ? strtoll(count + strlen("\nimages="), NULL, 10) : 0;
}

static sl_status find_pages(sl_input *in, sl_pages *pages, sl_error *err)
{
    if (!sl_input_is_plain_file(in))
        return sl_fail(err, in->node,
                       "%s is TIFF, which cannot be read from a pipe or from gzip; save it as a "
                       "file first",
                       in->name);
    tiff_file file;
    if (sl_input_require(in, 8, err) != SL_OK || open_file(&file, in, "rm", err) != SL_OK)
        return err->status;
    const int64_t before = pages->count, promised = pages_by_imagej(file.tiff);
    for (bool more = true; more;) {
        uint32_t kind = 0;
        lib.TIFFGetField(file.tiff, TIFFTAG_SUBFILETYPE, &kind);
        if (!(kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)))
            sl_pages_add(pages, in, (int64_t)lib.TIFFCurrentDirOffset(file.tiff), err);
        more = err->status == SL_OK && !lib.TIFFLastDirectory(file.tiff);
        if (more && !lib.TIFFReadDirectory(file.tiff)) {
            damaged(in, err);
            break;
        }
    }
    lib.TIFFCleanup(file.tiff);
    if (pages->count == before + 1 && promised > 1)
        return sl_fail(
            err, in->node,
            "%s is an ImageJ stack that describes only its first page; save it as BigTIFF",
            in->name);
    if (pages->count == before)
        return sl_fail(err, in->node, "%s holds only thumbnails or masks", in->name);
    return err->status;
}

/* ---- One page -------------------------------------------------------------------------------- */

typedef struct {
    sl_picture picture;
    uint16_t bits, samples, planes, photometric;
    uint16_t *palette[3];
    uint32_t block_height, block_width; /* of a strip or a tile */
    bool is_tiled;
} tiff_page;

static uint16_t short_field(TIFF *tiff, uint32_t tag, uint16_t preset)
{
    lib.TIFFGetField(tiff, tag, &preset);
    return preset;
}

static uint32_t long_field(TIFF *tiff, uint32_t tag, uint32_t preset)
{
    lib.TIFFGetField(tiff, tag, &preset);
    return preset;
}

static bool find_type(int bits, int format, sl_type *type)
{
    char name[16];
    const int letter = format == SAMPLEFORMAT_UINT || format == SAMPLEFORMAT_VOID ? 'u'
                       : format == SAMPLEFORMAT_INT                               ? 'i'
                       : format == SAMPLEFORMAT_IEEEFP                            ? 'f'
                                                                                  : '?';
    snprintf(name, sizeof name, "%c%d", letter,
             letter == 'u' && bits < 8 && 8 % bits == 0 ? 8 : bits);
    return sl_type_parse(name, type);
}

/* What the page has that cannot be read, or NULL. */
static const char *describe(TIFF *tiff, tiff_page *page)
{
    sl_picture *picture = &page->picture;
    picture->height = long_field(tiff, TIFFTAG_IMAGELENGTH, 0);
    picture->width = long_field(tiff, TIFFTAG_IMAGEWIDTH, 0);
    picture->channels = page->samples = short_field(tiff, TIFFTAG_SAMPLESPERPIXEL, 1);
    page->bits = short_field(tiff, TIFFTAG_BITSPERSAMPLE, 1);
    page->planes =
        short_field(tiff, TIFFTAG_PLANARCONFIG, 0) == PLANARCONFIG_SEPARATE ? page->samples : 1;
    page->photometric = short_field(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    page->is_tiled = lib.TIFFIsTiled(tiff);
    page->block_width = long_field(tiff, TIFFTAG_TILEWIDTH, (uint32_t)picture->width);
    page->block_height =
        long_field(tiff, page->is_tiled ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP, UINT32_MAX);

    if (page->photometric == PHOTOMETRIC_YCBCR && page->planes == 1 &&
        short_field(tiff, TIFFTAG_COMPRESSION, 0) == COMPRESSION_JPEG &&
        lib.TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB))
        page->photometric = PHOTOMETRIC_RGB;
    if (page->photometric > PHOTOMETRIC_PALETTE)
        return "colours that are not grey, RGB or a palette, such as CMYK, YCbCr or Lab";
    if (page->bits == 0 ||
        !find_type(page->bits, short_field(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT),
                   &picture->type))
        return "samples that are not integers of 1, 2, 4, 8, 16, 32 or 64 bits, f32 or f64";
    if (page->samples > 4)
        return "more than 4 channels";
    if (short_field(tiff, TIFFTAG_ORIENTATION, ORIENTATION_TOPLEFT) != ORIENTATION_TOPLEFT)
        return "a turned or mirrored orientation";
    if (long_field(tiff, TIFFTAG_IMAGEDEPTH, 1) != 1)
        return "pages with depth";
    if (page->photometric == PHOTOMETRIC_MINISWHITE &&
        (page->samples > 1 || sl_type_is_signed(picture->type)))
        return "0 as white, with alpha or signed samples";
    if (page->photometric != PHOTOMETRIC_PALETTE)
        return NULL;
    picture->channels = 3;
    const bool has_palette = lib.TIFFGetField(tiff, TIFFTAG_COLORMAP, &page->palette[0],
                                              &page->palette[1], &page->palette[2]);
    return has_palette && picture->type == SL_U8 && page->samples == 1
               ? NULL
               : "a palette of over 256 colours, or with alpha";
}

/* Of samples of up to 8 bits. */
static int small_sample(const tiff_page *page, const uint8_t *stored, int64_t i)
{
    const int64_t bit = i * page->bits;
    return stored[bit / 8] >> (8 - page->bits - bit % 8) & ((1 << page->bits) - 1);
}

/* Puts `count` stored pixels, or one plane of them, into the picture. */
static void unpack(const tiff_page *page, const uint8_t *stored, int64_t count, uint8_t *to)
{
    const int64_t bytes = (int64_t)sl_type_bytes(page->picture.type), step = page->planes * bytes;
    const int64_t samples = count * page->samples / page->planes;
    const int flip = page->photometric == PHOTOMETRIC_MINISWHITE ? UINT8_MAX : 0;
    if (page->palette[0]) {
        for (int64_t i = 0; i < 3 * samples; i++)
            to[i] = (uint8_t)(page->palette[i % 3][small_sample(page, stored, i / 3)] >> 8);
    } else if (page->bits < 8) {
        const int stretch = UINT8_MAX / ((1 << page->bits) - 1);
        for (int64_t i = 0; i < samples; i++)
            to[i * step] = (uint8_t)(flip ^ small_sample(page, stored, i) * stretch);
    } else if (page->planes == 1 && !flip) {
        memcpy(to, stored, (size_t)(samples * bytes));
    } else {
        for (int64_t i = 0; i < samples; i++) {
            for (int64_t b = 0; b < bytes; b++)
                to[i * step + b] = (uint8_t)(flip ^ stored[i * bytes + b]);
        }
    }
}

typedef struct {
    uint32_t y, x;
    uint16_t plane;
} block_place;

static bool read_block(TIFF *tiff, const tiff_page *page, block_place at, uint8_t *block,
                       tmsize_t row_bytes, uint8_t *pixels)
{
    const sl_picture *picture = &page->picture;
    const int64_t rows = sl_min(page->block_height, picture->height - at.y);
    const tmsize_t bytes = rows * row_bytes;
    const tmsize_t got =
        page->is_tiled ? lib.TIFFReadEncodedTile(
                             tiff, lib.TIFFComputeTile(tiff, at.x, at.y, 0, at.plane), block, bytes)
                       : lib.TIFFReadEncodedStrip(tiff, lib.TIFFComputeStrip(tiff, at.y, at.plane),
                                                  block, bytes);
    if (got < bytes || *reason)
        return false;
    for (int64_t y = 0; y < rows; y++) {
        const int64_t sample = ((at.y + y) * picture->width + at.x) * picture->channels + at.plane;
        unpack(page, block + y * row_bytes, sl_min(page->block_width, picture->width - at.x),
               pixels + (size_t)sample * sl_type_bytes(picture->type));
    }
    return true;
}

static sl_status read_blocks(const tiff_file *file, const tiff_page *page, uint8_t *pixels,
                             sl_error *err)
{
    TIFF *tiff = file->tiff;
    const sl_picture *picture = &page->picture;
    const tmsize_t row_bytes = (page->is_tiled ? lib.TIFFTileRowSize : lib.TIFFScanlineSize)(tiff);
    const int64_t least = (int64_t)page->block_width * page->bits * page->samples / page->planes;
    if (page->block_height == 0 || least == 0 || row_bytes < sl_divide_up(least, 8))
        return damaged(file->in, err);
    uint8_t *block = calloc((size_t)sl_min(page->block_height, picture->height), (size_t)row_bytes);
    if (!block)
        return sl_fail(err, file->in->node, "out of memory");
    bool good = true;
    for (uint16_t plane = 0; plane < page->planes; plane++) {
        for (int64_t y = 0; good && y < picture->height; y += page->block_height) {
            for (int64_t x = 0; good && x < picture->width; x += page->block_width)
                good = read_block(tiff, page, (block_place){(uint32_t)y, (uint32_t)x, plane}, block,
                                  row_bytes, pixels);
        }
    }
    free(block);
    if (good && *doubt)
        sl_warn_of_damage(file->in, doubt);
    return good ? err->status : damaged(file->in, err);
}

static sl_status read_page(const tiff_file *file, sl_canvas *canvas, sl_error *err)
{
    const sl_input *in = file->in;
    if (!lib.TIFFSetSubDirectory(file->tiff, (uint64_t)in->position))
        return damaged(in, err);
    *reason = *doubt = '\0'; /* any error so far was of a tag that libtiff could do without */
    tiff_page page = {0};
    const char *variant = describe(file->tiff, &page);
    if (variant)
        return sl_fail(err, in->node, "%s is a TIFF with %s, which cannot be read", in->name,
                       variant);
    uint8_t *pixels = sl_canvas_place(canvas, &page.picture, err);
    if (!pixels)
        return err->status;
    return read_blocks(file, &page, pixels, err);
}

static sl_status decode(sl_input *in, sl_canvas *canvas, sl_error *err)
{
    tiff_file file;
    if (open_file(&file, in, "rmh", err) != SL_OK) /* no mapping, and only the header */
        return err->status;
    const sl_status status = read_page(&file, canvas, err);
    lib.TIFFCleanup(file.tiff);
    return status;
}

static sl_status open_tiff(sl_reader *reader, sl_error *err)
{
    static const sl_picture_decoder decoder = {.decode = decode, .find_pages = find_pages};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const char *failure = sl_library_open(&library);
    if (failure)
        return sl_fail(err, reader->node, "reading TIFF needs libtiff: %s", failure);
    pthread_once(&once, catch_errors);
    return sl_pictures_open(reader, &decoder, err);
}

const sl_reading sl_tiff_reading = SL_PICTURE_READING(open_tiff);

#endif
