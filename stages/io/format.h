/* The formats behind `read` and `write`. A new one is its own files and a row in format.c. */
#ifndef SL_IO_FORMAT_H
#define SL_IO_FORMAT_H

#include "io/input.h"
#include "io/output.h"

/* ---- Reading --------------------------------------------------------------------------------- */

#define SL_CHANNEL_MIX INT64_C(-1)

/* The options that a format may need. */
typedef struct {
    const char *path;
    sl_shape shape;
    int64_t skip;
    int64_t channel; /* if given */
} sl_read_options;

/* One pass over an input. To start again, `read` closes it and opens another. */
typedef struct {
    sl_node *node;
    const sl_read_options *options;
    const char *format; /* its name, in lower case */
    bool repeated;      /* an earlier pass has given the warnings */
    sl_input input;
    void *state; /* the format's: state_bytes, zeroed */

    /* For `open` to fill in. Each starts zeroed, but `ports` as 1 and `live` as the input's. */
    sl_edge out[2];
    int ports;
    sl_source source;
} sl_reader;

typedef struct {
    size_t state_bytes;
    bool opens_input; /* and claims its files; otherwise `read` has done both */
    bool headerless;  /* takes `shape` and `skip` */
    sl_status (*open)(sl_reader *reader, sl_error *err);
    sl_status (*read)(sl_reader *reader, sl_read *request, sl_error *err); /* as a source's */
    void (*close)(sl_reader *reader); /* optional; also after `open` failed */
} sl_reading;

/* Fails if a header describes a frame past SL_MAX_FRAME_BYTES. */
sl_status sl_reader_check_size(const sl_input *in, const sl_edge *edge, sl_error *err);
/* Warns of `bytes` at the end of the input that make no whole frame. */
void sl_warn_of_spare_bytes(const sl_reader *reader, int64_t bytes, size_t frame_bytes);

/* Answers a request to a seekable source by asking for frame `first + got`, again and again. */
typedef sl_status sl_frame_reader(const sl_reader *reader, const sl_read *request, sl_error *err);
sl_status sl_read_each_frame(const sl_reader *reader, sl_read *request, sl_frame_reader *read_frame,
                             sl_error *err);

/* ---- Writing --------------------------------------------------------------------------------- */

typedef enum { SL_BITS_16, SL_BITS_24, SL_BITS_FLOAT } sl_audio_bits;

typedef struct {
    const char *path;
    int bits; /* an sl_audio_bits */
} sl_write_options;

typedef struct {
    sl_node *node;
    const sl_write_options *options;
    const char *format; /* its name, in lower case */
    sl_output output;
    void *state; /* the format's: state_bytes, zeroed */

    /* For `shape` to change. */
    const char *path; /* of `output`; starts as the option */
    bool claimed;     /* `path` already is */
    bool patches;     /* rewrites its header, so a pipe gets all the bytes at the end */
} sl_writer;

/* All but `write` are optional. */
typedef struct {
    size_t state_bytes;
    bool takes_lists, takes_chroma, takes_bits;
    sl_status (*shape)(sl_writer *writer, sl_error *err);
    sl_status (*open)(sl_writer *writer, sl_error *err);  /* writes nothing yet */
    sl_status (*start)(sl_writer *writer, sl_error *err); /* once, even if no frames follow */
    sl_status (*write)(sl_writer *writer, const sl_work *work, sl_error *err);
    sl_status (*finish)(sl_writer *writer,
                        sl_error *err); /* if `start` worked; after a failure too */
    void (*destroy)(sl_writer *writer);
} sl_writing;

/* ---- The table ------------------------------------------------------------------------------- */

typedef struct {
    char name[16];
    const sl_reading *reading;
    const sl_writing *writing;
} sl_format;

/* The format that `name` gives or, if that is NULL, the extension of `path`. */
sl_status sl_format_find(const sl_node *node, const char *name, const char *path, sl_file_use use,
                         sl_format *format, sl_error *err);
/* What follows the last dot of the file's name, or NULL. */
const char *sl_path_extension(const char *path);

extern const sl_reading sl_raw_reading, sl_npy_reading, sl_audio_reading, sl_y4m_reading,
    sl_png_reading, sl_ffmpeg_reading;
extern const sl_writing sl_raw_writing, sl_gzip_writing, sl_npy_writing, sl_csv_writing,
    sl_wav_writing, sl_sndfile_writing, sl_y4m_writing, sl_png_writing, sl_ffmpeg_writing;

#endif
