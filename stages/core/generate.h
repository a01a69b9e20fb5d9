/*
 * The arithmetic of `generate`. Each number follows from its position alone, by operations that
 * IEEE 754 rounds in one way only. libm's sine and logarithm would differ between devices.
 */
#ifndef SLIPSTREAM_STAGES_GENERATE_H
#define SLIPSTREAM_STAGES_GENERATE_H

#include "slipstream/stage.h"

#include <math.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    GENERATE_UNIFORM,
    GENERATE_GAUSSIAN,
    GENERATE_WAVE,
    GENERATE_RAMP,
    GENERATE_VIDEO,
} generate_form;

/* A stream is a sequence of numbers: one for each real element, two for each complex one. */
typedef struct {
    generate_form form;
    sl_type part;
    bool is_complex;
    int64_t numbers; /* in a frame */
    uint64_t key;

    uint64_t lowest, top; /* integers are lowest + [0, top], modulo 2^64; ramps count to top */
    double low, width;    /* floats are low + [0, width] */
    double highest;       /* the last float below low + width */

    uint64_t step, bend; /* sample n has the phase step n + bend n^2, in 2^-64 turns */
    double amplitude, noise;

    int64_t rows, columns, colors;
} generate_signal;

/* Word n of a SplitMix64 sequence. */
SL_ELEMENT uint64_t generate_random(uint64_t key, uint64_t n)
{
    uint64_t z = key + (n + 1) * UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

/* Within [0, 1), from the upper 52 bits. */
SL_ELEMENT double generate_fraction(uint64_t word)
{
    const uint64_t bits = UINT64_C(0x3ff) << 52 | word >> 12;
    double from_one_to_two;
    memcpy(&from_one_to_two, &bits, sizeof bits);
    return from_one_to_two - 1;
}

/* Of a phase in 2^-64 turns, to 1e-11: a Taylor series for the sine of a quarter turn at most. */
SL_ELEMENT double generate_cosine(uint64_t phase)
{
    const double x = (fabs(generate_fraction(phase) - 0.5) - 0.25) * 6.283185307179586;
    const double s = x * x;
    const double tail =
        1. / 362880 - s * (1. / 39916800 - s * (1. / 6227020800 - s * (1. / 1307674368000)));
    return x * (1 - s * (1. / 6 - s * (1. / 120 - s * (1. / 5040 - s * tail))));
}

/* Of a positive number, to 1e-7: x = m 2^e with m near 1, and ln m = 2 atanh((m - 1) / (m + 1)). */
SL_ELEMENT float generate_logarithm(float x)
{
    const int32_t root_of_half = 0x3f3504f3;
    const int32_t octave = 1 << 23;
    int32_t bits;
    memcpy(&bits, &x, sizeof bits);
    const int32_t exponent = (bits - root_of_half) >> 23;
    bits -= exponent * octave;
    memcpy(&x, &bits, sizeof bits);
    const float t = (x - 1) / (x + 1);
    const float s = t * t;
    return (float)exponent * 0.69314718F + t * (2 + s * (2.F / 3 + s * (2.F / 5 + s * (2.F / 7))));
}

/* Box and Muller's method. */
SL_ELEMENT double generate_gaussian(uint64_t word)
{
    const float uniform = (float)(int32_t)((word & INT32_MAX) | 1) * 0x1p-31F;
    return (double)sqrtf(-2 * generate_logarithm(uniform)) * generate_cosine(word);
}

SL_ELEMENT bool generate_makes_floats(const generate_signal *g)
{
    return g->part == SL_F32 || g->part == SL_F64;
}

/* The functions below give a number as its bits, in the low end of a word. */
SL_ELEMENT uint64_t generate_float(const generate_signal *g, double x)
{
    const float narrow = (float)x;
    uint32_t narrow_bits;
    uint64_t bits;
    memcpy(&narrow_bits, &narrow, sizeof narrow);
    memcpy(&bits, &x, sizeof x);
    return g->part == SL_F32 ? narrow_bits : bits;
}

/* Number n, where levels of -1 and 1 are the ends of the range. Integers saturate. */
SL_ELEMENT uint64_t generate_level(const generate_signal *g, double level, uint64_t n)
{
    if (g->noise > 0)
        level += g->noise * generate_gaussian(generate_random(g->key, n));
    const double share = level * 0.5 + 0.5;
    if (generate_makes_floats(g))
        return generate_float(g, g->low + share * g->width);
    const double above = share * (double)g->top + 0.5;
    return g->lowest + (above >= (double)g->top ? g->top : above > 0 ? (uint64_t)above : 0);
}

SL_ELEMENT uint64_t generate_uniform(const generate_signal *g, uint64_t n)
{
    const uint64_t word = generate_random(g->key, n);
    if (!generate_makes_floats(g))
        return g->lowest + (uint64_t)(((__uint128_t)word * g->top + word) >> 64);
    const double x = g->low + generate_fraction(word) * g->width;
    return generate_float(g, x < g->highest ? x : g->highest);
}

SL_ELEMENT uint64_t generate_wave(const generate_signal *g, uint64_t n)
{
    const uint64_t sample = g->is_complex ? n / 2 : n;
    const uint64_t lag = g->is_complex ? n << 63 >> 1 : 0; /* the sine is a quarter turn behind */
    const uint64_t phase = (g->step + g->bend * sample) * sample - lag;
    return generate_level(g, g->amplitude * generate_cosine(phase), n);
}

SL_ELEMENT uint64_t generate_ramp(const generate_signal *g, uint64_t n)
{
    const uint64_t count = g->top & (g->top + 1) ? n % (g->top + 1) : n & g->top;
    return generate_makes_floats(g) ? generate_float(g, g->low + (double)count) : g->lowest + count;
}

/* Number n of any form but video. A constant `form` leaves a loop with one case. */
SL_ELEMENT uint64_t generate_sample(const generate_signal *g, generate_form form, uint64_t n)
{
    switch (form) {
    case GENERATE_UNIFORM:
        return generate_uniform(g, n);
    case GENERATE_GAUSSIAN:
        return generate_float(g, g->amplitude * generate_gaussian(generate_random(g->key, n)));
    case GENERATE_WAVE:
        return generate_wave(g, n);
    default:
        return generate_ramp(g, n);
    }
}

/* Where the centres of a disc and a square are in one frame of video, in pixels. */
typedef struct {
    int64_t radius, disc_y, disc_x, square_y, square_x;
} generate_scene;

/* A place within [0, size) that goes to and fro once in `frames` frames. */
SL_ELEMENT int64_t generate_bounce(uint64_t frame, uint64_t frames, int64_t size)
{
    const uint64_t at = frame % frames * 2;
    return (int64_t)((at < frames ? at : 2 * frames - at) * (uint64_t)(size - 1) / frames);
}

SL_ELEMENT generate_scene generate_scene_at(const generate_signal *g, int64_t frame)
{
    const uint64_t t = (uint64_t)frame + (g->key >> 48);
    generate_scene scene;
    scene.radius = sl_min(g->rows, g->columns) / 8 + 1;
    scene.disc_y = generate_bounce(t, 67, g->rows);
    scene.disc_x = generate_bounce(t, 101, g->columns);
    scene.square_y = generate_bounce(t, 131, g->rows);
    scene.square_x = generate_bounce(t, 79, g->columns);
    return scene;
}

/* Number n of video: an orange disc and a dark square before a slope of blue. */
SL_ELEMENT uint64_t generate_pixel(const generate_signal *g, const generate_scene *scene, int64_t y,
                                   int64_t x, int64_t color, uint64_t n)
{
    const double radius = (double)scene->radius;
    const double down = (double)(y - scene->disc_y);
    const double across = (double)(x - scene->disc_x);
    const double blue = (double)(color % 3);
    double level = (double)(y + x) * (0.75 / (double)(g->rows + g->columns)) - 0.625 + 0.25 * blue;
    if (fabs((double)(y - scene->square_y)) < radius &&
        fabs((double)(x - scene->square_x)) < radius)
        level = -0.875;
    if (down * down + across * across < radius * radius)
        level = 0.875 - 0.75 * blue;
    return generate_level(g, g->amplitude * level, n);
}

SL_ELEMENT void generate_store(void *out, size_t part_bytes, int64_t i, uint64_t bits)
{
    if (part_bytes == 1)
        ((uint8_t *)out)[i] = (uint8_t)bits;
    else if (part_bytes == 2)
        ((uint16_t *)out)[i] = (uint16_t)bits;
    else if (part_bytes == 4)
        ((uint32_t *)out)[i] = (uint32_t)bits;
    else
        ((uint64_t *)out)[i] = bits;
}

/* A node's options start with its generate_signal. */
sl_status sl_generate_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
