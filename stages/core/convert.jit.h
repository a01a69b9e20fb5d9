/* The arithmetic of `convert`. The two parts of a complex number convert as two real values. */
#ifndef SL_CONVERT_H
#define SL_CONVERT_H

#include "slipstream/element.jit.h"

#include <math.h>

typedef enum {
    CONVERT_COPY,
    CONVERT_IN_F32, /* from or to f32, where the other type fits in an f32 too */
    CONVERT_IN_F64,
    CONVERT_UNSCALED, /* between types for which a double on the way would lose bits */
} convert_route;

typedef struct {
    sl_type to;
    double offset, scale;

    /* Settled by `shape`. */
    convert_route route;
    sl_type load, store; /* of one value: real types, but for a real input stored as cf32 */
    int64_t values;      /* in a frame */
} convert_options;

/* Calls X(constant, C type, least, most) for each integer type that an f32 holds exactly. */
#define CONVERT_EACH_NARROW_TYPE(X)                                                                \
    X(SL_U8, uint8_t, 0, UINT8_MAX)                                                                \
    X(SL_I8, int8_t, INT8_MIN, INT8_MAX)                                                           \
    X(SL_U16, uint16_t, 0, UINT16_MAX)                                                             \
    X(SL_I16, int16_t, INT16_MIN, INT16_MAX)

SL_ELEMENT float convert_f32(float x, float offset, float scale)
{
    return (x + offset) * scale;
}

/* The same for both parts, if `offset - 32768` is exact. A GPU sets each byte into the bits of
 * 32768, which saves an instruction, and the offset takes that away again. */
SL_ELEMENT sl_cf32 sl_convert_cu8(sl_cu8 x, float offset, float scale)
{
#ifdef __CUDA_ARCH__
    const uint16_t both = reinterpret_cast<const uint16_t &>(x);
    sl_cf32 y = {__uint_as_float(__byte_perm(both, 0x47000000, 0x7604)),
                 __uint_as_float(__byte_perm(both, 0x47000000, 0x7614))};
    offset -= 32768;
#else
    sl_cf32 y = {(float)x.re, (float)x.im};
#endif
    y.re = convert_f32(y.re, offset, scale);
    y.im = convert_f32(y.im, offset, scale);
    return y;
}

SL_ELEMENT double convert_f64(double x, double offset, double scale)
{
    return (x + offset) * scale;
}

/* The three below round half to even, saturate, and turn NaN into 0. */

SL_ELEMENT int32_t convert_round_narrow(float x, float least, float most)
{
    const float no_fraction = 12582912.0F; /* 1.5 * 2^23: adding it rounds, and vectorises */
    x = isnan(x) ? 0.0F : x;
    x = x > least ? x : least;
    x = x < most ? x : most;
    return (int32_t)((x + no_fraction) - no_fraction);
}

SL_ELEMENT int64_t convert_round_signed(double x, int64_t most)
{
    if (x >= (double)most)
        return most;
    if (x <= (double)(-most - 1))
        return -most - 1;
    return isnan(x) ? 0 : (int64_t)rint(x);
}

SL_ELEMENT uint64_t convert_round_unsigned(double x, uint64_t most)
{
    if (x >= (double)most)
        return most;
    return x > 0 ? (uint64_t)rint(x) : 0;
}

/* A real type, or cf32 with no imaginary part. */
SL_ELEMENT void convert_store(sl_type type, void *out, int64_t i, double x)
{
    switch (type) {
#define CONVERT_CASE(constant, T, round, most)                                                     \
    case constant:                                                                                 \
        ((T *)out)[i] = (T)round(x, most);                                                         \
        break;
        CONVERT_CASE(SL_U8, uint8_t, convert_round_unsigned, UINT8_MAX)
        CONVERT_CASE(SL_I8, int8_t, convert_round_signed, INT8_MAX)
        CONVERT_CASE(SL_U16, uint16_t, convert_round_unsigned, UINT16_MAX)
        CONVERT_CASE(SL_I16, int16_t, convert_round_signed, INT16_MAX)
        CONVERT_CASE(SL_U32, uint32_t, convert_round_unsigned, UINT32_MAX)
        CONVERT_CASE(SL_I32, int32_t, convert_round_signed, INT32_MAX)
        CONVERT_CASE(SL_U64, uint64_t, convert_round_unsigned, UINT64_MAX)
        CONVERT_CASE(SL_I64, int64_t, convert_round_signed, INT64_MAX)
#undef CONVERT_CASE
    case SL_F32:
        ((float *)out)[i] = (float)x;
        break;
    case SL_F64:
        ((double *)out)[i] = x;
        break;
    default:
        ((sl_cf32 *)out)[i].re = (float)x;
        ((sl_cf32 *)out)[i].im = 0;
    }
}

/* u64 or i64, to the other or to f32. */
SL_ELEMENT void convert_unscaled(sl_type from, sl_type to, uint64_t bits, void *out, int64_t i)
{
    if (to == SL_F32)
        ((float *)out)[i] = from == SL_I64 ? (float)(int64_t)bits : (float)bits;
    else if (bits <= INT64_MAX)
        ((uint64_t *)out)[i] = bits;
    else
        ((uint64_t *)out)[i] = from == SL_I64 ? 0 : INT64_MAX;
}

#endif
