#include "signal/shift.jit.h"

#include "core/needs.h"
#include "core/reals.h"
#include "slipstream/fusion.h"

#include <inttypes.h>
#include <math.h>

sl_status sl_shift_cuda(const sl_work *work, sl_error *err);

static const sl_option shift_option_table[] = {
    {.name = "by",
     .type = SL_OPTION_NUMBER,
     .offset = offsetof(shift_options, by),
     .required = true,
     .help = "Hz to add to every frequency; -250k brings a station at +250 kHz to 0"},
    {0},
};

/* By long division, 32 bits at a time, in which every remainder is exact. */
static uint64_t phase_step(double by, double rate)
{
    double rest = fmod(fabs(by), rate);
    uint64_t step = 0;
    for (int digit = 0; digit < 2; digit++) {
        const double scaled = rest * 0x1p32;
        rest = fmod(scaled, rate);
        step = (step << 32) + (uint64_t)rint((scaled - rest) / rate);
    }
    step += 2 * rest >= rate;
    return by < 0 ? 0 - step : step;
}

static sl_status shift_shape(sl_node *node, sl_error *err)
{
    shift_options *o = node->options;
    const sl_edge *in = node->in[0];
    if (sl_need_floats(node, err) != SL_OK || sl_need_rate(node, err) != SL_OK)
        return err->status;
    if (fabs(o->by) > in->rate)
        sl_warn(node,
                "%.12g Hz is more than the rate, %.12g Hz, so the shift wraps round; 'by' is a "
                "distance from the centre, not a station's frequency",
                o->by, in->rate);
    o->phase_step = phase_step(o->by, in->rate);
    node->out[0].type = SL_CF32;
    node->out[0].center = in->center != 0 ? in->center - o->by : 0;
    return SL_OK;
}

SL_VECTORISED static void shift_cpu(const sl_work *work)
{
    const uint64_t step = ((const shift_options *)work->options)->phase_step;
    const sl_type type = work->node->in[0]->type;
    const int64_t elements = sl_edge_elements(work->node->in[0]);
    const int64_t first = work->first, frames = work->steps;
    const void *in = work->in[0].data;
    sl_cf32 *restrict y = work->out[0].data;
    if (type == SL_CF32 && elements == 1) { /* this loop vectorises */
        const sl_cf32 *x = in;
        for (int64_t n = 0; n < frames; n++)
            y[n] = shift_element(x[n].re, x[n].im, step, first + n);
        return;
    }
    for (int64_t n = 0; n < frames; n++) {
        for (int64_t i = n * elements; i < (n + 1) * elements; i++) {
            const sl_cf32 x = type == SL_CF32 ? ((const sl_cf32 *)in)[i]
                                              : (sl_cf32){(float)sl_real_at(in, type, i), 0};
            y[i] = shift_element(x.re, x.im, step, first + n);
        }
    }
}

static const char shift_text[] = {
#include "signal/shift.jit.h.inc"
};

static void shift_write(const sl_node *node, sl_code *code)
{
    sl_code_add(code, "    return shift_element(%s, %" PRIu64 "ULL, frame);\n",
                node->in[0]->type == SL_CF32 ? "x.re, x.im" : "(float)x, 0",
                ((const shift_options *)node->options)->phase_step);
}

static const sl_fusion shift_fusion = {SL_FUSE_ELEMENT, .headers = {shift_text},
                                       .write = shift_write, .takes_frame = true};

const sl_stage sl_stage_shift = {
    .name = "shift",
    .help = "Moves a signal in frequency. It takes f32, f64 or cf32, works along time for each "
            "element, and gives cf32. The phase is a 64-bit integer, so it does not drift.",
    .equals = "x[n] * numpy.exp(2j * pi * by * n / rate)",
    .example = "[generate]\nto = cf32\nrate = 1M\nframes = 20k\n\n[shift]\nby = -250.1k\n\n"
               "[discard]\n",
    .options = shift_option_table,
    .options_bytes = sizeof(shift_options),
    .shape = shift_shape,
    .ops = (const sl_op[]){{"", SL_OP_POSITION, shift_cpu, SL_IF_CUDA(sl_shift_cuda)}, {0}},
    .fusion = &shift_fusion,
};
