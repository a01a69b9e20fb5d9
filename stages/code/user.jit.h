/* What a user's code may call besides math.h, and how its result becomes an element. */
#ifndef SL_STAGES_USER_JIT_H
#define SL_STAGES_USER_JIT_H

#include "slipstream/element.jit.h"

#include <math.h>

SL_ELEMENT sl_cf32 sl_complex(float re, float im)
{
    const sl_cf32 z = {re, im};
    return z;
}

SL_ELEMENT sl_cf32 sl_cadd(sl_cf32 a, sl_cf32 b)
{
    return sl_complex(a.re + b.re, a.im + b.im);
}

SL_ELEMENT sl_cf32 sl_csub(sl_cf32 a, sl_cf32 b)
{
    return sl_complex(a.re - b.re, a.im - b.im);
}

SL_ELEMENT sl_cf32 sl_cmul(sl_cf32 a, sl_cf32 b)
{
    return sl_complex(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

SL_ELEMENT sl_cf32 sl_cscale(sl_cf32 a, float factor)
{
    return sl_complex(a.re * factor, a.im * factor);
}

SL_ELEMENT sl_cf32 sl_conj(sl_cf32 a)
{
    return sl_complex(a.re, -a.im);
}

SL_ELEMENT float sl_cnorm(sl_cf32 a)
{
    return a.re * a.re + a.im * a.im;
}

SL_ELEMENT sl_cf32 sl_cdiv(sl_cf32 a, sl_cf32 b)
{
    const sl_cf32 product = sl_cmul(a, sl_conj(b));
    return sl_complex(product.re / sl_cnorm(b), product.im / sl_cnorm(b));
}

SL_ELEMENT float sl_cabs(sl_cf32 a)
{
    return hypotf(a.re, a.im);
}

SL_ELEMENT float sl_carg(sl_cf32 a)
{
    return atan2f(a.im, a.re);
}

SL_ELEMENT sl_cf32 sl_cpolar(float magnitude, float angle)
{
    return sl_complex(magnitude * cosf(angle), magnitude * sinf(angle));
}

/* The rest gives C and C++ one meaning. The user's own names are kept apart from CUDA's. */
/* clang-format off */
#ifdef __CUDACC__

#define SL_USER_BEGIN namespace sl_user {
#define SL_USER_END }
#define SL_USER(name) sl_user::name
#define SL_AUTO auto
#define SL_IS_FLOAT(value) (decltype(+(value))(0.5) != 0)

SL_ELEMENT sl_cf32 sl_to_complex(sl_cf32 z) { return z; }
SL_ELEMENT sl_cf32 sl_to_complex(float re) { return sl_complex(re, 0); }

#else

#define SL_USER_BEGIN
#define SL_USER_END
#define SL_USER(name) name
#define SL_AUTO __auto_type
#define SL_IS_FLOAT(value) ((__typeof__(+(value)))0.5 != 0)

SL_ELEMENT sl_cf32 sl_as_it_is(sl_cf32 z) { return z; }
SL_ELEMENT sl_cf32 sl_from_real(float re) { return sl_complex(re, 0); }
#define sl_to_complex(value) _Generic(value, sl_cf32: sl_as_it_is, default: sl_from_real)(value)

/* C's own would cut a float or a long down to an int. */
#define abs(x) _Generic(+(x), float: fabsf, double: (fabs), int: (abs), default: labs)(x)

#endif
/* clang-format on */

/* As C converts, but a float saturates, and NaN becomes 0. */
#define SL_TO_INTEGER(T, least, most, value)                                                       \
    (!SL_IS_FLOAT(value)  ? (T)(value)                                                             \
     : (value) >= (most)  ? (T)(most)                                                              \
     : (value) <= (least) ? (T)(least)                                                             \
     : (value) == (value) ? (T)(value)                                                             \
                          : (T)0)

#endif
