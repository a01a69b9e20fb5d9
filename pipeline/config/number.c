#include "config/number.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIGITS = 60, EXACT_DIGITS = 19 };

/* digits * 10^tens * 2^twos. */
typedef struct {
    bool negative;
    char digits[MOST_DIGITS + 1]; /* with no zero at either end */
    int count;
    int64_t tens;
    int twos;
} decimal;

static const struct {
    const char *text;
    int tens, twos;
} prefixes[] = {{"Ki", 0, 10}, {"ki", 0, 10}, {"Mi", 0, 20}, {"Gi", 0, 30}, {"Ti", 0, 40},
                {"k", 3, 0},   {"K", 3, 0},   {"M", 6, 0},   {"G", 9, 0},   {"T", 12, 0}};

static const struct {
    const char *text;
    sl_unit unit;
    int tens;
} units[] = {{"", SL_UNIT_NONE, 0},
             {"B", SL_UNIT_BYTES, 0},
             {"Hz", SL_UNIT_HERTZ, 0},
             {"s", SL_UNIT_SECONDS, 0},
             {"ms", SL_UNIT_SECONDS, -3},
             {"us", SL_UNIT_SECONDS, -6},
             {"\u00b5s", SL_UNIT_SECONDS, -6},
             {"\u03bcs", SL_UNIT_SECONDS, -6},
             {"%", SL_UNIT_PERCENT, -2}};

static bool at_digit(sl_span text)
{
    return text.begin < text.end && isdigit((unsigned char)*text.begin);
}

/* True for a minus, which may be the typographer's or an en dash. */
static bool take_sign(sl_span *text)
{
    return !sl_span_take(text, "+") && (sl_span_take(text, "-") || sl_span_take(text, "\u2212") ||
                                        sl_span_take(text, "\u2013"));
}

/* Returns how many digits there were. */
static int64_t take_digits(sl_span *text, decimal *d)
{
    int64_t taken = 0;
    for (; at_digit(*text); text->begin++, taken++) {
        if (d->count == MOST_DIGITS)
            d->tens++;
        else if (d->count > 0 || *text->begin != '0')
            d->digits[d->count++] = *text->begin;
    }
    return taken;
}

static void take_exponent(sl_span *text, decimal *d)
{
    sl_span rest = *text;
    if (!sl_span_take(&rest, "e") && !sl_span_take(&rest, "E"))
        return;
    const bool negative = take_sign(&rest);
    if (!at_digit(rest))
        return;
    int64_t exponent = 0;
    for (; at_digit(rest); rest.begin++)
        if (exponent < INT32_MAX)
            exponent = 10 * exponent + (*rest.begin - '0');
    d->tens += negative ? -exponent : exponent;
    *text = rest;
}

static bool take_decimal(sl_span *text, decimal *d)
{
    d->negative = take_sign(text);
    const int64_t before = take_digits(text, d);
    const int64_t after = sl_span_take(text, ".") ? take_digits(text, d) : 0;
    d->tens -= after;
    for (; d->count > 0 && d->digits[d->count - 1] == '0'; d->tens++)
        d->digits[--d->count] = '\0';
    take_exponent(text, d);
    return before + after > 0;
}

static bool take_prefix(sl_span *suffix, decimal *d)
{
    for (size_t i = 0; i < sizeof prefixes / sizeof *prefixes; i++) {
        if (sl_span_take(suffix, prefixes[i].text)) {
            d->tens += prefixes[i].tens;
            d->twos = prefixes[i].twos;
            sl_span_take_blanks(suffix);
            return true;
        }
    }
    return false;
}

static sl_unit apply_suffix(sl_span suffix, decimal *d)
{
    const bool prefixed = take_prefix(&suffix, d);
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        sl_span rest = suffix;
        if (!sl_span_take(&rest, units[i].text) || rest.begin != rest.end)
            continue;
        d->tens += units[i].tens;
        if (!prefixed || units[i].unit == SL_UNIT_BYTES || units[i].unit == SL_UNIT_HERTZ)
            return units[i].unit;
        return units[i].unit == SL_UNIT_NONE ? SL_UNIT_PREFIX : SL_UNIT_UNKNOWN;
    }
    return SL_UNIT_UNKNOWN;
}

/* Multiplies by factor^power. False if the result overflows or is not whole. `*n` is not 0. */
static bool scale(uint64_t *n, unsigned factor, int64_t power)
{
    for (; power < 0; power++) {
        if (*n % factor)
            return false;
        *n /= factor;
    }
    for (; power > 0; power--)
        if (__builtin_mul_overflow(*n, factor, n))
            return false;
    return true;
}

static bool to_whole(const decimal *d, int64_t *whole)
{
    if (d->count == 0)
        return true;
    if (d->count > EXACT_DIGITS)
        return false;
    uint64_t n = strtoull(d->digits, NULL, 10);
    if (!scale(&n, 5, d->tens) || !scale(&n, 2, d->tens + d->twos) ||
        n > (uint64_t)INT64_MAX + d->negative)
        return false;
    *whole = d->negative ? -(int64_t)(n - 1) - 1 : (int64_t)n;
    return true;
}

/* The text has no decimal point, which strtod would take from the locale. */
static double to_double(const decimal *d)
{
    char text[MOST_DIGITS + 32];
    snprintf(text, sizeof text, "%s0%se%lld", d->negative ? "-" : "", d->digits,
             (long long)d->tens);
    return ldexp(strtod(text, NULL), d->twos);
}

bool sl_number_parse(sl_span text, sl_number *number)
{
    decimal d = {0};
    text = sl_span_trim(text);
    if (!take_decimal(&text, &d))
        return false;
    *number = (sl_number){.suffix = sl_span_trim(text)};
    number->unit = apply_suffix(number->suffix, &d);
    number->value = to_double(&d);
    number->is_whole = to_whole(&d, &number->whole);
    return true;
}
