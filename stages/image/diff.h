/* The arithmetic of `diff`: abs(a - b) for each type. */
#ifndef SLIPSTREAM_STAGES_DIFF_H
#define SLIPSTREAM_STAGES_DIFF_H

#include "slipstream/stage.h"

#include <math.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Calls X(constant, type of the input, type of the result, function) for each type. */
#define DIFF_EACH_TYPE(X)                                                                          \
    X(SL_U8, uint8_t, uint8_t, diff_u8)                                                            \
    X(SL_I8, int8_t, int8_t, diff_i8)                                                              \
    X(SL_U16, uint16_t, uint16_t, diff_u16)                                                        \
    X(SL_I16, int16_t, int16_t, diff_i16)                                                          \
    X(SL_U32, uint32_t, uint32_t, diff_u32)                                                        \
    X(SL_I32, int32_t, int32_t, diff_i32)                                                          \
    X(SL_U64, uint64_t, uint64_t, diff_u64)                                                        \
    X(SL_I64, int64_t, int64_t, diff_i64)                                                          \
    X(SL_F32, float, float, diff_f32)                                                              \
    X(SL_F64, double, double, diff_f64)                                                            \
    X(SL_CF32, sl_cf32, float, diff_cf32)

/* The distance always fits U, the unsigned type as wide as T, and then saturates at T's `most`. */
#define DIFF_INTEGER(name, T, U, most)                                                             \
    SL_ELEMENT T name(T a, T b)                                                                    \
    {                                                                                              \
        const U distance = (U)((U)(a > b ? a : b) - (U)(a > b ? b : a));                           \
        return (T)(distance < (U)(most) ? distance : (U)(most));                                   \
    }
DIFF_INTEGER(diff_u8, uint8_t, uint8_t, UINT8_MAX)
DIFF_INTEGER(diff_i8, int8_t, uint8_t, INT8_MAX)
DIFF_INTEGER(diff_u16, uint16_t, uint16_t, UINT16_MAX)
DIFF_INTEGER(diff_i16, int16_t, uint16_t, INT16_MAX)
DIFF_INTEGER(diff_u32, uint32_t, uint32_t, UINT32_MAX)
DIFF_INTEGER(diff_i32, int32_t, uint32_t, INT32_MAX)
DIFF_INTEGER(diff_u64, uint64_t, uint64_t, UINT64_MAX)
DIFF_INTEGER(diff_i64, int64_t, uint64_t, INT64_MAX)
#undef DIFF_INTEGER

SL_ELEMENT float diff_f32(float a, float b)
{
    return fabsf(a - b);
}

SL_ELEMENT double diff_f64(double a, double b)
{
    return fabs(a - b);
}

/* The squares are taken in f64, where they cannot overflow. */
SL_ELEMENT float diff_cf32(sl_cf32 a, sl_cf32 b)
{
    const double re = a.re - b.re;
    const double im = a.im - b.im;
    return (float)sqrt(re * re + im * im);
}

sl_status sl_diff_cuda(const sl_work *work, sl_error *err);

#ifdef __cplusplus
}
#endif
#endif
