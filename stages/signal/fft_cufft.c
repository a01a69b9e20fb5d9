/* cuFFT is opened on first use, so that the program starts on a machine that lacks it. */
#include "signal/fft_plan.h"

#if SL_HAVE_CUDA

#include "slipstream/library.h"

#include <assert.h>
#include <cufft.h>
#include <inttypes.h>
#include <stdlib.h>

#define EACH_FUNCTION(X)                                                                           \
    X(cufftCreate)                                                                                 \
    X(cufftDestroy)                                                                                \
    X(cufftSetAutoAllocation)                                                                      \
    X(cufftMakePlanMany64)                                                                         \
    X(cufftSetWorkArea)                                                                            \
    X(cufftSetStream)                                                                              \
    X(cufftExecC2C)                                                                                \
    X(cufftExecR2C)                                                                                \
    X(cufftExecC2R)

static struct {
    EACH_FUNCTION(SL_FUNCTION_POINTER)
} calls;

#define ROW(name) SL_FUNCTION_ROW(calls, name)
static sl_library cufft = {.soname = "libcufft.so." SL_TEXT_OF(CUFFT_VER_MAJOR),
                           .functions = (const sl_library_function[]){EACH_FUNCTION(ROW){0}}};

typedef struct {
    sl_fft_plan plan;
    cufftHandle cufft;
} device_plan;

static sl_status failed(cufftResult code, const sl_node *node, sl_fft_problem problem,
                        sl_error *err)
{
    const char *cause = code == CUFFT_ALLOC_FAILED   ? "the GPU is out of memory; lower 'memory'"
                        : code == CUFFT_INVALID_SIZE ? "it does not take this size; lower 'batch'"
                        : code == CUFFT_EXEC_FAILED  ? "the launch failed"
                                                     : "see cufftResult in cufft.h";
    return sl_fail(err, node, "cuFFT error %d on %" PRId64 " transforms of %" PRId64 " points: %s",
                   (int)code, problem.rows, problem.length, cause);
}

static bool has_only_small_factors(int64_t n)
{
    for (int factor = 2; factor <= 7; factor++) {
        while (n % factor == 0)
            n /= factor;
    }
    return n == 1;
}

/*
 * cuFFT's manual puts the work area between one and eight complex copies of the data. The most is
 * for Bluestein's algorithm, which pads each row up to fourfold and has tables of that length too.
 */
static size_t device_work_bytes(sl_fft_problem problem)
{
    const int64_t n = problem.length;
    if (problem.height > 1) { /* either axis may be padded, and the data is also transposed */
        const size_t copies = has_only_small_factors(n * problem.height) ? 3 : 10;
        const size_t points = sl_size_multiply((size_t)problem.rows, (size_t)n + 2);
        const size_t tables = 2 * (size_t)(n + problem.height) + 1024;
        return sl_size_multiply(sl_size_add(points, tables), copies * sizeof(sl_cf32));
    }
    const bool fits_a_block = n <= 4096 && (n & (n - 1)) == 0;
    const size_t copies = fits_a_block ? 1 : has_only_small_factors(n) ? 3 : 9;
    const size_t rows = sl_size_add((size_t)problem.rows, 2);
    return sl_size_add(sl_size_multiply(rows, copies * (size_t)n * sizeof(sl_cf32)), 64 << 10);
}

static cufftResult execute(const device_plan *p, void *in, void *out)
{
    switch (p->plan.problem.kind) {
    case SL_FFT_FORWARD:
        return calls.cufftExecC2C(p->cufft, in, out, CUFFT_FORWARD);
    case SL_FFT_INVERSE:
        return calls.cufftExecC2C(p->cufft, in, out, CUFFT_INVERSE);
    case SL_FFT_REAL_FORWARD:
        return calls.cufftExecR2C(p->cufft, in, out);
    default:
        return calls.cufftExecC2R(p->cufft, in, out);
    }
}

static sl_status device_run(const sl_fft_plan *plan, const sl_work *work, void *in, void *out,
                            int64_t rows, sl_error *err)
{
    assert(rows == plan->problem.rows);
    const device_plan *p = (const device_plan *)plan;
    cufftResult code = calls.cufftSetStream(p->cufft, work->stream);
    if (code == CUFFT_SUCCESS)
        code = execute(p, in, out);
    return code == CUFFT_SUCCESS ? SL_OK : failed(code, work->node, plan->problem, err);
}

static void device_destroy(sl_fft_plan *plan)
{
    calls.cufftDestroy(((device_plan *)plan)->cufft);
    free(plan);
}

static sl_status make_plan(const sl_node *node, const device_plan *p, void *work_area,
                           sl_error *err)
{
    const sl_fft_problem problem = p->plan.problem;
    const cufftType type = problem.kind == SL_FFT_REAL_FORWARD   ? CUFFT_R2C
                           : problem.kind == SL_FFT_REAL_INVERSE ? CUFFT_C2R
                                                                 : CUFFT_C2C;
    long long sizes[] = {problem.height, problem.length};
    const int rank = problem.height > 1 ? 2 : 1;
    size_t needed = 0;
    cufftResult code = calls.cufftSetAutoAllocation(p->cufft, 0);
    if (code == CUFFT_SUCCESS)
        code = calls.cufftMakePlanMany64(p->cufft, rank, sizes + 2 - rank, NULL, 1, 0, NULL, 1, 0,
                                         type, problem.rows / sl_max(problem.height, 1), &needed);
    if (code == CUFFT_SUCCESS && needed > device_work_bytes(problem))
        return sl_fail(err, node,
                       "cuFFT wants %zu bytes of work area for %" PRId64 " transforms of %" PRId64
                       " points, and %zu were planned; use another size, or on = cpu",
                       needed, problem.rows, problem.length, device_work_bytes(problem));
    if (code == CUFFT_SUCCESS)
        code = calls.cufftSetWorkArea(p->cufft, work_area);
    return code == CUFFT_SUCCESS ? SL_OK : failed(code, node, problem, err);
}

static sl_status device_create(const sl_node *node, sl_fft_problem problem, void *work_area,
                               sl_fft_plan **plan, sl_error *err)
{
    const char *missing = sl_library_open(&cufft);
    if (missing)
        return sl_fail(err, node,
                       "cannot load cuFFT (%s); install it and put its folder in LD_LIBRARY_PATH, "
                       "or use on = cpu",
                       missing);

    device_plan *p = malloc(sizeof *p);
    if (!p)
        return sl_fail(err, node, "no memory for an FFT plan");
    p->plan = (sl_fft_plan){problem, device_run, device_destroy};
    const cufftResult code = calls.cufftCreate(&p->cufft);
    if (code != CUFFT_SUCCESS) {
        free(p);
        return failed(code, node, problem, err);
    }
    if (make_plan(node, p, work_area, err) != SL_OK) {
        device_destroy(&p->plan);
        return err->status;
    }
    *plan = &p->plan;
    return SL_OK;
}

const sl_fft_library sl_cufft = {.work_bytes = device_work_bytes, .create = device_create};

#endif
