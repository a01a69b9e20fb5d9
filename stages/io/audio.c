#include "io/audio.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

sl_status sl_audio_describe(sl_reader *reader, int channels, double rate, sl_error *err)
{
    const char *name = reader->input.name;
    if (channels < 1 || channels > SL_MOST_CHANNELS)
        return sl_fail(err, reader->node, "%s claims %d channels; the limit is 1 to %d", name,
                       channels, SL_MOST_CHANNELS);
    if (reader->options->channel >= channels)
        return sl_refuse_option(err, reader->node, "channel",
                                "there is no channel %" PRId64 ": %s has %d, counted from 0",
                                reader->options->channel, name, channels);
    const bool is_iq = reader->options->channel == SL_CHANNEL_IQ;
    if (is_iq && channels != 2)
        return sl_refuse_option(err, reader->node, "channel",
                                "I and Q need two channels, but %s has %d", name, channels);
    sl_edge *edge = &reader->out[0];
    *edge = (sl_edge){.type = is_iq ? SL_CF32 : SL_F32, .rate = rate};
    if (channels > 1 && !sl_option_given(reader->node, "channel")) {
        edge->shape = (sl_shape){1, {channels}};
        edge->axis[0] = SL_AXIS_CHANNEL;
    }
    return SL_OK;
}

static float mix(const float *samples, int channels)
{
    double sum = 0;
    for (int c = 0; c < channels; c++)
        sum += samples[c];
    return (float)(sum / channels);
}

void sl_audio_deliver(const sl_reader *reader, int channels, const float *samples, int64_t frames,
                      sl_read *request)
{
    const int64_t channel = reader->options->channel;
    const int64_t kept = channel == SL_CHANNEL_IQ ? 2 : sl_edge_elements(&reader->out[0]);
    float *out = (float *)request->out[0] + request->got * kept;
    request->got += frames;
    if (kept == channels) {
        memcpy(out, samples, (size_t)(frames * channels) * sizeof *out);
        return;
    }
    for (int64_t f = 0; f < frames; f++, samples += channels)
        out[f] = channel == SL_CHANNEL_MIX ? mix(samples, channels) : samples[channel];
}

sl_status sl_audio_lay_out(const sl_writer *writer, sl_audio_layout *layout, sl_error *err)
{
    const sl_node *node = writer->node;
    const sl_edge *edge = node->in[0];
    if (edge->type != SL_F32 && edge->type != SL_F64 && edge->type != SL_I16)
        return sl_refuse(err, node, "%s needs f32, f64 or i16, not %s; %s", writer->format,
                         sl_type_name(edge->type),
                         sl_type_is_complex(edge->type) ? "complex samples can go to raw or npy"
                                                        : "put 'convert' before it");
    if (edge->shape.rank > 1 || sl_edge_elements(edge) > SL_MOST_CHANNELS)
        return sl_refuse(err, node, "%s needs scalars or up to %d channels, not %s", writer->format,
                         SL_MOST_CHANNELS, sl_edge_describe(edge).text);
    if (edge->rate == 0)
        return sl_refuse(err, node, "%s needs a rate; set 'rate' on the source", writer->format);
    double rate = rint(edge->rate);
    if (rate < 1 || rate > INT32_MAX)
        return sl_refuse(err, node, "%s needs a rate of 1 to %d Hz, not %g", writer->format,
                         INT32_MAX, edge->rate);
    if (fabs(rate - edge->rate) > 1e-9 * rate && !writer->repeated)
        sl_warn(node, "%s holds only whole rates, so %.10g Hz is written as %.0f", writer->format,
                edge->rate, rate);
    static const int bits[] = {[SL_BITS_16] = 16, [SL_BITS_24] = 24, [SL_BITS_FLOAT] = 32};
    *layout = (sl_audio_layout){.channels = (int)sl_edge_elements(edge),
                                .rate = (int)rate,
                                .bits = bits[writer->options->bits]};
    return SL_OK;
}

double sl_audio_sample(const sl_work *work, int64_t i)
{
    const void *data = work->in[0].data;
    switch (work->node->in[0]->type) {
    case SL_F32:
        return ((const float *)data)[i];
    case SL_F64:
        return ((const double *)data)[i];
    default:
        return ((const int16_t *)data)[i] / 32768.0;
    }
}

int32_t sl_audio_quantize(double x, int bits)
{
    int32_t full = 1 << (bits - 1);
    x *= full;
    return x >= full - 1 ? full - 1 : x <= -full ? -full : isnan(x) ? 0 : (int32_t)lrint(x);
}
