/*
 * CUDA graphs, by stream capture. One stream is enough for parallel branches: before each step
 * the capture is pointed at the last nodes of the steps that it follows.
 */
#include "backend/kinds.h"

#if SL_HAVE_CUDA

#include "backend/cuda.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    cudaGraphNode_t *nodes;
    size_t count;
} node_set;

struct sl_capture {
    int opened;
    node_set tails[]; /* of each step that is closed */
};

/* CUDA 13 added an argument for edge data to three of the calls below. */
#if CUDART_VERSION >= 13000
#define NO_EDGE_DATA NULL,
#else
#define NO_EDGE_DATA
#endif

static sl_status add_nodes(node_set *set, const cudaGraphNode_t *nodes, size_t count, sl_error *err)
{
    cudaGraphNode_t *grown =
        reallocarray(set->nodes, set->count + count + 1, sizeof(cudaGraphNode_t));
    if (!grown)
        return sl_out_of_memory(err);
    set->nodes = grown;
    for (size_t n = 0; n < count; n++) {
        size_t at = 0;
        while (at < set->count && grown[at] != nodes[n])
            at++;
        if (at == set->count)
            grown[set->count++] = nodes[n];
    }
    return SL_OK;
}

static sl_status close_step(struct sl_capture *capture, cudaStream_t stream, sl_error *err)
{
    enum cudaStreamCaptureStatus status;
    const cudaGraphNode_t *nodes;
    size_t count;
    SL_CUDA(cudaStreamGetCaptureInfo(stream, &status, NULL, NULL, &nodes, NO_EDGE_DATA & count));
    return add_nodes(&capture->tails[capture->opened - 1], nodes, count, err);
}

static sl_status follow(cudaStream_t stream, const node_set *set, sl_error *err)
{
    SL_CUDA(cudaStreamUpdateCaptureDependencies(stream, set->nodes, NO_EDGE_DATA set->count,
                                                cudaStreamSetCaptureDependencies));
    return SL_OK;
}

sl_status sl_cuda_capture_begin(sl_backend *b, sl_stream *stream, int steps, sl_error *err)
{
    struct sl_capture *capture = calloc(1, sizeof *capture + (size_t)steps * sizeof(node_set));
    if (!capture)
        return sl_out_of_memory(err);
    const sl_status status = sl_cuda_check(
        cudaStreamBeginCapture((cudaStream_t)stream, cudaStreamCaptureModeThreadLocal),
        "cudaStreamBeginCapture", err);
    if (status == SL_OK)
        ((sl_cuda *)b)->capture = capture;
    else
        free(capture);
    return status;
}

sl_status sl_cuda_capture_step(sl_backend *b, sl_stream *stream, const int *after, int count,
                               sl_error *err)
{
    struct sl_capture *capture = ((sl_cuda *)b)->capture;
    if (capture->opened == 0) {
        capture->opened = 1;
        return SL_OK;
    }
    sl_status status = close_step(capture, (cudaStream_t)stream, err);
    capture->opened++;
    node_set before = {0};
    for (int a = 0; a < count && status == SL_OK; a++) {
        const node_set *tails = &capture->tails[after[a]];
        status = add_nodes(&before, tails->nodes, tails->count, err);
    }
    if (status == SL_OK)
        status = follow((cudaStream_t)stream, &before, err);
    free(before.nodes);
    return status;
}

sl_status sl_cuda_capture_end(sl_backend *b, sl_stream *stream, sl_recording **recording,
                              sl_error *err)
{
    sl_cuda *cuda = (sl_cuda *)b;
    for (int s = 0; s < cuda->capture->opened; s++)
        free(cuda->capture->tails[s].nodes);
    free(cuda->capture);
    cuda->capture = NULL;

    cudaGraph_t graph;
    cudaGraphExec_t executable = NULL;
    SL_CUDA(cudaStreamEndCapture((cudaStream_t)stream, &graph));
    const cudaError_t code = cudaGraphInstantiate(&executable, graph, 0);
    cudaGraphDestroy(graph);
    *recording = (sl_recording *)executable;
    return sl_cuda_check(code, "cudaGraphInstantiate", err);
}

sl_status sl_cuda_replay(sl_backend *b, sl_stream *stream, sl_recording *recording, sl_error *err)
{
    (void)b;
    SL_CUDA(cudaGraphLaunch((cudaGraphExec_t)recording, (cudaStream_t)stream));
    return SL_OK;
}

void sl_cuda_recording_destroy(sl_backend *b, sl_recording *recording)
{
    (void)b;
    cudaGraphExecDestroy((cudaGraphExec_t)recording);
}

sl_status sl_cuda_while_create(sl_cuda_while *loop, sl_error *err)
{
    *loop = (sl_cuda_while){0};
    SL_CUDA(cudaGraphCreate(&loop->graph, 0));
    SL_CUDA(cudaGraphConditionalHandleCreate(&loop->condition, loop->graph, 1,
                                             cudaGraphCondAssignDefault));
    struct cudaGraphNodeParams params;
    memset(&params, 0, sizeof params); /* all of its union must be zero */
    params.type = cudaGraphNodeTypeConditional;
    params.conditional.handle = loop->condition;
    params.conditional.type = cudaGraphCondTypeWhile;
    params.conditional.size = 1;
    cudaGraphNode_t node;
    SL_CUDA(cudaGraphAddNode(&node, loop->graph, NULL, NO_EDGE_DATA 0, &params));
    loop->body = params.conditional.phGraph_out[0];
    return SL_OK;
}

void sl_cuda_while_destroy(sl_cuda_while *loop)
{
    if (loop->graph)
        cudaGraphDestroy(loop->graph);
}

#endif
