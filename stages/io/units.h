/* Seconds and hertz, from the numbers of frames and bins. */
#ifndef SL_IO_UNITS_H
#define SL_IO_UNITS_H

#include "slipstream/frames.h"

/* When a frame begins, counted from the start of the recording. The edge must have a rate. */
static inline double sl_frame_seconds(const sl_edge *edge, int64_t frame)
{
    return edge->start + (double)frame / edge->rate;
}

static inline int64_t sl_spectrum_bins(const sl_edge *edge)
{
    return edge->spectrum.one_sided ? edge->spectrum.length / 2 + 1 : edge->spectrum.length;
}

/* The bin of the lowest frequency. The others rise from it, going round to bin 0. */
static inline int64_t sl_lowest_bin(const sl_edge *edge)
{
    const int64_t length = edge->spectrum.length;
    return edge->spectrum.one_sided || edge->spectrum.shifted ? 0 : (length + 1) / 2 % length;
}

/* A real signal has no centre: its spectrum starts at 0 Hz. */
static inline double sl_spectrum_center(const sl_edge *edge)
{
    return edge->spectrum.one_sided || edge->spectrum.sample_rate == 0 ? 0 : edge->center;
}

/* In Hz or, if the samples had no rate, in cycles a sample. */
static inline double sl_bin_frequency(const sl_edge *edge, int64_t bin)
{
    const int64_t length = edge->spectrum.length;
    const double rate = edge->spectrum.sample_rate > 0 ? edge->spectrum.sample_rate : 1;
    if (!edge->spectrum.one_sided)
        bin = (bin - sl_lowest_bin(edge) + length) % length - length / 2;
    return sl_spectrum_center(edge) + (double)bin * rate / (double)length;
}

#endif
