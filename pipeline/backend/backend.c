/* Picks a backend by its name. */
#include "backend/kinds.h"

#include "base/clock.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

void *sl_backend_allocate(size_t bytes, const sl_backend_calls *calls)
{
    sl_backend *b = calloc(1, bytes);
    if (b) {
        b->calls = calls;
        sl_bell_init(&b->bell);
    }
    return b;
}

double sl_real_now(sl_backend *b)
{
    (void)b;
    return sl_now();
}

void sl_real_submit(sl_backend *b, sl_pool *pool, sl_job *job)
{
    (void)b;
    sl_pool_submit(pool, job);
}

void sl_real_sleep(sl_backend *b)
{
    sl_bell_wait(&b->bell, 0.1);
}

size_t sl_host_memory_bytes(void)
{
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

sl_status sl_pageable_allocate(size_t bytes, void **address, sl_error *err)
{
    const int code = posix_memalign(address, SL_ALIGNMENT, bytes);
    if (code != 0)
        return sl_fail(err, NULL, "cannot allocate %zu bytes: %s", bytes, strerror(code));
    return SL_OK;
}

/* The N of "cuda:N", 0 for "cuda", and -1 for any other name. */
static int cuda_index(const char *device)
{
    if (strcasecmp(device, "cuda") == 0)
        return 0;
    if (strncasecmp(device, "cuda:", 5) != 0 || !isdigit((unsigned char)device[5]))
        return -1;
    char *end;
    const long index = strtol(device + 5, &end, 10);
    return *end == '\0' && index <= INT16_MAX ? (int)index : -1;
}

static sl_status open_by_name(const sl_backend_params *params, int workers, sl_backend **backend,
                              sl_error *err)
{
    const char *device = params->device;
    if (strcasecmp(device, "cpu") == 0)
        return sl_cpu_open(workers, backend, err);
    if (strcasecmp(device, "sim") == 0)
        return sl_sim_open(params, backend, err);

    if (strchr(device, ','))
        return sl_refuse(
            err, NULL, "'%s' is a list of devices, which only a run of one config can use", device);
    const bool automatic = strcasecmp(device, "auto") == 0;
    const int index = automatic ? 0 : cuda_index(device);
    if (index < 0)
        return sl_refuse(err, NULL, "unknown device '%s'; use auto, cpu, sim, cuda or cuda:N",
                         device);
    sl_error why = {0};
    const int count = sl_gpu_count(&why);
    if (count > 0 && index >= count)
        return sl_fail(err, NULL, "there is no %s; the last GPU is cuda:%d", device, count - 1);
    if (count > 0 && sl_cuda_open(index, backend, &why) == SL_OK)
        return SL_OK;
    if (!automatic)
        return sl_fail(err, NULL, "cannot use %s: %s", device, why.message);
    sl_backend_close(*backend);
    *backend = NULL;
    SL_TRY(sl_cpu_open(workers, backend, err));
    snprintf((*backend)->why_no_gpu, sizeof(*backend)->why_no_gpu, "%.255s", why.message);
    return SL_OK;
}

/* On a real device a model has one use: to hold the ceilings that were measured on a GPU. */
static sl_status take_ceilings(sl_backend *b, const char *model, sl_error *err)
{
    if (!model || b->modelled)
        return SL_OK;
    if (!b->target.is_gpu)
        return sl_refuse(err, NULL, "--model means nothing on the CPU; use it with --device sim");
    SL_TRY(sl_model_find(model, &b->model, err));
    if (!b->model.saved)
        return sl_refuse(err, NULL,
                         "--model %s works only with --device sim; on a GPU, give a file from "
                         "'slipstream devices --measure --save FILE'",
                         model);
    return SL_OK;
}

/* It counts only before CUDA starts. Each queue adds some 20 ms to starting CUDA. */
static void ask_for_queues(int streams)
{
    enum { MOST_QUEUES = 32 };
    char count[16];
    snprintf(count, sizeof count, "%d", (int)sl_min(streams, MOST_QUEUES));
    if (streams > SL_USUAL_STREAMS)
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", count, 0);
}

sl_status sl_backend_open(const sl_backend_params *params, sl_backend **backend, sl_error *err)
{
    const int workers = params->threads > 0 ? params->threads : sl_core_count();
    *backend = NULL;
    ask_for_queues(params->streams);
    const sl_status status = open_by_name(params, workers, backend, err);
    assert(status != SL_OK || *backend);
    if (status != SL_OK || take_ceilings(*backend, params->model, err) != SL_OK) {
        sl_backend_close(*backend);
        *backend = NULL;
        return status != SL_OK ? status : err->status;
    }
    if (params->threads > 0 || (*backend)->target.workers == 0)
        (*backend)->target.workers = workers;
    return SL_OK;
}

void sl_backend_close(sl_backend *backend)
{
    if (!backend)
        return;
    backend->calls->close(backend);
    sl_bell_destroy(&backend->bell);
    free(backend);
}
