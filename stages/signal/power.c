#include "signal/power.jit.h"

#include "core/needs.h"
#include "core/spectrum.h"
#include "slipstream/fusion.h"

#include <inttypes.h>

sl_status sl_power_cuda(const sl_work *work, sl_error *err);

enum { SCALING_NONE, SCALING_DENSITY, SCALING_SPECTRUM };

static const sl_option power_option_table[] = {
    {.name = "scaling",
     .type = SL_OPTION_CHOICE,
     .offset = offsetof(power_options, scaling),
     .preset = "none",
     .words = (const char *const[]){"none", "density", "spectrum", NULL},
     .help = "'density' gives power per Hz, and 'spectrum' the power of a tone at a bin's centre"},
    {0},
};

static sl_status power_shape(sl_node *node, sl_error *err)
{
    power_options *o = node->options;
    const sl_edge *in = node->in[0];
    if (sl_need_floats(node, err) != SL_OK)
        return err->status;
    node->out[0].type = sl_type_part(in->type);
    node->out[0].in_decibels = node->out[0].per_hertz = false;
    o->scale = 1;
    if (o->scaling == SCALING_NONE)
        return SL_OK;

    if (in->type != SL_CF32 || !sl_edge_is_spectrum(in) || in->spectrum.taper_sum == 0)
        return sl_refuse_option(err, node, "scaling",
                                "scaling needs the spectra of windowed samples; put 'window' and "
                                "'fft' before it and any 'crop' after it, or use scaling = none");
    const double rate = in->spectrum.sample_rate > 0 ? in->spectrum.sample_rate : 1;
    o->scale = o->scaling == SCALING_DENSITY
                   ? 1 / (rate * in->spectrum.taper_square_sum)
                   : 1 / (in->spectrum.taper_sum * in->spectrum.taper_sum);
    node->out[0].per_hertz = o->scaling == SCALING_DENSITY && in->spectrum.sample_rate > 0;
    o->folded_length = in->spectrum.one_sided ? in->spectrum.length : 0;
    return SL_OK;
}

static void power_of_complex(const power_options *o, const sl_cf32 *x, float *y, int64_t count)
{
    const float scale = (float)o->scale;
    const int64_t length = o->folded_length, bins = length / 2 + 1;
    const float most_bins_scale = length > 0 ? 2 * scale : scale;
    for (int64_t i = 0; i < count; i++)
        y[i] = power_cf32(x[i], most_bins_scale);
    if (length == 0)
        return;
    for (int64_t dc = 0; dc < count; dc += bins) {
        y[dc] = power_cf32(x[dc], scale);
        if (!power_is_doubled(bins - 1, length))
            y[dc + bins - 1] = power_cf32(x[dc + bins - 1], scale);
    }
}

SL_VECTORISED static void power_cpu(const sl_work *work)
{
    const sl_type type = work->node->in[0]->type;
    const int64_t count = work->steps * sl_edge_elements(work->node->in[0]);
    const void *in = work->in[0].data;
    void *out = work->out[0].data;
    if (type == SL_CF32) {
        power_of_complex(work->options, in, out, count);
    } else if (type == SL_F32) {
        for (int64_t i = 0; i < count; i++)
            ((float *)out)[i] = power_f32(((const float *)in)[i]);
    } else {
        for (int64_t i = 0; i < count; i++)
            ((double *)out)[i] = power_f64(((const double *)in)[i]);
    }
}

static const char power_text[] = {
#include "signal/power.jit.h.inc"
};

static void power_write(const sl_node *node, sl_code *code)
{
    const power_options *o = node->options;
    if (node->in[0]->type != SL_CF32) {
        sl_code_add(code, "    return power_%s(x);\n", sl_type_name(node->in[0]->type));
        return;
    }
    sl_code_add(code, "    float scale = %s;\n", sl_code_number(o->scale, SL_F32).text);
    const int64_t bins = o->folded_length / 2 + 1;
    if (o->folded_length > 0 && sl_edge_elements(node->in[0]) > bins)
        sl_code_add(code, "    i %%= %" PRId64 ";\n", bins);
    if (o->folded_length > 0)
        sl_code_add(code, "    scale = power_is_doubled(i, %" PRId64 ") ? 2 * scale : scale;\n",
                    o->folded_length);
    sl_code_add(code, "    return power_cf32(x, scale);\n");
}

static const sl_fusion power_fusion = {SL_FUSE_ELEMENT, .headers = {power_text},
                                       .write = power_write};

const sl_stage sl_stage_power = {
    .name = "power",
    .help = "The squared magnitude of each element. It takes f32, f64 or cf32. A scaling uses the "
            "taper and sample rate (1 if unknown) of the 'window' upstream, and doubles the bins "
            "of a real transform other than DC and Nyquist; 'none' never doubles.",
    .equals = "numpy.abs(x) ** 2, scaled as by scipy.signal.welch",
    .example = "[generate]\nrate = 48k\nframes = 20k\n\n[window]\nsize = 256\n\n[fft]\n\n"
               "[power]\nscaling = density\n\n[discard]\n",
    .options = power_option_table,
    .options_bytes = sizeof(power_options),
    .shape = power_shape,
    .ops = (const sl_op[]){{.name = "", .cpu = power_cpu, .cuda = SL_IF_CUDA(sl_power_cuda)}, {0}},
    .fusion = &power_fusion,
};
