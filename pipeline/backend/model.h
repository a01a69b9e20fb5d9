/* The machine that `sim` pretends to be. Times are in microseconds, rates in GB/s. */
#ifndef SL_BACKEND_MODEL_H
#define SL_BACKEND_MODEL_H

#include "base/error.h"

typedef struct {
    char description[128];
    double memory_gb;

    /* What a call costs the thread that makes it. */
    double launch_us, copy_call_us, event_call_us, replay_us;

    /* The bus. A pageable copy also holds up the thread that asks for it. */
    double upload_gbps, download_gbps, duplex_gbps, pageable_gbps;
    double copy_us; /* before the first byte moves */
    int copy_engines;

    /* Kernels that run at once share the memory's rate. */
    double memory_gbps;
    double kernel_us;    /* the shortest */
    int kernels, blocks; /* that can run at once */
    bool one_queue;      /* work starts in the order issued, whatever its stream */

    /* The host. */
    int cores;
    double read_gbps, all_reads_gbps, write_gbps, compute_gbps; /* one thread's, but the second */
    double wake_us;                                             /* of a sleeping thread */
} sl_model;

/* `name` may be NULL, for a current GPU. */
sl_status sl_model_find(const char *name, sl_model *model, sl_error *err);

#endif
