#include "io/decimal.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef __uint128_t u128;

/* 10^k is nearly mantissa * 2^exponent, with the mantissa's top bit at TOP_BIT. */
enum { MOST_POWER = 330, TOP_BIT = 123 };
typedef struct {
    u128 mantissa;
    int exponent;
} power;

static power powers[2 * MOST_POWER + 1];
static pthread_once_t powers_once = PTHREAD_ONCE_INIT;

static power normalized(u128 mantissa, int exponent)
{
    for (; mantissa >> (TOP_BIT + 1); exponent++)
        mantissa >>= 1;
    return (power){mantissa, exponent};
}

static void compute_powers(void)
{
    power *ten_to = powers + MOST_POWER;
    ten_to[0] = (power){(u128)1 << TOP_BIT, -TOP_BIT};
    for (int k = 1; k <= MOST_POWER; k++) {
        ten_to[k] = normalized(ten_to[k - 1].mantissa * 10, ten_to[k - 1].exponent);
        ten_to[-k] = normalized(ten_to[1 - k].mantissa * 16 / 10, ten_to[1 - k].exponent - 4);
    }
}

/* n * mantissa / 2^64 */
static u128 scaled(uint64_t n, u128 mantissa)
{
    return n * (mantissa >> 64) + ((n * (u128)(uint64_t)mantissa) >> 64);
}

typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

/*
 * The shortest decimal that rounds to mantissa * 2^exponent. The span of such numbers is scaled so
 * that it is 10 to 100 wide, and digits are dropped while a whole number still lies inside. It is
 * narrowed by 2^-20 at each end, which covers the error of the powers and lets a reader go to f32
 * by way of f64. Below a power of two the neighbour is half as far.
 */
static decimal shortest(uint64_t mantissa, int exponent, bool is_power_of_two)
{
    pthread_once(&powers_once, compute_powers);
    int k = 1 - ((exponent * 315653) >> 20); /* 1 - floor(exponent * log10(2)) */
    power ten = powers[MOST_POWER + k];
    int fraction_bits = 2 - 64 - exponent - ten.exponent;
    u128 margin = (u128)1 << (fraction_bits - 20);
    u128 below = scaled(4 * mantissa - (is_power_of_two ? 1 : 2), ten.mantissa);
    u128 above = scaled(4 * mantissa + 2, ten.mantissa);
    uint64_t too_low = (uint64_t)((below + margin) >> fraction_bits);
    uint64_t highest = (uint64_t)((above - margin) >> fraction_bits);
    uint64_t twice = (uint64_t)(scaled(4 * mantissa, ten.mantissa) >> (fraction_bits - 1));

    for (; highest / 10 > too_low / 10; k--) {
        too_low /= 10;
        highest /= 10;
        twice /= 10;
    }
    uint64_t nearest = (twice + 1) / 2;
    return (decimal){nearest <= too_low ? too_low + 1 : nearest > highest ? highest : nearest, -k};
}

static char *print_unsigned(char *to, uint64_t n)
{
    char digits[40]; /* the second half lets the copy have a fixed length */
    char *first = digits + 20;
    do {
        *--first = (char)('0' + n % 10);
        n /= 10;
    } while (n > 0);
    memcpy(to, first, 20);
    return to + (digits + 20 - first);
}

static char *print_signed(char *to, int64_t n)
{
    if (n < 0)
        *to++ = '-';
    return print_unsigned(to, n < 0 ? -(uint64_t)n : (uint64_t)n);
}

static char *print_zeros(char *to, int count)
{
    memset(to, '0', (size_t)count);
    return to + count;
}

static char *lay_out(char *to, decimal number)
{
    char digits[20];
    int count = (int)(print_unsigned(digits, number.digits) - digits);
    int whole = count + number.exponent; /* digits before the point */
    if (whole < -3 || whole > 16) {
        *to++ = digits[0];
        if (count > 1)
            to = mempcpy(mempcpy(to, ".", 1), digits + 1, (size_t)count - 1);
        to = mempcpy(to, whole > 0 ? "e+0" : "e-0", abs(whole - 1) < 10 ? 3 : 2);
        char exponent[20];
        char *end = print_unsigned(exponent, (uint64_t)abs(whole - 1));
        return mempcpy(to, exponent, (size_t)(end - exponent));
    }
    if (whole <= 0)
        return mempcpy(print_zeros(mempcpy(to, "0.", 2), -whole), digits, (size_t)count);
    if (whole >= count)
        return mempcpy(print_zeros(mempcpy(to, digits, (size_t)count), whole - count), ".0", 2);
    to = mempcpy(mempcpy(to, digits, (size_t)whole), ".", 1);
    return mempcpy(to, digits + whole, (size_t)(count - whole));
}

static char *print_float(char *to, uint64_t bits, int fraction_bits, int exponent_bits)
{
    uint64_t fraction = bits & ((UINT64_C(1) << fraction_bits) - 1);
    int top = (1 << exponent_bits) - 1, biased = (int)(bits >> fraction_bits) & top;
    if (biased == top && fraction != 0)
        return mempcpy(to, "nan", 3);
    if (bits >> (fraction_bits + exponent_bits))
        *to++ = '-';
    if (biased == top || (biased == 0 && fraction == 0))
        return mempcpy(to, biased ? "inf" : "0.0", 3);
    uint64_t mantissa = biased ? fraction | UINT64_C(1) << fraction_bits : fraction;
    int exponent = (biased ? biased : 1) - top / 2 - fraction_bits;
    return lay_out(to, shortest(mantissa, exponent, fraction == 0 && biased > 1));
}

char *sl_print_decimal(char *to, sl_type type, const void *value)
{
    uint32_t bits32;
    uint64_t bits64;
    switch (type) {
#define PRINT_INTEGER(constant, integer)                                                           \
    case constant: {                                                                               \
        integer n;                                                                                 \
        memcpy(&n, value, sizeof n);                                                               \
        return n > 0 ? print_unsigned(to, (uint64_t)n) : print_signed(to, (int64_t)n);             \
    }
        SL_EACH_INTEGER_TYPE(PRINT_INTEGER)
    case SL_F32:
        memcpy(&bits32, value, sizeof bits32);
        return print_float(to, bits32, 23, 8);
    default:
        memcpy(&bits64, value, sizeof bits64);
        return print_float(to, bits64, 52, 11);
    }
}
