/* Has the GPU repeat a turn by itself, in a CUDA graph of one conditional node. */
#include "loop/slot.h"

#if SL_HAVE_CUDA

#include "backend/cuda.h"

static sl_status record_turn(const sl_work *work, sl_turn_issuer *issue, const sl_cuda_while *loop,
                             sl_recording **recording, sl_error *err)
{
    SL_CUDA(cudaStreamBeginCaptureToGraph(work->stream, loop->body, NULL, NULL, 0,
                                          cudaStreamCaptureModeThreadLocal));
    const sl_status issued = issue(work, loop->condition, err);
    cudaGraph_t captured;
    cudaGraphExec_t executable = NULL;
    cudaError_t code = cudaStreamEndCapture(work->stream, &captured);
    if (code == cudaSuccess && issued == SL_OK)
        code = cudaGraphInstantiate(&executable, loop->graph, 0);
    if (code != cudaSuccess)
        return sl_fail(err, work->node, "CUDA cannot repeat its body (%s); set 'readback = 8'",
                       cudaGetErrorString(code));
    SL_TRY(issued);
    *recording = (sl_recording *)executable;
    SL_CUDA(cudaGraphUpload(executable, work->stream));
    return SL_OK;
}

sl_status sl_body_record(sl_body *body, const sl_work *work, sl_turn_issuer *issue, sl_error *err)
{
    if (body->recording && body->recorded_steps == work->steps)
        return SL_OK;
    sl_body_forget(body);
    sl_cuda_while loop;
    sl_status status = sl_cuda_while_create(&loop, err);
    if (status == SL_OK)
        status = record_turn(work, issue, &loop, &body->recording, err);
    sl_cuda_while_destroy(&loop);
    body->recorded_steps = work->steps;
    return status;
}

sl_status sl_body_repeat(const sl_body *body, const sl_work *work, sl_error *err)
{
    return sl_cuda_replay(NULL, work->stream, body->recording, err);
}

void sl_body_forget(sl_body *body)
{
    if (body->recording)
        sl_cuda_recording_destroy(NULL, body->recording);
    body->recording = NULL;
}

/* A driver older than the runtime may lack conditional nodes. */
bool sl_gpu_can_repeat(void)
{
    sl_cuda_while loop;
    sl_error err = {0};
    const bool can = sl_cuda_while_create(&loop, &err) == SL_OK;
    sl_cuda_while_destroy(&loop);
    cudaGetLastError(); /* or the next launch would take it for its own */
    return can;
}

#else

void sl_body_forget(sl_body *body)
{
    (void)body;
}

bool sl_gpu_can_repeat(void)
{
    return false;
}

#endif
