/* Reads frames of one size that lie end to end, as in raw, NPY and WAV files. */
#ifndef SL_IO_PACKED_H
#define SL_IO_PACKED_H

#include "io/format.h"

#define SL_TO_THE_END INT64_MAX

typedef struct {
    size_t frame_bytes; /* as stored */
    int64_t promised;   /* frames, by the header; or SL_TO_THE_END */
    bool strict;        /* fewer frames than promised are an error, not a warning */
    int64_t start;      /* set by sl_packed_start */
} sl_packed;

/* The frames begin where the input stands. Makes the source seekable if the input is a file. */
sl_status sl_packed_start(sl_reader *reader, sl_packed *packed, sl_error *err);
/* Answers a request with the stored bytes, in out[0]. */
sl_status sl_packed_read(sl_reader *reader, const sl_packed *packed, sl_read *request,
                         sl_error *err);

#endif
