/* Code for the GPU: loads and launches it through the driver, in the runtime's own context. */
#include "jit/code.h"

#if SL_HAVE_CUDA

#include "slipstream/library.h"

#include <cuda.h>

#define EACH_FUNCTION(X)                                                                           \
    X(cuCtxGetDevice)                                                                              \
    X(cuDeviceGetAttribute)                                                                        \
    X(cuModuleLoadData)                                                                            \
    X(cuModuleUnload)                                                                              \
    X(cuModuleGetFunction)                                                                         \
    X(cuFuncGetAttribute)                                                                          \
    X(cuFuncSetAttribute)                                                                          \
    X(cuStreamIsCapturing)                                                                         \
    X(cuStreamGetPriority)                                                                         \
    X(cuLaunchKernelEx)                                                                            \
    X(cuGetErrorString)

static struct {
    EACH_FUNCTION(SL_FUNCTION_POINTER)
} calls;

#define ROW(name) SL_FUNCTION_ROW(calls, name)
static sl_library driver = {.soname = "libcuda.so.1",
                            .functions = (const sl_library_function[]){EACH_FUNCTION(ROW){0}}};

static sl_status check(CUresult result, const sl_node *node, sl_error *err)
{
    if (result == CUDA_SUCCESS)
        return SL_OK;
    const char *text = NULL;
    calls.cuGetErrorString(result, &text);
    sl_fail(err, node, "CUDA: %s", text ? text : "unknown error");
    return SL_FAILED;
}

static sl_status find_architecture(int *architecture, sl_error *err)
{
    const char *missing = sl_library_open(&driver);
    if (missing)
        return sl_fail(err, NULL, "cannot use the NVIDIA driver: %s", missing);
    CUdevice device;
    int major, minor;
    SL_TRY(check(calls.cuCtxGetDevice(&device), NULL, err));
    SL_TRY(check(
        calls.cuDeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device),
        NULL, err));
    SL_TRY(check(
        calls.cuDeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device),
        NULL, err));
    *architecture = 10 * major + minor;
    return SL_OK;
}

/* The toolkit's version stands for NVRTC's, so that a warm cache never has to load that. */
static sl_status describe(sl_description *target, sl_error *err)
{
    int architecture = 0;
    SL_TRY(find_architecture(&architecture, err));
    snprintf(target->text, sizeof target->text, "sm_%d, CUDA %d", architecture, CUDA_VERSION);
    return SL_OK;
}

static sl_status compile(const sl_code *code, sl_blob *binary, sl_error *err)
{
    int architecture = 0;
    SL_TRY(find_architecture(&architecture, err));
    return sl_nvrtc_compile(code, architecture, binary, err);
}

static sl_status load(sl_code *code, const sl_blob *binary, sl_error *err)
{
    CUmodule module;
    SL_TRY(check(calls.cuModuleLoadData(&module, binary->data), code->node, err));
    code->module = module;
    return SL_OK;
}

static void unload(sl_code *code)
{
    calls.cuModuleUnload(code->module);
}

const sl_compiler sl_gpu_compiler = {describe, compile, load, unload};

static sl_status find_needs(CUfunction function, sl_kernel_needs *needs, const sl_node *node,
                            sl_error *err)
{
    static const CUfunction_attribute asked[] = {CU_FUNC_ATTRIBUTE_NUM_REGS,
                                                 CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES,
                                                 CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK};
    int answers[sizeof asked / sizeof *asked];
    for (size_t a = 0; a < sizeof asked / sizeof *asked; a++)
        SL_TRY(check(calls.cuFuncGetAttribute(&answers[a], asked[a], function), node, err));
    *needs = (sl_kernel_needs){answers[0], (size_t)answers[1], answers[2]};
    return SL_OK;
}

sl_status sl_code_find_kernel(const sl_code *code, sl_kernel *kernel, sl_error *err)
{
    CUfunction function;
    SL_TRY(
        check(calls.cuModuleGetFunction(&function, code->module, kernel->name), code->node, err));
    kernel->function = function;
    if (calls.cuFuncSetAttribute(function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                 (int)kernel->shared_bytes) != CUDA_SUCCESS)
        return sl_fail(err, code->node, "needs more shared memory than this GPU has");
    return find_needs(function, &kernel->needs, code->node, err);
}

static sl_status launch(const sl_kernel *kernel, const sl_work *work, int64_t blocks,
                        const void *const *arguments, CUlaunchAttribute *attribute, sl_error *err)
{
    if (blocks <= 0)
        return SL_OK;
    const sl_launch_wish wish = {blocks, kernel->threads, kernel->shared_bytes,
                                 .block_a_tile = true};
    sl_launch_shape shape;
    SL_TRY(sl_launch_settle(work, &kernel->needs, &wish, &shape, err));
    CUlaunchConfig config = {.gridDimX = (unsigned)shape.blocks,
                             .blockDimX = (unsigned)shape.threads,
                             .sharedMemBytes = (unsigned)kernel->shared_bytes,
                             .hStream = work->stream,
                             .attrs = attribute,
                             .numAttrs = attribute != NULL};
    config.gridDimY = config.gridDimZ = config.blockDimY = config.blockDimZ = 1;
    return check(calls.cuLaunchKernelEx(&config, kernel->function, (void **)arguments, NULL),
                 work->node, err);
}

sl_status sl_kernel_launch(const sl_kernel *kernel, const sl_work *work, int64_t blocks,
                           const void *const *arguments, sl_error *err)
{
    return launch(kernel, work, blocks, arguments, NULL, err);
}

/* One step above its stream, which stays below a config of the next `priority`. CUDA clamps that to
 * its range. The kernels of a recording all take the priority of the stream that replays it. */
sl_status sl_kernel_launch_ahead(const sl_kernel *kernel, const sl_work *work, int64_t blocks,
                                 const void *const *arguments, sl_error *err)
{
    CUstreamCaptureStatus capture;
    SL_TRY(check(calls.cuStreamIsCapturing(work->stream, &capture), work->node, err));
    if (capture != CU_STREAM_CAPTURE_STATUS_NONE)
        return launch(kernel, work, blocks, arguments, NULL, err);
    CUlaunchAttribute ahead = {.id = CU_LAUNCH_ATTRIBUTE_PRIORITY};
    SL_TRY(check(calls.cuStreamGetPriority(work->stream, &ahead.value.priority), work->node, err));
    ahead.value.priority--;
    return launch(kernel, work, blocks, arguments, &ahead, err);
}

#else

static sl_status describe(sl_description *target, sl_error *err)
{
    (void)target;
    return sl_fail(err, NULL, "this program was built without CUDA");
}

const sl_compiler sl_gpu_compiler = {.describe = describe};

sl_status sl_code_find_kernel(const sl_code *code, sl_kernel *kernel, sl_error *err)
{
    (void)code, (void)kernel;
    return describe(NULL, err);
}

sl_status sl_kernel_launch(const sl_kernel *kernel, const sl_work *work, int64_t blocks,
                           const void *const *arguments, sl_error *err)
{
    (void)kernel, (void)work, (void)blocks, (void)arguments;
    return describe(NULL, err);
}

sl_status sl_kernel_launch_ahead(const sl_kernel *kernel, const sl_work *work, int64_t blocks,
                                 const void *const *arguments, sl_error *err)
{
    return sl_kernel_launch(kernel, work, blocks, arguments, err);
}

#endif
