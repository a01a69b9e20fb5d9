/* The `cuda` backend. The runtime is linked statically, and looks for a driver only when asked. */
#include "backend/kinds.h"

#if SL_HAVE_CUDA

#include "backend/cuda.h"
#include "base/clock.h"

#include <math.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

/*
 * The scheduler polls its events, since a host function would hold up its stream and never runs
 * after a fault. It spins for a moment, then naps for a small share of the time it has waited.
 */
#define SPIN_SECONDS 100e-6
#define NAP_SHARE 0.125
#define LONGEST_NAP_SECONDS 1e-3

/* An elapsed time is a float, which resolves well under a microsecond within this span. */
#define ANCHOR_SECONDS 2.0
#define NOTICE_SECONDS 10e-6 /* that a waiting host takes, at most, to see an event pass */

static cudaStream_t native(sl_stream *stream)
{
    return (cudaStream_t)stream;
}

static sl_status cuda_enter(sl_backend *b, sl_error *err)
{
    prctl(PR_SET_TIMERSLACK, 1000UL); /* ns; by default every nap runs 50 us over */
    cudaGetLastError(); /* or a launch would take what failed in an earlier run for its own */
    SL_CUDA(cudaSetDevice(((sl_cuda *)b)->index));
    return SL_OK;
}

/* Waiting for the whole device would wait for other runs too, and spoil a capture of theirs. */
static sl_status cuda_finish(sl_backend *b, sl_error *err)
{
    const sl_cuda *cuda = (sl_cuda *)b;
    SL_CUDA(cudaStreamSynchronize(cudaStreamLegacy)); /* a library's set-up may have used it */
    for (int s = 0; s < cuda->stream_count; s++)
        SL_CUDA(cudaStreamSynchronize(cuda->streams[s]));
    return SL_OK;
}

static void cuda_close(sl_backend *b)
{
    sl_cuda *cuda = (sl_cuda *)b;
    if (cuda->anchor)
        cudaEventDestroy(cuda->anchor);
    if (cuda->own_stream)
        cudaStreamDestroy(cuda->own_stream);
    sl_green_destroy(cuda);
    free(cuda->streams);
}

static sl_status cuda_allocate(sl_backend *b, sl_memory memory, size_t bytes, void **address,
                               sl_error *err)
{
    (void)b;
    if (memory == SL_PAGEABLE)
        return sl_pageable_allocate(bytes, address, err);
    const bool pinned = memory == SL_PINNED;
    const cudaError_t code = pinned ? cudaMallocHost(address, bytes) : cudaMalloc(address, bytes);
    if (code == cudaSuccess)
        return SL_OK;
    cudaGetLastError(); /* or the next launch would take it for its own */
    return sl_fail(err, NULL, "cannot allocate %zu bytes of %s memory: %s", bytes,
                   pinned ? "pinned" : "device", cudaGetErrorString(code));
}

static void cuda_release(sl_backend *b, sl_memory memory, void *address)
{
    (void)b;
    if (memory == SL_PAGEABLE)
        free(address);
    else if (memory == SL_PINNED)
        cudaFreeHost(address);
    else
        cudaFree(address);
}

static sl_status cuda_fill(sl_backend *b, sl_memory memory, void *address, int byte, size_t bytes,
                           sl_error *err)
{
    if (memory != SL_ON_DEVICE) {
        memset(address, byte, bytes);
        return SL_OK;
    }
    cudaStream_t stream = ((sl_cuda *)b)->own_stream;
    SL_CUDA(cudaMemsetAsync(address, byte, bytes, stream));
    SL_CUDA(cudaStreamSynchronize(stream));
    return SL_OK;
}

static sl_status cuda_copy(sl_backend *b, sl_stream *stream, const sl_copy *copy, sl_error *err)
{
    (void)b;
    static const enum cudaMemcpyKind kinds[2][2] = {
        {cudaMemcpyHostToHost, cudaMemcpyHostToDevice},
        {cudaMemcpyDeviceToHost, cudaMemcpyDeviceToDevice},
    };
    const enum cudaMemcpyKind kind =
        kinds[copy->from_memory == SL_ON_DEVICE][copy->to_memory == SL_ON_DEVICE];
    SL_CUDA(cudaMemcpyAsync(copy->to, copy->from, copy->bytes, kind, native(stream)));
    return SL_OK;
}

static sl_status cuda_copy_now(sl_backend *b, const sl_copy *copy, sl_error *err)
{
    cudaStream_t stream = ((sl_cuda *)b)->own_stream;
    SL_TRY(cuda_copy(b, (sl_stream *)stream, copy, err));
    SL_CUDA(cudaStreamSynchronize(stream));
    return SL_OK;
}

/* In CUDA a lower number is a higher priority. Ours are spread over its range, which leaves steps
 * between them for sl_kernel_launch_ahead. */
static sl_status find_priority(sl_urgency urgency, int *priority, sl_error *err)
{
    int lowest, highest;
    SL_CUDA(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    *priority =
        lowest - (int)sl_divide_up((lowest - highest) * (int64_t)urgency, SL_URGENCY_HIGHEST);
    return SL_OK;
}

static sl_status cuda_stream_create(sl_backend *b, sl_stream **stream, sl_error *err)
{
    sl_cuda *cuda = (sl_cuda *)b;
    int priority;
    SL_TRY(find_priority(b->allotment.urgency, &priority, err));
    cudaStream_t *all = reallocarray(cuda->streams, cuda->stream_count + 1U, sizeof(cudaStream_t));
    if (!all)
        return sl_out_of_memory(err);
    cuda->streams = all;
    cudaStream_t *made = &all[cuda->stream_count];
    if (cuda->green)
        SL_TRY(sl_green_stream_create(cuda, priority, made, err));
    else
        SL_CUDA(cudaStreamCreateWithPriority(made, cudaStreamNonBlocking, priority));
    cuda->stream_count++;
    *stream = (sl_stream *)*made;
    return SL_OK;
}

static void cuda_stream_destroy(sl_backend *b, sl_stream *stream)
{
    sl_cuda *cuda = (sl_cuda *)b;
    int s = 0;
    while (cuda->streams[s] != native(stream))
        s++;
    cuda->streams[s] = cuda->streams[--cuda->stream_count];
    cudaStreamDestroy(native(stream));
}

/* Ties the device's clock to the host's. Of a few tries, the quickest is the most exact. If all
 * are slow, other programs share the GPU, and the event passes at the end of the wait. */
static sl_status drop_anchor(sl_cuda *cuda, sl_error *err)
{
    if (!cuda->anchor)
        SL_CUDA(cudaEventCreate(&cuda->anchor));
    double quickest = INFINITY;
    for (int try = 0;; try++) {
        const double before = sl_now();
        SL_CUDA(cudaEventRecord(cuda->anchor, cuda->own_stream));
        SL_CUDA(cudaEventSynchronize(cuda->anchor));
        const double took = sl_now() - before;
        cuda->anchor_seconds = before + took - fmin(took / 2, NOTICE_SECONDS);
        if (try == 16 || (try >= 4 && took <= 1.1 * quickest))
            return SL_OK;
        quickest = fmin(quickest, took);
    }
}

static sl_status cuda_event_create(sl_backend *b, sl_event_kind kind, sl_event **event,
                                   sl_error *err)
{
    sl_cuda *cuda = (sl_cuda *)b;
    if (kind != SL_EVENT_PLAIN && !cuda->anchor)
        SL_TRY(drop_anchor(cuda, err));
    cudaEvent_t made;
    SL_CUDA(cudaEventCreateWithFlags(&made, kind == SL_EVENT_PLAIN ? cudaEventDisableTiming : 0));
    *event = (sl_event *)made;
    return SL_OK;
}

static void cuda_event_destroy(sl_backend *b, sl_event *event)
{
    (void)b;
    cudaEventDestroy((cudaEvent_t)event);
}

static sl_status cuda_event_time(sl_backend *b, sl_event *event, double *seconds, sl_error *err)
{
    sl_cuda *cuda = (sl_cuda *)b;
    float ms;
    SL_CUDA(cudaEventElapsedTime(&ms, cuda->anchor, (cudaEvent_t)event));
    *seconds = cuda->anchor_seconds + 1e-3 * ms;
    return 1e-3 * ms > ANCHOR_SECONDS ? drop_anchor(cuda, err) : SL_OK;
}

static sl_status cuda_launch(sl_backend *b, sl_stream *stream, const sl_task *task, sl_error *err)
{
    sl_work work = task->work;
    work.stream = stream;
    work.limits = &((sl_cuda *)b)->limits;
    nvtxRangePushA(work.node->name); /* for Nsight; it does nothing without a profiler */
    const sl_status status = task->op->cuda(&work, err);
    nvtxRangePop();
    return status;
}

/* Within a capture an event is external, or it could not reach another graph. */
static sl_status cuda_record(sl_backend *b, sl_stream *stream, sl_event *event, sl_error *err)
{
    const unsigned flags = ((sl_cuda *)b)->capture ? cudaEventRecordExternal : 0;
    SL_CUDA(cudaEventRecordWithFlags((cudaEvent_t)event, native(stream), flags));
    return SL_OK;
}

static sl_status cuda_wait(sl_backend *b, sl_stream *stream, sl_event *event, sl_error *err)
{
    const unsigned flags = ((sl_cuda *)b)->capture ? cudaEventWaitExternal : 0;
    SL_CUDA(cudaStreamWaitEvent(native(stream), (cudaEvent_t)event, flags));
    return SL_OK;
}

static sl_status cuda_query(sl_backend *b, sl_event *event, bool *done, sl_error *err)
{
    (void)b;
    const cudaError_t code = cudaEventQuery((cudaEvent_t)event);
    *done = code == cudaSuccess;
    if (*done || code == cudaErrorNotReady)
        return SL_OK;
    return sl_fail(err, NULL, "the GPU failed: %s", cudaGetErrorString(code));
}

static void cuda_idle(sl_backend *b, double idle_seconds, bool device_busy)
{
    if (!device_busy)
        sl_real_sleep(b);
    else if (idle_seconds > SPIN_SECONDS)
        sl_bell_wait(&b->bell, fmin(NAP_SHARE * idle_seconds, LONGEST_NAP_SECONDS));
}

static const sl_backend_calls cuda_calls = {
    .enter = cuda_enter,
    .finish = cuda_finish,
    .close = cuda_close,
    .allocate = cuda_allocate,
    .release = cuda_release,
    .fill = cuda_fill,
    .copy_now = cuda_copy_now,
    .stream_create = cuda_stream_create,
    .stream_destroy = cuda_stream_destroy,
    .event_create = cuda_event_create,
    .event_destroy = cuda_event_destroy,
    .copy = cuda_copy,
    .launch = cuda_launch,
    .record = cuda_record,
    .wait = cuda_wait,
    .query = cuda_query,
    .event_time = cuda_event_time,
    .capture_begin = sl_cuda_capture_begin,
    .capture_step = sl_cuda_capture_step,
    .capture_end = sl_cuda_capture_end,
    .replay = sl_cuda_replay,
    .recording_destroy = sl_cuda_recording_destroy,
    .now = sl_real_now,
    .submit = sl_real_submit,
    .idle = cuda_idle,
    .survey = sl_green_survey,
    .confine = sl_green_confine,
};

int sl_gpu_count(sl_error *why)
{
    int count = 0, driver = 0;
    const cudaError_t code = cudaGetDeviceCount(&count);
    if (code == cudaSuccess && count > 0)
        return count;
    cudaDriverGetVersion(&driver);
    sl_fail(why, NULL, "%s", driver ? cudaGetErrorString(code) : "no NVIDIA driver is installed");
    return 0;
}

sl_status sl_gpu_describe(int index, sl_gpu_facts *facts, sl_error *err)
{
    struct cudaDeviceProp p;
    SL_CUDA(cudaGetDeviceProperties(&p, index));
    *facts = (sl_gpu_facts){
        .major = p.major,
        .minor = p.minor,
        .memory_bytes = p.totalGlobalMem,
        .copy_engines = p.asyncEngineCount,
        .l2_bytes = (size_t)p.l2CacheSize,
        .limits = {p.multiProcessorCount, p.maxThreadsPerMultiProcessor, p.sharedMemPerBlockOptin,
                   p.sharedMemPerMultiprocessor, p.maxThreadsPerBlock, p.maxBlocksPerMultiProcessor,
                   p.regsPerMultiprocessor},
    };
    snprintf(facts->name, sizeof facts->name, "%s", p.name);
    return SL_OK;
}

sl_status sl_cuda_open(int index, sl_backend **backend, sl_error *err)
{
    sl_gpu_facts facts;
    SL_TRY(sl_gpu_describe(index, &facts, err));
    if (10 * facts.major + facts.minor < 75)
        return sl_fail(err, NULL, "%s is sm_%d%d, and sm_75 is the oldest supported", facts.name,
                       facts.major, facts.minor);
    sl_cuda *cuda = sl_backend_allocate(sizeof *cuda, &cuda_calls);
    if (!cuda)
        return sl_out_of_memory(err);
    sl_backend *b = *backend = &cuda->backend;
    cuda->index = index;
    cuda->limits = facts.limits;
    snprintf(b->name, sizeof b->name, "cuda:%d", index);
    snprintf(b->description, sizeof b->description, "%s", facts.name);

    size_t free_bytes, total_bytes;
    SL_CUDA(cudaSetDevice(index));
    SL_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    SL_CUDA(cudaStreamCreateWithFlags(&cuda->own_stream, cudaStreamNonBlocking));
    b->target =
        (sl_target){.has_own_memory = true, .is_gpu = true, .memory_bytes = free_bytes / 10 * 9};
    return SL_OK;
}

#else

int sl_gpu_count(sl_error *why)
{
    sl_fail(why, NULL, "this program was built without CUDA");
    return 0;
}

sl_status sl_gpu_describe(int index, sl_gpu_facts *facts, sl_error *err)
{
    (void)index, (void)facts;
    sl_gpu_count(err);
    return err->status;
}

sl_status sl_cuda_open(int index, sl_backend **backend, sl_error *err)
{
    (void)backend;
    return sl_gpu_describe(index, NULL, err);
}

#endif
