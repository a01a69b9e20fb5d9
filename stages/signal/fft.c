#include "signal/fft.h"

#include "core/needs.h"
#include "core/room.h"
#include "core/spectrum.h"
#include "signal/fft_core.jit.h"
#include "signal/fft_plan.h"
#include "slipstream/fusion.h"

typedef struct {
    int64_t axes;
    bool inverse, shift;

    /* Settled by `shape`. */
    sl_fft_kind kind;
    int64_t length, rows_per_frame;
    fft_copy before; /* how the input becomes what the transform takes; no arrays or rows yet */
    fft_copy after;  /* likewise, how its result is shifted */
    bool shifts_output;
} fft_options;

static const sl_option fft_option_table[] = {
    {.name = "axes",
     .type = SL_OPTION_INTEGER,
     .offset = offsetof(fft_options, axes),
     .preset = "1",
     .least = 1,
     .most = 2,
     .help = "how many of the last axes to transform"},
    {.name = "inverse",
     .type = SL_OPTION_SWITCH,
     .offset = offsetof(fft_options, inverse),
     .preset = "no",
     .help = "transform back, dividing by the length; the result is real only downstream of a real "
             "transform"},
    {.name = "shift",
     .type = SL_OPTION_SWITCH,
     .offset = offsetof(fft_options, shift),
     .preset = "no",
     .help =
         "put the zero frequency in the middle, but for the last axis of real input. An inverse "
         "undoes a shift made upstream by itself, unless bins with no rate were cropped or resized "
         "since; on an inverse, this says that its input is shifted"},
    {0},
};

static void shape_forward(fft_options *o, const sl_edge *in, sl_edge *out)
{
    const int last = in->shape.rank - 1;
    const bool real = in->type != SL_CF32;
    o->kind = real ? SL_FFT_REAL_FORWARD : SL_FFT_FORWARD;
    o->length = in->shape.size[last];
    o->before.to = real ? SL_F32 : SL_CF32;
    o->before.scale = 1;

    out->type = SL_CF32;
    out->shape.size[last] = real ? o->length / 2 + 1 : o->length;
    out->axis[last] = SL_AXIS_FREQUENCY;
    if (sl_edge_is_spectrum(in)) /* what `window` left does not describe a second transform */
        out->spectrum.sample_rate = out->spectrum.taper_sum = out->spectrum.taper_square_sum = 0;
    out->spectrum.length = o->length;
    out->spectrum.one_sided = real;
    out->spectrum.shifted = o->shift && !real;
    if (o->axes == 2) {
        out->axis[last - 1] = SL_AXIS_FREQUENCY;
        out->spectrum.shifted_rows = o->shift;
        out->spectrum.taper_sum = out->spectrum.taper_square_sum = 0; /* they scale one axis */
    }

    const int64_t height = o->before.height;
    o->after = (fft_copy){.from = SL_CF32,
                          .to = SL_CF32,
                          .width = out->shape.size[last],
                          .turn = out->spectrum.shifted ? (o->length + 1) / 2 % o->length : 0,
                          .scale = 1,
                          .height = height,
                          .row_turn = o->shift ? (height + 1) / 2 % height : 0};
    o->shifts_output = o->after.turn > 0 || o->after.row_turn > 0;
}

static void shape_inverse(fft_options *o, const sl_edge *in, sl_edge *out)
{
    const int last = in->shape.rank - 1;
    const bool real = sl_edge_is_spectrum(in) && in->spectrum.one_sided;
    const bool shifted = o->shift || (sl_edge_is_spectrum(in) && in->spectrum.shifted);
    o->kind = real ? SL_FFT_REAL_INVERSE : SL_FFT_INVERSE;
    o->length = real ? in->spectrum.length : in->shape.size[last];
    o->before.to = SL_CF32;
    o->before.scale = (float)(1 / (double)(o->length * o->before.height));
    o->before.turn = shifted && !real ? o->length / 2 : 0;
    o->before.real_length = real ? o->length : 0;

    out->type = real ? SL_F32 : SL_CF32;
    out->shape.size[last] = o->length;
    out->axis[last] = SL_AXIS_SAMPLE;
    out->spectrum.length = 0;
    out->spectrum.one_sided = out->spectrum.shifted = false;
    if (o->axes == 2) {
        o->before.row_turn = o->shift || in->spectrum.shifted_rows ? o->before.height / 2 : 0;
        out->axis[last - 1] = SL_AXIS_Y;
        out->axis[last] = SL_AXIS_X;
        out->spectrum.shifted_rows = false;
    }
}

static sl_status fft_shape(sl_node *node, sl_error *err)
{
    fft_options *o = node->options;
    const sl_edge *in = node->in[0];
    if (!sl_fft_library_for(false) && !sl_fft_library_for(true))
        return sl_refuse_without_fftw(node, err);
    if (sl_need_floats(node, err) != SL_OK)
        return err->status;
    if (in->shape.rank == 0)
        return sl_refuse(err, node,
                         "needs frames with an axis, not scalars; put 'window' before it");
    if (in->shape.rank < o->axes)
        return sl_refuse_option(err, node, "axes", "needs frames with two axes, not %s",
                                sl_edge_describe(in).text);
    if (o->axes == 2 && in->axis[in->shape.rank - 1] == SL_AXIS_COLOR)
        return sl_refuse_option(
            err, node, "axes",
            "would transform across the colours of %s; put 'gray' before it, or "
            "'transpose' with order = 2, 0, 1",
            sl_edge_describe(in).text);

    o->before.from = in->type;
    o->before.height = o->axes == 2 ? in->shape.size[in->shape.rank - 2] : 1;
    o->before.width = in->shape.size[in->shape.rank - 1];
    o->rows_per_frame = sl_edge_elements(in) / o->before.width;
    if (o->inverse)
        shape_inverse(o, in, &node->out[0]);
    else
        shape_forward(o, in, &node->out[0]);
    return SL_OK;
}

static bool is_one_point(const fft_options *o)
{
    return o->length == 1 && o->before.height == 1;
}

static bool changes_input(const fft_options *o)
{
    return o->inverse || o->before.from != o->before.to;
}

static sl_fft_problem problem_of(const fft_options *o, int64_t most_steps)
{
    const size_t rows = sl_size_multiply((size_t)sl_max(most_steps, 1), (size_t)o->rows_per_frame);
    return (sl_fft_problem){o->kind, o->length, rows < INT64_MAX ? (int64_t)rows : INT64_MAX,
                            o->before.height};
}

/* Scratch holds a copy of the rows, where one may be needed, and then the library's work area. */
static size_t copy_bytes(const fft_options *o, sl_fft_problem problem, bool on_gpu)
{
    if (!on_gpu && !changes_input(o) && !o->shifts_output)
        return 0;
    const size_t row_bytes = o->shifts_output
                                 ? (size_t)o->after.width * sizeof(sl_cf32)
                                 : (size_t)o->before.width * sl_type_bytes(o->before.to);
    return sl_room_for(problem.rows, row_bytes);
}

static size_t fft_scratch_bytes(const sl_node *node, int64_t most_steps, bool on_gpu)
{
    const fft_options *o = node->options;
    const sl_fft_library *library = sl_fft_library_for(on_gpu);
    if (!library || is_one_point(o))
        return 0;
    const sl_fft_problem problem = problem_of(o, most_steps);
    return sl_size_add(copy_bytes(o, problem, on_gpu), library->work_bytes(problem));
}

static sl_status fft_prepare(const sl_node *node, const sl_setup *setup, void **handle,
                             sl_error *err)
{
    const fft_options *o = node->options;
    const sl_fft_library *library = sl_fft_library_for(setup->on_gpu);
    if (!library)
        return sl_refuse_without_fftw(node, err);
    sl_fft_plan *plan = NULL;
    sl_status status = SL_OK;
    if (!is_one_point(o)) {
        const sl_fft_problem problem = problem_of(o, setup->most_steps);
        void *work_area = (char *)setup->scratch + copy_bytes(o, problem, setup->on_gpu);
        status = library->create(node, problem, work_area, &plan, err);
    }
    *handle = plan;
    return status;
}

static void copy_run(fft_copy copy, int64_t from, int64_t to, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        fft_store(&copy, to + i, fft_load(&copy, from + i));
}

static void copy_cpu(const fft_copy *copy)
{
    const int64_t width = copy->width, turn = copy->turn;
    for (int64_t first = 0; first < copy->rows * width; first += width) {
        copy_run(*copy, first + turn, first, width - turn);
        copy_run(*copy, first, first + width - turn, turn);
        if (copy->to != SL_CF32)
            continue;
        sl_cf32 *row = (sl_cf32 *)copy->out + first;
        if (fft_bin_is_real(copy, 0))
            row[0].im = 0;
        if (fft_bin_is_real(copy, width - 1))
            row[width - 1].im = 0;
    }
}

static void copy_pictures_cpu(fft_copy copy)
{
    for (int64_t row = 0; row < copy.rows; row++) {
        const int64_t y = row % copy.height, first = (row - y) * copy.width;
        for (int64_t x = 0; x < copy.width; x++)
            fft_store(&copy, row * copy.width + x, fft_load_turned(&copy, first, y, x));
    }
}

static sl_status copy_rows(const sl_work *work, bool on_gpu, const fft_copy *copy,
                           int64_t padded_rows, sl_error *err)
{
#if SL_HAVE_CUDA
    if (on_gpu)
        return sl_fft_copy_cuda(work, copy, padded_rows, err);
#endif
    (void)work, (void)on_gpu, (void)padded_rows, (void)err;
    if (copy->height > 1)
        copy_pictures_cpu(*copy);
    else
        copy_cpu(copy);
    return SL_OK;
}

/* Up to three passes, which take turns between `out` and scratch so that the last ends in `out`. */
static sl_status transform(const sl_work *work, bool on_gpu, sl_error *err)
{
    const fft_options *o = work->options;
    const sl_fft_plan *plan = work->handle;
    void *in = work->in[0].data, *out = work->out[0].data;
    fft_copy before = o->before;
    before.in = in;
    before.rows = work->steps * o->rows_per_frame;
    if (is_one_point(o)) { /* one point is its own transform */
        before.out = out;
        before.to = work->node->out[0].type;
        return copy_rows(work, on_gpu, &before, before.rows, err);
    }

    const int64_t rows = on_gpu ? plan->problem.rows : before.rows;
    const bool misaligned = on_gpu && (uintptr_t)in % sizeof(sl_cf32) != 0;
    sl_status status = SL_OK;
    if (changes_input(o) || rows != before.rows || misaligned) {
        in = before.out = o->shifts_output ? out : work->scratch;
        status = copy_rows(work, on_gpu, &before, rows, err);
    }
    if (status == SL_OK)
        status = plan->run(plan, work, in, o->shifts_output ? work->scratch : out, rows, err);
    if (status != SL_OK || !o->shifts_output)
        return status;

    fft_copy shift = o->after;
    shift.in = work->scratch;
    shift.out = out;
    shift.rows = before.rows;
    return copy_rows(work, on_gpu, &shift, shift.rows, err);
}

static void fft_cpu(const sl_work *work)
{
    transform(work, false, NULL);
}

#if SL_HAVE_CUDA
static sl_status fft_cuda(const sl_work *work, sl_error *err)
{
    return transform(work, true, err);
}
#endif

static const char core_text[] = {
#include "signal/fft_core.jit.h.inc"
};

static const char *fft_obstacle(const sl_node *node, const sl_rows *rows)
{
    (void)rows;
    const fft_options *o = node->options;
    if (o->axes == 2)
        return "a transform over two axes does not fuse";
    if (o->kind == SL_FFT_REAL_INVERSE)
        return "an inverse transform to real values does not fuse";
    if (o->length < FFT_CORE_LEAST || o->length > FFT_CORE_MOST || (o->length & (o->length - 1)))
        return "only transforms of a power of two from 64 to 4096 points fuse";
    return NULL;
}

static sl_rows fft_rows(const sl_node *node)
{
    const int points = (int)((const fft_options *)node->options)->length;
    const sl_shape *made = &node->out[0].shape;
    return (sl_rows){made->size[made->rank - 1], points / FFT_CORE_EACH(points),
                     FFT_CORE_SHARED(points) * sizeof(sl_cf32),
                     FFT_CORE_EACH(points) == 32 ? 168 : 128};
}

static void fft_write(const sl_node *node, sl_code *code)
{
    const fft_options *o = node->options;
    sl_code_add(code, "fft_core<%d, %s, /* shifted in */ %d, /* out */ %d>", (int)o->length,
                o->kind == SL_FFT_REAL_FORWARD ? "FFT_CORE_REAL"
                : o->inverse                   ? "FFT_CORE_INVERSE"
                                               : "FFT_CORE_FORWARD",
                o->before.turn != 0, o->shifts_output);
}

static const sl_fusion fft_fusion = {
    SL_FUSE_CORE, fft_obstacle, {core_text}, .write = fft_write, .rows = fft_rows};

const sl_stage sl_stage_fft = {
    .name = "fft",
    .help = "The Fourier transform along the last axis or the last two, of any size. It takes f32, "
            "f64 or cf32, and works in single precision. Real input gives n / 2 + 1 bins of cf32 "
            "on the last axis, and an inverse downstream restores n values of f32. Bins are in "
            "NumPy's order.",
    .equals = "numpy.fft.fft, rfft, ifft or irfft, and fft2 and its kin; numpy.fft.fftshift",
    .example = "[generate]\nto = cf32\nshape = 256\nframes = 100\n\n[fft]\nshift = yes\n\n"
               "[discard]\n",
    .options = fft_option_table,
    .options_bytes = sizeof(fft_options),
    .shape = fft_shape,
    .ops = (const sl_op[]){{.name = "", .cpu = fft_cpu, .cuda = SL_IF_CUDA(fft_cuda)}, {0}},
    .fusion = &fft_fusion,
    .scratch_bytes = fft_scratch_bytes,
    .prepare = fft_prepare,
    .release = sl_fft_plan_release,
};
