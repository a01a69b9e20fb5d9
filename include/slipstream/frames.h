/* What flows between nodes: element types, and the description of an edge. Part of stage.h. */
#ifndef SLIPSTREAM_FRAMES_H
#define SLIPSTREAM_FRAMES_H

#include "slipstream/element.jit.h"

#ifdef __cplusplus
extern "C" {
#endif

const char *sl_type_name(sl_type type);
bool sl_type_parse(const char *name, sl_type *type); /* ignores letter case */
size_t sl_type_bytes(sl_type type);
sl_type sl_type_part(sl_type type); /* of the real and imaginary parts; a real type is its own */
bool sl_type_is_complex(sl_type type);
bool sl_type_is_float(sl_type type);  /* f32, f64 and cf32 */
bool sl_type_is_signed(sl_type type); /* floats too */

#define SL_MAX_RANK 6
#define SL_MAX_FIELDS 8
#define SL_UNBOUNDED INT64_MAX
#define SL_MAX_FRAME_BYTES (INT64_C(1) << 36)

typedef struct {
    int rank;                  /* 0 for a scalar */
    int64_t size[SL_MAX_RANK]; /* slowest axis first */
} sl_shape;

/* What an axis of a frame runs over, where that is known. */
typedef enum {
    SL_AXIS_PLAIN,
    SL_AXIS_CHANNEL,
    SL_AXIS_SAMPLE,
    SL_AXIS_FREQUENCY,
    SL_AXIS_Y,
    SL_AXIS_X,
    SL_AXIS_COLOR,
    SL_AXIS_PLANE,
} sl_axis;

/* One column of a list. */
typedef struct {
    char name[32];
    sl_type type;
} sl_field;

/*
 * The frames that leave one port. A dense frame is an array of `type` and `shape`. A frame of a
 * list (`fields` > 0) is any number of records, each its fields in order with no padding.
 */
typedef struct {
    sl_type type;
    sl_shape shape;
    sl_axis axis[SL_MAX_RANK];
    double rate;   /* frames a second; 0 if unknown */
    double center; /* Hz */
    double start;  /* seconds into the recording at frame 0; the engine passes it on */

    /* What the values are, for labels. Left by `db` and `power`. */
    bool in_decibels, per_hertz;

    int fields;
    sl_field field[SL_MAX_FIELDS];
    bool numbered;        /* a list with no offsets: field 0 is the frame's number, as i64 */
    int64_t most_records; /* in one frame of a list, or SL_UNBOUNDED */
    bool is_gzip;         /* a list of bare bytes, each frame a gzip member */
    bool late;            /* a numbered list whose records may name frames of earlier batches */

    /* Left by `window` and `fft` for the nodes downstream; zero where they did not run. A list has
     * it if its field `index` or `x` counts those bins. */
    struct {
        double sample_rate;
        double taper_sum, taper_square_sum;
        int64_t length; /* of the transform */
        bool one_sided, shifted;
        bool shifted_rows; /* the first axis of a transform over two; the rest is of the second */
    } spectrum;

    /* Left by a reader of video for a writer of it. */
    struct {
        int bits;      /* in use in each sample; 0 for all */
        char tags[96]; /* chroma siting, aspect and range, as in a Y4M header */
    } video;
} sl_edge;

int64_t sl_edge_elements(const sl_edge *edge); /* in a dense frame; INT64_MAX if that overflows */
size_t sl_edge_bytes(const sl_edge *edge);     /* of a dense frame, or of one record of a list */

/* Text for messages: "f32 [432, 768]", "u8 scalar", "list of y:i32, x:i32, value:u8". */
typedef struct {
    char text[384];
} sl_description;
sl_description sl_edge_describe(const sl_edge *edge);

/* The consecutive frames of one edge that an op works on, in the memory that the op runs in. */
typedef struct {
    void *data; /* aligned only as one element is; a list's records, not at all */
    int64_t frames;
    /* Lists only. */
    int64_t *offsets; /* [frames + 1], in records from `data`; NULL for a numbered list */
    int64_t records;  /* of an input, how many there are; of an output, how many fit */
} sl_frames;

#ifdef __cplusplus
}
#endif
#endif
