/* The start of all code compiled at run time: the same names, with one meaning, on both sides. */
#ifdef __CUDACC_RTC__

typedef signed char int8_t, int_least8_t, int_fast8_t;
typedef unsigned char uint8_t, uint_least8_t, uint_fast8_t;
typedef short int16_t, int_least16_t;
typedef unsigned short uint16_t, uint_least16_t;
typedef int int32_t, int_least32_t;
typedef unsigned uint32_t, uint_least32_t;
typedef long int64_t, int_least64_t, int_fast16_t, int_fast32_t, int_fast64_t, intptr_t, intmax_t;
typedef unsigned long uint64_t, uint_least64_t, uint_fast16_t, uint_fast32_t, uint_fast64_t,
    uintptr_t, uintmax_t;
typedef float float_t;
typedef double double_t;
typedef bool _Bool;

#define INT64_C(n) n##L
#define UINT64_C(n) n##UL
#define INT32_C(n) n
#define UINT32_C(n) n##U
#define INT16_C(n) n
#define UINT16_C(n) n
#define INT8_C(n) n
#define UINT8_C(n) n
#define INTMAX_C INT64_C
#define UINTMAX_C UINT64_C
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
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define UINTMAX_MAX UINT64_MAX
#define CHAR_BIT 8
#define SCHAR_MIN INT8_MIN
#define SCHAR_MAX INT8_MAX
#define UCHAR_MAX UINT8_MAX
#define SHRT_MIN INT16_MIN
#define SHRT_MAX INT16_MAX
#define USHRT_MAX UINT16_MAX
#define INT_MIN INT32_MIN
#define INT_MAX INT32_MAX
#define UINT_MAX UINT32_MAX
#define LONG_MIN INT64_MIN
#define LONG_MAX INT64_MAX
#define ULONG_MAX UINT64_MAX
#define LLONG_MIN (-LLONG_MAX - 1)
#define LLONG_MAX 9223372036854775807LL
#define ULLONG_MAX 18446744073709551615ULL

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
    template <typename A> __device__ auto name(A a)                                                \
    {                                                                                              \
        return name(double(a));                                                                    \
    }
/* clang-format off */
SL_MIXED(atan2) SL_MIXED(copysign) SL_MIXED(fdim) SL_MIXED(fmax) SL_MIXED(fmin) SL_MIXED(fmod)
SL_MIXED(hypot) SL_MIXED(nextafter) SL_MIXED(pow) SL_MIXED(remainder)
SL_WHOLE(acos) SL_WHOLE(acosh) SL_WHOLE(asin) SL_WHOLE(asinh) SL_WHOLE(atan) SL_WHOLE(atanh)
SL_WHOLE(cbrt) SL_WHOLE(ceil) SL_WHOLE(cos) SL_WHOLE(cosh) SL_WHOLE(erf) SL_WHOLE(erfc)
SL_WHOLE(exp) SL_WHOLE(exp2) SL_WHOLE(expm1) SL_WHOLE(fabs) SL_WHOLE(floor) SL_WHOLE(lgamma)
SL_WHOLE(log) SL_WHOLE(log10) SL_WHOLE(log1p) SL_WHOLE(log2) SL_WHOLE(nearbyint) SL_WHOLE(rint)
SL_WHOLE(round) SL_WHOLE(sin) SL_WHOLE(sinh) SL_WHOLE(sqrt) SL_WHOLE(tan) SL_WHOLE(tanh)
SL_WHOLE(tgamma) SL_WHOLE(trunc) SL_WHOLE(ilogb) SL_WHOLE(llrint) SL_WHOLE(llround) SL_WHOLE(logb)
SL_WHOLE(lrint) SL_WHOLE(lround)
template <typename A> __device__ double frexp(A a, int *n) { return frexp(double(a), n); }
template <typename A> __device__ double ldexp(A a, int n) { return ldexp(double(a), n); }
template <typename A> __device__ double scalbn(A a, int n) { return scalbn(double(a), n); }
template <typename A, typename B, typename C> __device__ double fma(A a, B b, C c)
{
    return fma(double(a), double(b), double(c));
}
inline __device__ long abs(unsigned a) { return a; }
inline __device__ long abs(unsigned long a) { return labs(a); }

/* What CUDA lacks. */
enum { FP_NAN, FP_INFINITE, FP_ZERO, FP_SUBNORMAL, FP_NORMAL };
template <typename A> __device__ int fpclassify(A a)
{
    const A least = sizeof a == sizeof(float) ? FLT_MIN : DBL_MIN;
    return isnan(a) ? FP_NAN : isinf(a) ? FP_INFINITE : a == 0 ? FP_ZERO
           : fabs(a) < least ? FP_SUBNORMAL : FP_NORMAL;
}
#define isnormal(a) (fpclassify(a) == FP_NORMAL)
#define isgreater(a, b) ((a) > (b))
#define isgreaterequal(a, b) ((a) >= (b))
#define isless(a, b) ((a) < (b))
#define islessequal(a, b) ((a) <= (b))
inline __device__ bool islessgreater(double a, double b) { return a < b || a > b; }
inline __device__ bool isunordered(double a, double b) { return isnan(a) || isnan(b); }
/* clang-format on */

#else

/* GCC 12.1 and 12.2 fuse the multiplies and adds of a complex product, whatever they are told. */
#if defined(__x86_64__) && __GNUC__ == 12 && __GNUC_MINOR__ < 3
#pragma GCC target("no-avx512f,no-fma")
#endif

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

/* What NVRTC, which compiles C++, would refuse. */
#pragma GCC diagnostic error "-Wimplicit-function-declaration"
#pragma GCC diagnostic error "-Wint-conversion"
#pragma GCC diagnostic error "-Wincompatible-pointer-types"
#pragma GCC diagnostic error "-Wpointer-sign"
#pragma GCC diagnostic error "-Wreturn-type"
#pragma GCC diagnostic error "-Wvla"
#ifndef __clang__
#pragma GCC diagnostic error "-Wdiscarded-qualifiers"
#endif

#define SL_EXPORT __attribute__((visibility("default")))

#endif
