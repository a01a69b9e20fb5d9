/* What the files of the `cuda` backend share. */
#ifndef SL_BACKEND_CUDA_H
#define SL_BACKEND_CUDA_H

#include "backend/kinds.h"

#include <cuda_runtime_api.h>

#define SL_CUDA(call) SL_TRY(sl_cuda_check(call, #call, err))

static inline sl_status sl_cuda_check(cudaError_t code, const char *call, sl_error *err)
{
    if (code == cudaSuccess)
        return SL_OK;
    sl_fail(err, NULL, "CUDA: %s, in %s", cudaGetErrorString(code), call);
    return SL_FAILED;
}

typedef struct {
    sl_backend backend;
    int index;
    sl_limits limits;
    cudaStream_t own_stream; /* for set-up and the anchor; stream 0 is never used */
    cudaEvent_t anchor;      /* recorded at `anchor_seconds` on the host's clock */
    double anchor_seconds;
    struct sl_capture *capture; /* under way, on the scheduler thread */
    struct sl_green *green;     /* if it has only some of the multiprocessors */
    cudaStream_t *streams;      /* all that `stream_create` made, and that are still there */
    int stream_count;
} sl_cuda;

sl_status sl_green_survey(sl_backend *b, sl_partition *partition, sl_error *err);
sl_status sl_green_confine(sl_backend *b, int first, int end, sl_error *err);
sl_status sl_green_stream_create(sl_cuda *cuda, int priority, cudaStream_t *stream, sl_error *err);
void sl_green_destroy(sl_cuda *cuda);

sl_status sl_cuda_capture_begin(sl_backend *b, sl_stream *stream, int steps, sl_error *err);
sl_status sl_cuda_capture_step(sl_backend *b, sl_stream *stream, const int *after, int count,
                               sl_error *err);
sl_status sl_cuda_capture_end(sl_backend *b, sl_stream *stream, sl_recording **recording,
                              sl_error *err);
sl_status sl_cuda_replay(sl_backend *b, sl_stream *stream, sl_recording *recording, sl_error *err);
void sl_cuda_recording_destroy(sl_backend *b, sl_recording *recording);

/* A graph of one node, which repeats `body` until a kernel in it sets `condition` to 0. */
typedef struct {
    cudaGraph_t graph, body;
    cudaGraphConditionalHandle condition;
} sl_cuda_while;

/* Destroy it after a failure too. */
sl_status sl_cuda_while_create(sl_cuda_while *loop, sl_error *err);
void sl_cuda_while_destroy(sl_cuda_while *loop);

#endif
