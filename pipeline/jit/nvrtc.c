/* Compiles for a GPU. It makes machine code, since a driver refuses PTX from a newer toolkit. */
#include "jit/code.h"

#if SL_HAVE_CUDA

#include "slipstream/library.h"

#include <cuda.h>
#include <nvrtc.h>
#include <stdlib.h>

#if CUDA_VERSION >= 13000
#define SONAME "libnvrtc.so.13"
#else
#define SONAME "libnvrtc.so.12"
#endif

#define EACH_FUNCTION(X)                                                                           \
    X(nvrtcCreateProgram)                                                                          \
    X(nvrtcDestroyProgram)                                                                         \
    X(nvrtcCompileProgram)                                                                         \
    X(nvrtcGetProgramLogSize)                                                                      \
    X(nvrtcGetProgramLog)                                                                          \
    X(nvrtcGetCUBINSize)                                                                           \
    X(nvrtcGetCUBIN)                                                                               \
    X(nvrtcGetErrorString)

static struct {
    EACH_FUNCTION(SL_FUNCTION_POINTER)
} calls;

#define ROW(name) SL_FUNCTION_ROW(calls, name)
static sl_library library = {.soname = SONAME,
                             .functions = (const sl_library_function[]){EACH_FUNCTION(ROW){0}}};

/* A user's text may include these. They are empty, as the prelude has their names. */
static const char *const header_names[] = {"float.h",  "limits.h", "math.h",   "stdbool.h",
                                           "stddef.h", "stdint.h", "stdlib.h", "string.h"};
enum { HEADER_COUNT = sizeof header_names / sizeof *header_names };
static const char *const header_texts[HEADER_COUNT] = {"", "", "", "", "", "", "", ""};

static sl_status explain(const sl_code *code, nvrtcProgram program, nvrtcResult result,
                         sl_error *err)
{
    size_t bytes = 0;
    calls.nvrtcGetProgramLogSize(program, &bytes);
    char *log = calloc(bytes + 1, 1);
    if (!log)
        return sl_out_of_memory(err);
    calls.nvrtcGetProgramLog(program, log);
    const sl_status status =
        result == NVRTC_ERROR_COMPILATION
            ? sl_code_blame(code, log, err)
            : sl_fail(err, code->node, "%s: %.300s", calls.nvrtcGetErrorString(result), log);
    free(log);
    return status;
}

static sl_status build(const sl_code *code, nvrtcProgram program, int architecture, sl_blob *binary,
                       sl_error *err)
{
    char target[32];
    snprintf(target, sizeof target, "-arch=sm_%d", architecture);
    const char *const options[] = {target, "-std=c++17", "-default-device", "--fmad=false", "-w"};
    nvrtcResult result =
        calls.nvrtcCompileProgram(program, sizeof options / sizeof *options, options);
    if (result == NVRTC_SUCCESS)
        result = calls.nvrtcGetCUBINSize(program, &binary->bytes);
    if (result == NVRTC_SUCCESS && !(binary->data = malloc(binary->bytes)))
        return sl_out_of_memory(err);
    if (result == NVRTC_SUCCESS)
        result = calls.nvrtcGetCUBIN(program, binary->data);
    return result == NVRTC_SUCCESS ? SL_OK : explain(code, program, result, err);
}

sl_status sl_nvrtc_compile(const sl_code *code, int architecture, sl_blob *binary, sl_error *err)
{
    const char *missing = sl_library_open(&library);
    if (missing)
        return sl_fail(err, code->node,
                       "needs NVRTC on the GPU (%s); install the CUDA toolkit's " SONAME
                       ", or set on = cpu",
                       missing);
    nvrtcProgram program;
    if (calls.nvrtcCreateProgram(&program, code->text, "code.cu", HEADER_COUNT, header_texts,
                                 header_names) != NVRTC_SUCCESS)
        return sl_out_of_memory(err);
    const sl_status status = build(code, program, architecture, binary, err);
    calls.nvrtcDestroyProgram(&program);
    return status;
}

#else

sl_status sl_nvrtc_compile(const sl_code *code, int architecture, sl_blob *binary, sl_error *err)
{
    (void)architecture, (void)binary;
    return sl_fail(err, code->node, "this program was built without CUDA");
}

#endif
