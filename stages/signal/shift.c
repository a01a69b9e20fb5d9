#include "signal/shift.h"

#include "signal/needs.h"

#include <math.h>
#include <stdlib.h>

sl_status sl_shift_cuda(const sl_work *work, sl_error *err);

/* The CPU finds one phase for so many frames of the stream, and the rest from a table. */
enum { RUN = 512 };

static const sl_option shift_option_table[] = {
    {.name = "by",
     .type = SL_OPTION_NUMBER,
     .offset = offsetof(shift_options, by),
     .required = true,
     .help = "Hz to add to every frequency; -250k brings a station at +250 kHz to 0"},
    {0},
};

static sl_cf32 phasor(uint64_t phase)
{
    const double angle = (double)(int64_t)phase * (M_PI * 0x1p-63);
    return (sl_cf32){(float)cos(angle), (float)sin(angle)};
}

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
    o->phase_step = phase_step(o->by, in->rate);
    node->out[0].type = SL_CF32;
    node->out[0].center = in->center != 0 ? in->center - o->by : 0;

    node->table_bytes = RUN * sizeof(sl_cf32);
    sl_cf32 *turns = node->table = malloc(node->table_bytes);
    for (uint64_t k = 0; turns && k < RUN; k++)
        turns[k] = phasor(o->phase_step * k);
    return turns ? SL_OK : sl_fail(err, node, "out of memory");
}

SL_ELEMENT sl_cf32 sample_at(const void *x, sl_type type, int64_t i)
{
    if (type == SL_CF32)
        return ((const sl_cf32 *)x)[i];
    return (sl_cf32){type == SL_F32 ? ((const float *)x)[i] : (float)((const double *)x)[i], 0};
}

SL_ELEMENT void shift_frames(const sl_work *work, sl_type type, int64_t elements)
{
    const uint64_t step = ((const shift_options *)work->options)->phase_step;
    const void *x = work->in[0].data;
    sl_cf32 *restrict y = work->out[0].data;
    for (int64_t done = 0; done < work->steps;) {
        const int64_t within = (work->first + done) % RUN;
        const int64_t count = sl_min(RUN - within, work->steps - done);
        const sl_cf32 start = phasor(step * (uint64_t)(work->first + done - within));
        const sl_cf32 *turns = (const sl_cf32 *)work->table + within;
        for (int64_t k = 0; k < count; k++) {
            const sl_cf32 w = shift_turn(start, turns[k]);
            for (int64_t e = 0, i = (done + k) * elements; e < elements; e++, i++)
                y[i] = shift_turn(sample_at(x, type, i), w);
        }
        done += count;
    }
}

SL_VECTORISED static void shift_cpu(const sl_work *work)
{
    const sl_edge *in = work->node->in[0];
    const int64_t elements = sl_edge_elements(in);
    if (in->type == SL_CF32 && elements == 1) /* constants let the loop vectorise */
        shift_frames(work, SL_CF32, 1);
    else
        shift_frames(work, in->type, elements);
}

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
};
