/* What the audio formats share: channels, rates and the rounding of samples. */
#ifndef SL_IO_AUDIO_H
#define SL_IO_AUDIO_H

#include "io/format.h"

/* Samples are converted a piece at a time, on the stack. */
enum { SL_MOST_CHANNELS = 1024, SL_AUDIO_PIECE = 8 * SL_MOST_CHANNELS };

/* Describes the reader's frames, and checks its option `channel`. */
sl_status sl_audio_describe(sl_reader *reader, int channels, double rate, sl_error *err);
/* Appends `frames` of interleaved samples to the request: the chosen channel, the mix, or all. */
void sl_audio_deliver(const sl_reader *reader, int channels, const float *samples, int64_t frames,
                      sl_read *request);

typedef struct {
    int channels, rate;
    int bits; /* 16 or 24; 32 is float */
} sl_audio_layout;

/* Refuses frames that are not audio. */
sl_status sl_audio_lay_out(const sl_writer *writer, sl_audio_layout *layout, sl_error *err);
/* Element `i` of a sink's input, with full scale at 1. */
double sl_audio_sample(const sl_work *work, int64_t i);
/* rint(2^(bits - 1) x), clipped; NaN is 0. */
int32_t sl_audio_quantize(double x, int bits);

#endif
