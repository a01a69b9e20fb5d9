#include "backend/model.h"

#include <math.h>
#include <strings.h>

#define AT(field) offsetof(sl_model, field)
const sl_model_key sl_model_keys[] = {
    {"memory_gb", SL_MODEL_AMOUNT, AT(memory_gb)},
    {"memory_gbps", SL_MODEL_AMOUNT, AT(memory_gbps)},
    {"kernel_us", SL_MODEL_TIME, AT(kernel_us)},
    {"replayed_kernel_us", SL_MODEL_TIME, AT(replayed_kernel_us)},
    {"graph_us", SL_MODEL_TIME, AT(graph_us)},
    {"turn_us", SL_MODEL_TIME, AT(turn_us)},
    {"handover_us", SL_MODEL_TIME, AT(handover_us)},
    {"event_us", SL_MODEL_TIME, AT(event_us)},
    {"round_trip_us", SL_MODEL_TIME, AT(round_trip_us)},
    {"kernels", SL_MODEL_COUNT, AT(kernels)},
    {"blocks", SL_MODEL_COUNT, AT(blocks)},
    {"one_queue", SL_MODEL_SWITCH, AT(one_queue)},
    {"upload_gbps", SL_MODEL_AMOUNT, AT(upload_gbps)},
    {"download_gbps", SL_MODEL_AMOUNT, AT(download_gbps)},
    {"duplex_gbps", SL_MODEL_AMOUNT, AT(duplex_gbps)},
    {"pageable_upload_gbps", SL_MODEL_AMOUNT, AT(pageable_upload_gbps)},
    {"pageable_download_gbps", SL_MODEL_AMOUNT, AT(pageable_download_gbps)},
    {"all_pageable_gbps", SL_MODEL_AMOUNT, AT(all_pageable_gbps)},
    {"copy_us", SL_MODEL_TIME, AT(copy_us)},
    {"copy_engines", SL_MODEL_COUNT, AT(copy_engines)},
    {"launch_us", SL_MODEL_TIME, AT(launch_us)},
    {"copy_call_us", SL_MODEL_TIME, AT(copy_call_us)},
    {"record_us", SL_MODEL_TIME, AT(record_us)},
    {"wait_us", SL_MODEL_TIME, AT(wait_us)},
    {"query_us", SL_MODEL_TIME, AT(query_us)},
    {"passed_query_us", SL_MODEL_TIME, AT(passed_query_us)},
    {"replay_us", SL_MODEL_TIME, AT(replay_us)},
    {"replay_step_us", SL_MODEL_TIME, AT(replay_step_us)},
    {"capture_step_us", SL_MODEL_TIME, AT(capture_step_us)},
    {"shared_call_us", SL_MODEL_TIME, AT(shared_call_us)},
    {"cores", SL_MODEL_COUNT, AT(cores)},
    {"read_gbps", SL_MODEL_AMOUNT, AT(read_gbps)},
    {"all_reads_gbps", SL_MODEL_AMOUNT, AT(all_reads_gbps)},
    {"write_gbps", SL_MODEL_AMOUNT, AT(write_gbps)},
    {"compute_gbps", SL_MODEL_AMOUNT, AT(compute_gbps)},
    {"op_us", SL_MODEL_TIME, AT(op_us)},
    {"submit_us", SL_MODEL_TIME, AT(submit_us)},
    {"quick_wake_us", SL_MODEL_TIME, AT(quick_wake_us)},
    {"wake_us", SL_MODEL_TIME, AT(wake_us)},
    {"spin_us", SL_MODEL_TIME, AT(spin_us)},
    {"nap_us", SL_MODEL_TIME, AT(nap_us)},
    {"nap_share", SL_MODEL_TIME, AT(nap_share)},
    {0},
};
#undef AT

static const sl_model current = {
    .description = "a current GPU",
    .memory_gb = 80,
    .memory_gbps = 2850,
    .kernel_us = 2,
    .replayed_kernel_us = 1,
    .graph_us = 3,
    .turn_us = 3,
    .handover_us = 2,
    .event_us = 2,
    .round_trip_us = 4,
    .kernels = 128,
    .blocks = 132 * 8,
    .upload_gbps = 50,
    .download_gbps = 52,
    .duplex_gbps = 42,
    .pageable_upload_gbps = 6,
    .pageable_download_gbps = 6,
    .all_pageable_gbps = 12,
    .copy_us = 3,
    .copy_engines = 2,
    .launch_us = 3.5,
    .copy_call_us = 3,
    .record_us = 0.6,
    .wait_us = 0.6,
    .query_us = 0.5,
    .passed_query_us = 2,
    .replay_us = 4,
    .replay_step_us = 0,
    .capture_step_us = 20,
    .shared_call_us = 2,
    .cores = 16,
    .read_gbps = 4,
    .all_reads_gbps = 32,
    .write_gbps = 2.5,
    .compute_gbps = 8,
    .op_us = 0.4,
    .submit_us = 2,
    .quick_wake_us = 5,
    .wake_us = 10,
    .spin_us = 100,
    .nap_us = 20,
    .nap_share = 0.125,
};

static const sl_model early = {
    .description = "an early GPU, with one copy engine and one queue",
    .memory_gb = 3,
    .memory_gbps = 140,
    .kernel_us = 5,
    .replayed_kernel_us = 5,
    .graph_us = 5,
    .turn_us = 5,
    .handover_us = 2,
    .event_us = 2,
    .round_trip_us = 4,
    .kernels = 16,
    .blocks = 15 * 8,
    .one_queue = true,
    .upload_gbps = 6,
    .download_gbps = 6,
    .duplex_gbps = 6,
    .pageable_upload_gbps = 2.5,
    .pageable_download_gbps = 2.5,
    .all_pageable_gbps = 4,
    .copy_us = 8,
    .copy_engines = 1,
    .launch_us = 5,
    .copy_call_us = 5,
    .record_us = 1,
    .wait_us = 1,
    .query_us = 1,
    .passed_query_us = 2,
    .replay_us = 10,
    .replay_step_us = 0,
    .capture_step_us = 20,
    .shared_call_us = 5,
    .cores = 4,
    .read_gbps = 3,
    .all_reads_gbps = 9,
    .write_gbps = 2,
    .compute_gbps = 3,
    .op_us = 0.5,
    .submit_us = 2,
    .quick_wake_us = 10,
    .wake_us = 25,
    .spin_us = 100,
    .nap_us = 20,
    .nap_share = 0.125,
};

double sl_model_value(const sl_model *model, const sl_model_key *key)
{
    const void *field = (const char *)model + key->offset;
    if (key->type == SL_MODEL_SWITCH)
        return *(const bool *)field;
    return key->type == SL_MODEL_COUNT ? *(const int *)field : *(const double *)field;
}

double sl_model_wake_seconds(const sl_model *model, double slept_seconds)
{
    const double depth =
        (slept_seconds - SL_SHORT_SLEEP_SECONDS) / (SL_LONG_SLEEP_SECONDS - SL_SHORT_SLEEP_SECONDS);
    const double more_us = (model->wake_us - model->quick_wake_us) * fmin(fmax(depth, 0), 1);
    return 1e-6 * (model->quick_wake_us + more_us);
}

sl_status sl_model_find(const char *name, sl_model *model, sl_error *err)
{
    const bool is_early = name && strcasecmp(name, "early") == 0;
    *model = is_early ? early : current;
    if (!name || is_early || strcasecmp(name, "current") == 0)
        return SL_OK;
    return sl_model_load(name, model, err);
}
