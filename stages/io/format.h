/* The formats behind `read` and `write`. A new one is its own files and a row in format.c. */
#ifndef SL_IO_FORMAT_H
#define SL_IO_FORMAT_H

#include "io/input.h"
#include "io/output.h"
#include "io/socket.h"

#define SL_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* ---- Reading --------------------------------------------------------------------------------- */

#define SL_CHANNEL_MIX INT64_C(-1)
#define SL_CHANNEL_IQ INT64_C(-2)

typedef enum { SL_GUNZIP_AUTO, SL_GUNZIP_YES, SL_GUNZIP_NO } sl_gunzip;

typedef enum { SL_DECIMAL_AUTO, SL_DECIMAL_POINT, SL_DECIMAL_COMMA } sl_decimal;

typedef struct {
    const char *columns; /* NULL unless given */
    int64_t header;      /* its line; 0 for none; negative to find out */
    int decimal;         /* an sl_decimal */
} sl_csv_options;

/* The options that apply to each file. */
typedef struct {
    const char *format; /* NULL unless given */
    int gunzip;         /* an sl_gunzip */
    sl_shape shape;
    int64_t skip;
    int64_t channel;        /* if given */
    double rate;            /* 0 unless given */
    double start, duration; /* seconds */
    bool rgb;
    sl_csv_options csv;
    sl_socket_options socket;
} sl_read_options;

/* One pass over an input. To start again, `read` closes it and opens another. */
typedef struct {
    /* For the caller of sl_reader_open to fill in; the rest starts zeroed. */
    sl_node *node;
    const sl_read_options *options;
    /* If it is a glob of one picture file, `open` points it at that name until closed. */
    const char *path;
    bool claimed;  /* `path` already is, and so names just one file */
    bool repeated; /* an earlier pass has given the warnings */

    const char *format; /* its name, in lower case */
    const struct sl_reading *reading;
    sl_input input;
    void *state; /* the format's: state_bytes, zeroed */
    struct {
        int64_t first, frames, passed;
    } span; /* see span.h */

    /* For `open` to fill in. Each starts zeroed, but `ports` as 1 and `live` as the input's. */
    sl_edge out[2];
    int ports;
    sl_source source;
} sl_reader;

typedef struct sl_reading {
    size_t state_bytes;
    bool opens_input;   /* and claims its files; otherwise sl_reader_open has done both */
    bool opens_cheaply; /* so each thread that reads a part of one of many files may open it */
    bool headerless;    /* takes `shape` and `skip` */
    sl_status (*open)(sl_reader *reader, sl_error *err);
    sl_status (*start)(sl_reader *reader, sl_error *err); /* optional; only if a run follows */
    sl_status (*read)(sl_reader *reader, sl_read *request, sl_error *err); /* as a source's */
    void (*close)(sl_reader *reader); /* optional; also after `open` failed */
} sl_reading;

/* Finds the format, and opens the input. Close it after a failure too. */
sl_status sl_reader_open(sl_reader *reader, sl_error *err);
/* Frames count from the option `start`. */
sl_status sl_reader_read(sl_reader *reader, sl_read *request, sl_error *err);
void sl_reader_close(sl_reader *reader);
/* Opens one of the reader's files, through gzip if its name or the options say so. */
sl_status sl_reader_open_input(const sl_reader *reader, const char *path, sl_input *in,
                               sl_error *err);

/* Are its frames of the types and shapes of these edges? */
bool sl_reader_gives(const sl_reader *reader, const sl_edge *edges, int ports);
sl_description sl_reader_describe(const sl_reader *reader);

/* Fails if a header describes a frame past SL_MAX_FRAME_BYTES. */
sl_status sl_reader_check_size(const sl_input *in, const sl_edge *edge, sl_error *err);
/* Warns of `bytes` at the end of the input that make no whole frame. */
void sl_warn_of_spare_bytes(const sl_reader *reader, int64_t bytes, size_t frame_bytes);

typedef enum {
    SL_WARN_DAMAGE,
    SL_WARN_MORE_PICTURES,
    SL_WARN_NAMED_RATE,
    SL_WARNING_KINDS
} sl_warning_kind;
/* Any thread. True once for each node, since every picture of a stream may give cause to warn. */
bool sl_is_first_warning(const sl_node *node, sl_warning_kind kind);

/* Turns big-endian values, aligned as such, into ours. */
void sl_swap_bytes(void *data, size_t bytes, size_t value_bytes);

/* Answers a request to a seekable source by asking for frame `first + got`, again and again. */
typedef sl_status sl_frame_reader(const sl_reader *reader, const sl_read *request, sl_error *err);
sl_status sl_read_each_frame(const sl_reader *reader, sl_read *request, sl_frame_reader *read_frame,
                             sl_error *err);

/* ---- Writing --------------------------------------------------------------------------------- */

typedef enum { SL_BITS_16, SL_BITS_24, SL_BITS_FLOAT } sl_audio_bits;

typedef enum { SL_TIME_DOWN, SL_TIME_ACROSS } sl_time_way;

typedef struct {
    const char *title, *label;
    double range[2]; /* zeros unless given */
    int map;         /* in sl_colormap_names */
    int time;        /* an sl_time_way */
} sl_plot_options;

typedef struct {
    const char *path;
    int bits; /* an sl_audio_bits */
    int64_t quality;
    bool units;
    sl_plot_options plot;
    sl_socket_options socket;
} sl_write_options;

typedef struct {
    sl_node *node;
    const sl_write_options *options;
    const char *format; /* its name, in lower case */
    const char *name;   /* what stood for {name} in the path, or NULL */
    bool repeated;      /* the warnings have been given */
    sl_output output;
    void *state; /* the format's: state_bytes, zeroed */

    /* For `shape` to change. */
    const char *path; /* of `output`; starts as the option */
    bool claimed;     /* `path` already is; if it starts so, all that the format will write are */
    bool patches;     /* rewrites its header, so a pipe gets all the bytes at the end */
} sl_writer;

/* All but `write` are optional. */
typedef struct {
    size_t state_bytes;
    bool takes_lists, takes_chroma;
    const char *const *heeds; /* the options of `write`, besides the path and the format */
    bool opens_output;        /* of its own kind, so `output` stays closed */
    sl_status (*shape)(sl_writer *writer, sl_error *err);
    sl_status (*open)(sl_writer *writer, sl_error *err);  /* writes nothing yet */
    sl_status (*start)(sl_writer *writer, sl_error *err); /* once, even if no frames follow */
    sl_status (*write)(sl_writer *writer, const sl_work *work, sl_error *err);
    /* If `start` worked; after a failure too. */
    sl_status (*finish)(sl_writer *writer, sl_error *err);
    void (*destroy)(sl_writer *writer);
} sl_writing;

/* For `finish`, where a format cannot hold no frames: fails, unless a stop is the cause. */
sl_status sl_writer_got_nothing(const sl_writer *writer, const char *obstacle, sl_error *err);

/* ---- The table ------------------------------------------------------------------------------- */

typedef struct {
    const char *name;
    const sl_reading *reading;
    const sl_writing *writing;
} sl_format;

/* The format that `name` gives or, if that is NULL, the extension of `path`; when reading, the
 * one before any .gz. */
sl_status sl_format_find(const sl_node *node, const char *name, const char *path, sl_file_use use,
                         sl_format *format, sl_error *err);
/* What follows the last dot of the file's name, or NULL. */
const char *sl_path_extension(const char *path);
bool sl_path_is_gzip(const char *path);

#define SL_CAMERA_PREFIX "v4l2:"
bool sl_path_is_camera(const char *path);

/* What raw files and messages share: the edge from the options, and whether the frames fit. */
sl_status sl_raw_describe(sl_reader *reader, sl_error *err);
sl_status sl_raw_check_type(const sl_writer *writer, sl_error *err);

extern const sl_reading sl_message_reading, sl_camera_reading;
extern const sl_writing sl_message_writing;
extern const sl_reading sl_raw_reading, sl_npy_reading, sl_audio_reading, sl_y4m_reading,
    sl_csv_reading, sl_sigmf_reading, sl_png_reading, sl_pnm_reading, sl_jpeg_reading,
    sl_tiff_reading, sl_ffmpeg_reading;
extern const sl_writing sl_raw_writing, sl_gzip_writing, sl_npy_writing, sl_table_writing,
    sl_svg_writing, sl_wav_writing, sl_sndfile_writing, sl_y4m_writing, sl_sigmf_writing,
    sl_png_writing, sl_pnm_writing, sl_jpeg_writing, sl_tiff_writing, sl_ffmpeg_writing;

#endif
