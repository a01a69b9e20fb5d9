/*
 * Reserved multiprocessors, by way of a green context. It is never made current: memory, events and
 * code stay in the runtime's own context, and only the streams are the green one's.
 */
#include "backend/kinds.h"

#if SL_HAVE_CUDA

#include "backend/cuda.h"
#include "slipstream/library.h"

#include <cuda.h>
#include <stdlib.h>

#if CUDA_VERSION < 12050
CUresult cuGreenCtxStreamCreate(CUstream *stream, CUgreenCtx context, unsigned flags, int priority);
#endif

#define EACH_FUNCTION(X)                                                                           \
    X(cuDeviceGet)                                                                                 \
    X(cuDeviceGetDevResource)                                                                      \
    X(cuDevSmResourceSplitByCount)                                                                 \
    X(cuDevResourceGenerateDesc)                                                                   \
    X(cuGreenCtxCreate)                                                                            \
    X(cuGreenCtxDestroy)                                                                           \
    X(cuGreenCtxStreamCreate)                                                                      \
    X(cuGetErrorString)

static struct {
    EACH_FUNCTION(SL_FUNCTION_POINTER)
} driver;

#define ROW(name) SL_FUNCTION_ROW(driver, name)
static sl_library library = {.soname = "libcuda.so.1",
                             .functions = (const sl_library_function[]){EACH_FUNCTION(ROW){0}}};

#define DRIVER(function, ...) SL_TRY(check(driver.function(__VA_ARGS__), #function, err))

static sl_status check(CUresult result, const char *call, sl_error *err)
{
    if (result == CUDA_SUCCESS)
        return SL_OK;
    const char *text = NULL;
    driver.cuGetErrorString(result, &text);
    sl_fail(err, NULL, "CUDA: %s, in %s", text ? text : "unknown error", call);
    return SL_FAILED;
}

struct sl_green {
    CUgreenCtx context;
    sl_backend_calls calls; /* the backend's, with those below in place of the plain ones */
    const sl_backend_calls *plain;
    pthread_mutex_t mutex;
};

/* ---- A green context has no lock of its own, so the calls that slots' threads make take ours. -
 */

static struct sl_green *lock(sl_backend *b)
{
    struct sl_green *green = ((sl_cuda *)b)->green;
    pthread_mutex_lock(&green->mutex);
    return green;
}

static sl_status unlock(sl_backend *b, sl_status status)
{
    pthread_mutex_unlock(&((sl_cuda *)b)->green->mutex);
    return status;
}

static sl_status green_copy(sl_backend *b, sl_stream *stream, const sl_copy *copy, sl_error *err)
{
    return unlock(b, lock(b)->plain->copy(b, stream, copy, err));
}

static sl_status green_launch(sl_backend *b, sl_stream *stream, const sl_task *task, sl_error *err)
{
    return unlock(b, lock(b)->plain->launch(b, stream, task, err));
}

static sl_status green_record(sl_backend *b, sl_stream *stream, sl_event *event, sl_error *err)
{
    return unlock(b, lock(b)->plain->record(b, stream, event, err));
}

static sl_status green_wait(sl_backend *b, sl_stream *stream, sl_event *event, sl_error *err)
{
    return unlock(b, lock(b)->plain->wait(b, stream, event, err));
}

static sl_status green_query(sl_backend *b, sl_event *event, bool *done, sl_error *err)
{
    return unlock(b, lock(b)->plain->query(b, event, done, err));
}

static void lock_calls(sl_backend *b, struct sl_green *green)
{
    pthread_mutexattr_t recursive; /* one call may make another */
    pthread_mutexattr_init(&recursive);
    pthread_mutexattr_settype(&recursive, PTHREAD_MUTEX_RECURSIVE);
    pthread_mutex_init(&green->mutex, &recursive);
    pthread_mutexattr_destroy(&recursive);
    green->plain = b->calls;
    green->calls = *b->calls;
    green->calls.copy = green_copy;
    green->calls.launch = green_launch;
    green->calls.record = green_record;
    green->calls.wait = green_wait;
    green->calls.query = green_query;
    b->calls = &green->calls;
}

/* ---- Dividing the device --------------------------------------------------------------------- */

enum { MOST_GRAINS = 255 };

typedef struct {
    CUdevice device;
    sl_partition partition;
    CUdevResource pieces[MOST_GRAINS + 1];
} division;

/* Into the smallest groups that the device allows, which are the same every time. */
static sl_status divide(const sl_cuda *cuda, division *d, sl_error *err)
{
    const char *missing = sl_library_open(&library);
    if (missing) {
        sl_fail(err, NULL, "that needs a driver for CUDA 12.5 or later, and %s", missing);
        return SL_FAILED;
    }
    CUdevResource whole, rest = {0};
    unsigned grains = MOST_GRAINS;
    DRIVER(cuDeviceGet, &d->device, cuda->index);
    DRIVER(cuDeviceGetDevResource, d->device, &whole, CU_DEV_RESOURCE_TYPE_SM);
    DRIVER(cuDevSmResourceSplitByCount, d->pieces, &grains, &whole, &rest, 0, 1);
    d->pieces[grains] = rest;
    d->partition = (sl_partition){(int)whole.sm.smCount, (int)d->pieces->sm.smCount, (int)grains};
    return SL_OK;
}

sl_status sl_green_survey(sl_backend *b, sl_partition *partition, sl_error *err)
{
    division d = {0};
    SL_TRY(divide((sl_cuda *)b, &d, err));
    *partition = d.partition;
    return SL_OK;
}

sl_status sl_green_confine(sl_backend *b, int first, int end, sl_error *err)
{
    sl_cuda *cuda = (sl_cuda *)b;
    division d = {0};
    SL_TRY(divide(cuda, &d, err));
    end -= d.pieces[end - 1].sm.smCount == 0; /* the grains left nothing over */

    CUdevResourceDesc description;
    CUgreenCtx context;
    DRIVER(cuDevResourceGenerateDesc, &description, d.pieces + first, (unsigned)(end - first));
    DRIVER(cuGreenCtxCreate, &context, description, d.device, CU_GREEN_CTX_DEFAULT_STREAM);
    if (!(cuda->green = malloc(sizeof *cuda->green))) {
        driver.cuGreenCtxDestroy(context);
        return sl_out_of_memory(err);
    }
    cuda->green->context = context;
    lock_calls(b, cuda->green);
    cuda->limits.multiprocessors = b->allotment.multiprocessors;
    return SL_OK;
}

sl_status sl_green_stream_create(sl_cuda *cuda, int priority, cudaStream_t *stream, sl_error *err)
{
    DRIVER(cuGreenCtxStreamCreate, stream, cuda->green->context, CU_STREAM_NON_BLOCKING, priority);
    return SL_OK;
}

void sl_green_destroy(sl_cuda *cuda)
{
    if (!cuda->green)
        return;
    cuda->backend.calls = cuda->green->plain;
    driver.cuGreenCtxDestroy(cuda->green->context);
    pthread_mutex_destroy(&cuda->green->mutex);
    free(cuda->green);
}

#endif
