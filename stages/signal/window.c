#include "signal/window.h"

#include "core/spectrum.h"
#include "slipstream/fusion.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum { HANN, HAMMING, BLACKMAN, BLACKMAN_HARRIS, RECT };
enum { DETREND_NONE, DETREND_MEAN };

/* Each taper is a sum of cosines of 0, 1, 2 and 3 periods, with these weights. */
static const double cosine_weights[][4] = {
    [HANN] = {0.5, -0.5},
    [HAMMING] = {0.54, -0.46},
    [BLACKMAN] = {0.42, -0.5, 0.08},
    [BLACKMAN_HARRIS] = {0.35875, -0.48829, 0.14128, -0.01168},
    [RECT] = {1},
};

typedef struct {
    int64_t size;
    sl_amount overlap;
    int shape, detrend;
} window_options;

static const sl_option window_option_table[] = {
    {.name = "size",
     .type = SL_OPTION_INTEGER,
     .offset = offsetof(window_options, size),
     .required = true,
     .least = 1,
     .most = 1 << 28,
     .help = "samples in a frame"},
    {.name = "overlap",
     .type = SL_OPTION_AMOUNT,
     .offset = offsetof(window_options, overlap),
     .preset = "0",
     .help = "samples shared with the next frame, or a share of the size (50%, 0.5) rounded down"},
    {.name = "shape",
     .type = SL_OPTION_CHOICE,
     .offset = offsetof(window_options, shape),
     .preset = "hann",
     .words = (const char *const[]){"hann", "hamming", "blackman", "blackmanharris", "rect", NULL},
     .help = "the taper, in its periodic form"},
    {.name = "detrend",
     .type = SL_OPTION_CHOICE,
     .offset = offsetof(window_options, detrend),
     .preset = "none",
     .words = (const char *const[]){"none", "mean", NULL},
     .help = "what to subtract from each channel of a frame before the taper"},
    {0},
};

static double taper_at(int shape, int64_t k, int64_t size)
{
    if (size == 1)
        return 1;
    const double *w = cosine_weights[shape];
    const double c = cos(2 * M_PI * (double)k / (double)size);
    return w[0] + w[1] * c + w[2] * (2 * c * c - 1) + w[3] * (4 * c * c - 3) * c;
}

static sl_status make_taper(sl_node *node, sl_error *err)
{
    const window_options *o = node->options;
    const sl_type type = sl_type_part(node->in[0]->type);
    node->table_bytes = (size_t)o->size * sl_type_bytes(type);
    node->table = malloc(node->table_bytes);
    if (!node->table)
        return sl_fail(err, node, "no memory for a taper of %" PRId64 " samples", o->size);
    double sum = 0, square_sum = 0;
    for (int64_t k = 0; k < o->size; k++) {
        const double weight = taper_at(o->shape, k, o->size);
        sum += weight;
        square_sum += weight * weight;
        if (type == SL_F64)
            ((double *)node->table)[k] = weight;
        else
            ((float *)node->table)[k] = (float)weight;
    }
    node->out[0].spectrum.taper_sum = sum;
    node->out[0].spectrum.taper_square_sum = square_sum;
    return SL_OK;
}

static double overlap_samples(const window_options *o)
{
    if (!o->overlap.is_share)
        return o->overlap.value;
    /* In binary 0.29 * 100 falls just short of 29. */
    return floor(o->overlap.value * (double)o->size * (1 + 4 * DBL_EPSILON));
}

static sl_edge windowed_edge(const sl_edge *in, int64_t size)
{
    sl_edge out = {.type = in->type, .shape = in->shape, .rate = in->rate, .center = in->center};
    memcpy(out.axis, in->axis, sizeof out.axis);
    if (sl_edge_is_spectrum(in) && sl_spectrum_bins(in) > 1) /* each bin has a centre of its own */
        out.center = 0;
    if (in->shape.rank == 1 && in->axis[0] == SL_AXIS_PLAIN)
        out.axis[0] = SL_AXIS_CHANNEL;
    out.axis[out.shape.rank] = SL_AXIS_SAMPLE;
    out.shape.size[out.shape.rank++] = size;
    out.spectrum.sample_rate = in->rate;
    out.spectrum.taper_sum = out.spectrum.taper_square_sum = (double)size;
    return out;
}

static sl_status window_shape(sl_node *node, sl_error *err)
{
    const window_options *o = node->options;
    const sl_edge *in = node->in[0];
    const bool computes = o->shape != RECT || o->detrend != DETREND_NONE;
    if (computes && !sl_type_is_float(in->type))
        return sl_refuse(err, node, "needs f32, f64 or cf32 to %s, not %s; put 'convert' before it",
                         o->shape != RECT ? "taper" : "detrend", sl_type_name(in->type));
    if (in->shape.rank == SL_MAX_RANK)
        return sl_refuse(err, node, "adds an axis, and %s has the most that a frame can have",
                         sl_edge_describe(in).text);
    const double overlap = overlap_samples(o);
    if (overlap < 0 || overlap >= (double)o->size)
        return sl_refuse_option(err, node, "overlap",
                                "overlap is %.15g samples; it must be from 0 to %" PRId64
                                ", one less than the size",
                                overlap, o->size - 1);

    node->out[0] = windowed_edge(in, o->size);
    if (sl_edge_bytes(&node->out[0]) > SL_MAX_FRAME_BYTES)
        return sl_refuse_option(err, node, "size",
                                "a frame of %s is past the limit of %" PRId64
                                " GiB; use a smaller size",
                                sl_edge_describe(&node->out[0]).text, SL_MAX_FRAME_BYTES >> 30);
    node->step.look = o->size;
    node->step.advance = o->size - (int64_t)overlap;
    return computes ? make_taper(node, err) : SL_OK;
}

/* Scratch holds the means, and then what the GPU needs to find them. */
static size_t means_bytes(const sl_node *node, int64_t steps)
{
    const size_t bytes = sl_size_multiply((size_t)steps, sl_edge_bytes(node->in[0]));
    return sl_size_add(bytes, (0 - bytes) % sizeof(reduce_total)); /* aligns what follows */
}

static size_t window_scratch_bytes(const sl_node *node, int64_t most_steps, bool on_gpu)
{
    const window_options *o = node->options;
    if (o->detrend == DETREND_NONE)
        return 0;
    const size_t values =
        sl_size_multiply((size_t)most_steps, 2 * (size_t)sl_edge_elements(&node->out[0]));
    return sl_size_add(means_bytes(node, most_steps),
                       on_gpu ? sl_reduce_rows_scratch_bytes(values) : 0);
}

static window_cut cut_of(const sl_work *work)
{
    const window_options *o = work->options;
    return (window_cut){
        .type = work->node->in[0]->type,
        .steps = work->steps,
        .channels = sl_edge_elements(work->node->in[0]),
        .size = o->size,
        .advance = work->node->step.advance,
        .in = work->in[0].data,
        .out = work->out[0].data,
        .taper = work->node->table_bytes > 0 ? work->table : NULL,
        .means = o->detrend == DETREND_MEAN ? work->scratch : NULL,
    };
}

static sl_reduction means_of(const window_cut *cut, void *means)
{
    return (sl_reduction){
        .rule = sl_reduce_rule(REDUCE_MEAN, sl_type_part(cut->type)),
        .in = cut->in,
        .width = cut->channels * (cut->type == SL_CF32 ? 2 : 1),
        .groups = {.count = cut->steps,
                   .length = cut->size,
                   .advance = cut->advance,
                   .rows = (cut->steps - 1) * cut->advance + cut->size},
        .out = means,
    };
}

/* Row `row` of the output, from every `stride`th element of the input, starting with `first`. */
SL_ELEMENT void taper_row(const window_cut *cut, int64_t row, int64_t first, int64_t stride)
{
    const int64_t size = cut->size;
#define TAPER(T, Weight, element)                                                                  \
    {                                                                                              \
        const T mean = cut->means ? ((const T *)cut->means)[row] : (T){0};                         \
        const T *x = (const T *)cut->in + first;                                                   \
        const Weight *weight = cut->taper;                                                         \
        void *y = (T *)cut->out + row * size;                                                      \
        for (int64_t k = 0; k < size; k++)                                                         \
            ((T *)y)[k] = element(x[k * stride], mean, weight[k]);                                 \
    }
    if (cut->type == SL_CF32)
        TAPER(sl_cf32, float, window_cf32)
    else if (cut->type == SL_F32)
        TAPER(float, float, window_f32)
    else
        TAPER(double, double, window_f64)
#undef TAPER
}

SL_ELEMENT void copy_strided(char *to, const char *from, int64_t count, int64_t stride,
                             size_t bytes)
{
    for (int64_t k = 0; k < count; k++)
        memcpy(to + k * bytes, from + k * stride * bytes, bytes);
}

static void copy_row(const window_cut *cut, int64_t row, int64_t first, size_t bytes)
{
    char *to = (char *)cut->out + row * cut->size * bytes;
    const char *from = (const char *)cut->in + first * bytes;
    if (cut->channels == 1)
        memcpy(to, from, cut->size * bytes);
    else if (bytes == 1)
        copy_strided(to, from, cut->size, cut->channels, 1);
    else if (bytes == 2)
        copy_strided(to, from, cut->size, cut->channels, 2);
    else if (bytes == 4)
        copy_strided(to, from, cut->size, cut->channels, 4);
    else
        copy_strided(to, from, cut->size, cut->channels, 8);
}

SL_VECTORISED static void window_cpu(const sl_work *work)
{
    const window_cut cut = cut_of(work);
    const size_t bytes = sl_type_bytes(cut.type);
    if (window_is_copy(&cut)) {
        memcpy(cut.out, cut.in, cut.steps * cut.size * bytes);
        return;
    }
    if (cut.means) {
        const sl_reduction means = means_of(&cut, work->scratch);
        sl_reduce_rows(&means);
    }
    for (int64_t step = 0, row = 0; step < cut.steps; step++) {
        for (int64_t channel = 0; channel < cut.channels; channel++, row++) {
            const int64_t first = step * cut.advance * cut.channels + channel;
            if (!cut.taper)
                copy_row(&cut, row, first, bytes);
            else if (cut.channels == 1) /* a constant stride lets the loop vectorise */
                taper_row(&cut, row, first, 1);
            else
                taper_row(&cut, row, first, cut.channels);
        }
    }
}

#if SL_HAVE_CUDA
static sl_status window_cuda(const sl_work *work, sl_error *err)
{
    const window_cut cut = cut_of(work);
    if (cut.means) {
        const sl_reduction means = means_of(&cut, work->scratch);
        void *rest = (char *)work->scratch + means_bytes(work->node, work->steps);
        if (sl_reduce_rows_cuda(work, &means, rest, err) != SL_OK)
            return err->status;
    }
    return sl_window_cut_cuda(work, &cut, err);
}
#endif

static const char window_text[] = {
#include "signal/window.jit.h.inc"
};

static const char *window_obstacle(const sl_node *node, const sl_rows *rows)
{
    (void)rows;
    const window_options *o = node->options;
    return o->detrend == DETREND_NONE ? NULL : "detrending needs the mean of each frame first";
}

static void window_write(const sl_node *node, sl_code *code)
{
    const sl_type type = node->in[0]->type;
    if (node->table)
        sl_code_add(code, "    const %s mean = {0};\n    return window_%s(x, mean, y);\n",
                    sl_code_type(type), sl_type_name(type));
    else
        sl_code_add(code, "    return x;\n");
}

static const sl_fusion window_fusion = {
    SL_FUSE_CUT, window_obstacle, {window_text}, .write = window_write};

const sl_stage sl_stage_window = {
    .name = "window",
    .help = "Cuts a stream of samples into tapered frames, which may overlap. Scalars give frames "
            "[size], and [channels] gives [channels, size]. An incomplete tail is left out. It "
            "takes f32, f64 or cf32, or any type with shape = rect and no detrending.",
    .equals = "scipy.signal.get_window(shape, size) times each segment, as in scipy.signal.welch",
    .example = "[generate]\nframes = 20k\n\n"
               "[window]\nsize = 256\noverlap = 50%\ndetrend = mean\n\n[discard]\n",
    .options = window_option_table,
    .options_bytes = sizeof(window_options),
    .shape = window_shape,
    .ops = (const sl_op[]){{.name = "", .cpu = window_cpu, .cuda = SL_IF_CUDA(window_cuda)}, {0}},
    .fusion = &window_fusion,
    .scratch_bytes = window_scratch_bytes,
};
