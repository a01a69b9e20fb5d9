/* Compares two streams of frames of one edge, a batch at a time. */
#ifndef SL_API_COMPARISON_H
#define SL_API_COMPARISON_H

#include "slipstream/stage.h"

#define SL_TOLERANCE 1e-5 /* for floats, as a share of the whole stream's peak */
#define SL_MAX_SUSPECTS 256

/* Starts zeroed. */
typedef struct {
    int64_t frames;
    double peak; /* of the finite floats that were expected; 0 where frames must be equal */

    /* Each frame that is further out than all before it, and too far for the peak so far. A later
     * peak may still excuse it. When they do not fit, the last gives way to a worse one. */
    struct {
        int64_t frame;
        double error;
    } suspects[SL_MAX_SUSPECTS];
    int suspect_count;
    double worst; /* infinite for a difference that no peak excuses */
} sl_comparison;

/* Integers and lists must be equal. So must infinities; NaN equals NaN. */
bool sl_comparison_is_exact(const sl_edge *edge);

void sl_comparison_add(sl_comparison *comparison, const sl_edge *edge, const sl_frames *got,
                       const sl_frames *expected, int64_t frames);

/* The first frame that differs, or -1. */
int64_t sl_comparison_first_difference(const sl_comparison *comparison);

#endif
