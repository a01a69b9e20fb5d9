/* What the CPU and the GPU share of `scan`. */
#ifndef SL_STAGES_SCAN_H
#define SL_STAGES_SCAN_H

#include "slipstream/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { SCAN_ALONG_FRAME, SCAN_ALONG_TIME };

/* The GPU scans frames along time in chunks, with at most this many sums for all of them. */
enum { SCAN_MOST_CHUNK_SUMS = 256 << 10 };

typedef struct {
    int along;
    bool inclusive;
} scan_options;

/*
 * Floats are summed as double. Integers are summed as uint64_t, which wraps where int64_t would
 * overflow and has the same bits otherwise. Along time, the state is one sum for each element.
 */
sl_status sl_scan_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
