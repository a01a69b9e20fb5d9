// A loop that stays on the device: a conditional node around two kernels that do next to nothing.
#include "ceilings.cuh"

static __global__ void touch(int *word)
{
    ++*word;
}

static __global__ void count_down(int *left, cudaGraphConditionalHandle condition)
{
    cudaGraphSetConditional(condition, --*left > 0);
}

double conditional_node_rate()
{
    const int turns = 4096;
    const auto words = device_array<int>(128);
    cudaStream_t stream;
    cudaGraph_t graph, body;
    cudaGraphNode_t node;
    cudaGraphExec_t loop;
    cudaGraphNodeParams params = {};
    params.type = cudaGraphNodeTypeConditional;
    params.conditional.type = cudaGraphCondTypeWhile;
    params.conditional.size = 1;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    check(cudaGraphCreate(&graph, 0));
    check(cudaGraphConditionalHandleCreate(&params.conditional.handle, graph, 1,
                                           cudaGraphCondAssignDefault));
#if CUDART_VERSION >= 13000
    check(cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &params));
#else
    check(cudaGraphAddNode(&node, graph, nullptr, 0, &params));
#endif
    check(cudaStreamBeginCaptureToGraph(stream, params.conditional.phGraph_out[0], nullptr, nullptr,
                                        0, cudaStreamCaptureModeThreadLocal));
    touch<<<1, 32, 0, stream>>>(words.get() + 64);
    count_down<<<1, 1, 0, stream>>>(words.get(), params.conditional.handle);
    check(cudaStreamEndCapture(stream, &body));
    check(cudaGraphInstantiate(&loop, graph));
    return turns / median_seconds(5, [&] {
               check(cudaMemcpyAsync(words.get(), &turns, sizeof turns, cudaMemcpyHostToDevice,
                                     stream));
               check(cudaGraphLaunch(loop, stream));
           });
}
