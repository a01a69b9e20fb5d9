/* The kernels that are timed. */
#ifndef SL_MEASURE_PROBES_H
#define SL_MEASURE_PROBES_H

#include "slipstream/stage.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Reads `loads` words, round and round the `count` that lie `stride` words apart. */
typedef struct {
    const uint64_t *words;
    int64_t count; /* a power of two */
    int64_t stride;
    int64_t loads; /* a multiple of `count` */
    uint64_t *sum; /* somewhere to keep the result, or no load would be needed */
} sl_walk;

/* work->options is an sl_walk. */
void sl_probe_walk_cpu(const sl_work *work);
sl_status sl_probe_walk_cuda(const sl_work *work, sl_error *err);

/* About the least that a stage does: it halves work->steps floats. */
sl_status sl_probe_small_cuda(const sl_work *work, sl_error *err);

/* One thread, which stays for work->node->cost.seconds. */
sl_status sl_probe_stay_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
