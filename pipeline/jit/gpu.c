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
    X(cuLaunchKernel)                                                                              \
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

sl_status sl_kernel_launch(const sl_kernel *kernel, const sl_work *work, int64_t blocks,
                           const void *const *arguments, sl_error *err)
{
    if (blocks <= 0)
        return SL_OK;
    const sl_launch_wish wish = {blocks, kernel->threads, kernel->shared_bytes,
                                 .block_a_tile = true};
    sl_launch_shape shape;
    SL_TRY(sl_launch_settle(work, &kernel->needs, &wish, &shape, err));
    return check(calls.cuLaunchKernel(kernel->function, (unsigned)shape.blocks, 1, 1,
                                      (unsigned)shape.threads, 1, 1, (unsigned)kernel->shared_bytes,
                                      work->stream, (void **)arguments, NULL),
                 work->node, err);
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

#endif
