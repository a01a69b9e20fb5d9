/* The machine that `sim` pretends to be, and the file in which `devices --measure` saves one. */
#ifndef SL_BACKEND_MODEL_H
#define SL_BACKEND_MODEL_H

#include "base/error.h"

#include <jansson.h>

/* Times are in microseconds, rates in GB/s. docs/sim.md says what each field means. */
typedef struct {
    char description[256];
    bool saved; /* it came from a file */

    double memory_gb, memory_gbps;
    double kernel_us, replayed_kernel_us, graph_us, turn_us, handover_us, event_us, round_trip_us;
    int kernels, blocks;
    bool one_queue;

    double upload_gbps, download_gbps, duplex_gbps;
    double pageable_upload_gbps, pageable_download_gbps, all_pageable_gbps;
    double copy_us;
    int copy_engines;

    double launch_us, copy_call_us, record_us, wait_us, query_us, passed_query_us;
    double replay_us, replay_step_us, capture_step_us, shared_call_us;

    int cores;
    double read_gbps, all_reads_gbps, write_gbps, compute_gbps;
    double op_us, submit_us, quick_wake_us, wake_us, spin_us, nap_us, nap_share;
} sl_model;

/* The sleeps after which a thread takes `quick_wake_us` and `wake_us` to wake. */
#define SL_SHORT_SLEEP_SECONDS 50e-6
#define SL_LONG_SLEEP_SECONDS 400e-6

/* The threads that launch at once for `shared_call_us`. */
enum { SL_CROWD_THREADS = 4 };

typedef enum { SL_MODEL_AMOUNT, SL_MODEL_TIME, SL_MODEL_COUNT, SL_MODEL_SWITCH } sl_model_type;

typedef struct {
    const char *name;   /* NULL ends the table */
    sl_model_type type; /* the first two are doubles, and only a time may be 0 */
    size_t offset;
} sl_model_key;

extern const sl_model_key sl_model_keys[];
double sl_model_value(const sl_model *model, const sl_model_key *key);

double sl_model_wake_seconds(const sl_model *model, double slept_seconds);

/* `name` is "current", "early", the path of a saved model, or NULL for "current". */
sl_status sl_model_find(const char *name, sl_model *model, sl_error *err);

/* model_file.c. The keys that the file leaves out keep the values that `model` has. */
sl_status sl_model_load(const char *path, sl_model *model, sl_error *err);
json_t *sl_model_json(const sl_model *model);

#endif
