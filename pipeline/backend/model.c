#include "backend/model.h"

#include <strings.h>

static const sl_model current = {
    .description = "a current GPU",
    .memory_gb = 80,
    .launch_us = 3.5,
    .copy_call_us = 3,
    .event_call_us = 0.6,
    .replay_us = 4,
    .upload_gbps = 50,
    .download_gbps = 52,
    .duplex_gbps = 42,
    .pageable_gbps = 6,
    .copy_us = 3,
    .copy_engines = 2,
    .memory_gbps = 2850,
    .kernel_us = 2,
    .kernels = 128,
    .blocks = 132 * 8,
    .cores = 16,
    .read_gbps = 4,
    .all_reads_gbps = 32,
    .write_gbps = 2.5,
    .compute_gbps = 8,
    .wake_us = 10,
};

static const sl_model early = {
    .description = "an early GPU, with one copy engine and one queue",
    .memory_gb = 3,
    .launch_us = 5,
    .copy_call_us = 5,
    .event_call_us = 1,
    .replay_us = 10,
    .upload_gbps = 6,
    .download_gbps = 6,
    .duplex_gbps = 6,
    .pageable_gbps = 2.5,
    .copy_us = 8,
    .copy_engines = 1,
    .memory_gbps = 140,
    .kernel_us = 5,
    .kernels = 16,
    .blocks = 15 * 8,
    .one_queue = true,
    .cores = 4,
    .read_gbps = 3,
    .all_reads_gbps = 9,
    .write_gbps = 2,
    .compute_gbps = 3,
    .wake_us = 10,
};

sl_status sl_model_find(const char *name, sl_model *model, sl_error *err)
{
    if (!name || strcasecmp(name, "current") == 0)
        *model = current;
    else if (strcasecmp(name, "early") == 0)
        *model = early;
    else
        return sl_refuse(err, NULL, "unknown model '%s'; use current or early", name);
    return SL_OK;
}
