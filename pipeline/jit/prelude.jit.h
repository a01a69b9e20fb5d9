/* The start of all code compiled at run time: the same names, with one meaning, on both sides. */
#ifdef __CUDACC_RTC__

typedef signed char int8_t;
typedef unsigned char uint8_t;
typedef short int16_t;
typedef unsigned short uint16_t;
typedef int int32_t;
typedef unsigned uint32_t;
typedef long int64_t, intptr_t, intmax_t;
typedef unsigned long uint64_t, uintptr_t, uintmax_t;

#define INT64_C(n) n##L
#define UINT64_C(n) n##UL
#define INT32_C(n) n
#define UINT32_C(n) n##U
#define INT8_MIN (-128)
#define INT8_MAX 127
#define UINT8_MAX 255
#define INT16_MIN (-32768)
#define INT16_MAX 32767
#define UINT16_MAX 65535
#define INT32_MIN (-INT32_MAX - 1)
#define INT32_MAX 2147483647
#define UINT32_MAX 4294967295U
#define INT64_MIN (-INT64_MAX - 1)
#define INT64_MAX 9223372036854775807L
#define UINT64_MAX 18446744073709551615UL
#define SIZE_MAX UINT64_MAX
#define INT_MIN INT32_MIN
#define INT_MAX INT32_MAX
#define UINT_MAX UINT32_MAX

#define INFINITY __int_as_float(0x7f800000)
#define NAN __int_as_float(0x7fc00000)
#define HUGE_VALF INFINITY
#define HUGE_VAL ((double)INFINITY)
#define FLT_MIN 0x1p-126F
#define FLT_MAX 0x1.fffffep127F
#define FLT_EPSILON 0x1p-23F
#define DBL_MIN 0x1p-1022
#define DBL_MAX 0x1.fffffffffffffp1023
#define DBL_EPSILON 0x1p-52
#define M_E 2.71828182845904523536
#define M_LOG2E 1.44269504088896340736
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_1_PI 0.31830988618379067154
#define M_2_PI (2 * M_1_PI)
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 (M_SQRT2 / 2)

#define restrict __restrict__

/* C takes any mix of numbers; C++ would find these calls ambiguous. */
#define SL_MIXED(name)                                                                             \
    template <typename A, typename B> __device__ double name(A a, B b)                             \
    {                                                                                              \
        return name(double(a), double(b));                                                         \
    }
#define SL_WHOLE(name)                                                                             \
    template <typename A> __device__ double name(A a)                                              \
    {                                                                                              \
        return name(double(a));                                                                    \
    }
/* clang-format off */
SL_MIXED(atan2) SL_MIXED(copysign) SL_MIXED(fdim) SL_MIXED(fmax) SL_MIXED(fmin) SL_MIXED(fmod)
SL_MIXED(hypot) SL_MIXED(pow) SL_MIXED(remainder)
SL_WHOLE(acos) SL_WHOLE(acosh) SL_WHOLE(asin) SL_WHOLE(asinh) SL_WHOLE(atan) SL_WHOLE(atanh)
SL_WHOLE(cbrt) SL_WHOLE(ceil) SL_WHOLE(cos) SL_WHOLE(cosh) SL_WHOLE(erf) SL_WHOLE(erfc)
SL_WHOLE(exp) SL_WHOLE(exp2) SL_WHOLE(expm1) SL_WHOLE(fabs) SL_WHOLE(floor) SL_WHOLE(lgamma)
SL_WHOLE(log) SL_WHOLE(log10) SL_WHOLE(log1p) SL_WHOLE(log2) SL_WHOLE(nearbyint) SL_WHOLE(rint)
SL_WHOLE(round) SL_WHOLE(sin) SL_WHOLE(sinh) SL_WHOLE(sqrt) SL_WHOLE(tan) SL_WHOLE(tanh)
SL_WHOLE(tgamma) SL_WHOLE(trunc)
/* clang-format on */

#else

#include <float.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <tgmath.h> /* so that sqrt of a float is a float, as in C++ */
#undef I
#undef complex

#define SL_EXPORT __attribute__((visibility("default")))

#endif
