/* YUV4MPEG2: a line of text, then each frame as a line and its planes. Also how ffmpeg is fed. */
#ifndef SL_IO_Y4M_H
#define SL_IO_Y4M_H

#include "io/format.h"

#define SL_Y4M_MAGIC "YUV4MPEG2"
#define SL_Y4M_MARKER "FRAME\n"
enum { SL_Y4M_MARKER_BYTES = sizeof SL_Y4M_MARKER - 1 };

/* How many pixels share one sample of chroma. */
typedef struct {
    const char *name; /* NULL ends the table */
    int down, across;
} sl_subsampling;
extern const sl_subsampling sl_subsamplings[];

/* Reads the header, and describes the reader's ports. */
sl_status sl_y4m_read_header(sl_reader *reader, sl_error *err);
/* Reads on from where the input stands. Leaves the start of an unfinished frame held. */
sl_status sl_y4m_read_frames(sl_reader *reader, sl_read *request, sl_error *err);

typedef struct {
    char text[256];
} sl_y4m_header;

/* Refuses a sink's inputs unless they are a Y plane and, perhaps, its chroma. */
sl_status sl_y4m_make_header(const sl_writer *writer, sl_y4m_header *header, sl_error *err);
sl_status sl_y4m_write_frames(sl_output *out, const sl_work *work, sl_error *err);

/* A video's rate as a fraction; 25 if it is not known. */
typedef struct {
    int frames, seconds;
} sl_frame_rate;
sl_frame_rate sl_frame_rate_of(const sl_edge *edge);
/* Of "30000:1001" or "30000/1001"; 0 if it is no rate. */
double sl_parse_frame_rate(const char *text);

#endif
