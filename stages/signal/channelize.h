#ifndef SL_CHANNELIZE_H
#define SL_CHANNELIZE_H

#include "slipstream/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * A step's frames are `taps` rows of `channels`, and the table holds a weight for each. The sum of
 * column i is point (i + 1) % channels of a transform, whose bins are the channels.
 */
typedef struct {
    int64_t channels, taps;
} channelize_options;

/* Can one kernel both sum the columns and transform them? */
static inline bool channelize_is_one_kernel(const sl_node *node)
{
    const int64_t n = ((const channelize_options *)node->options)->channels;
    return node->in[0]->type == SL_CF32 && n >= 64 && n <= 1024 && (n & (n - 1)) == 0;
}

sl_status sl_channelize_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
