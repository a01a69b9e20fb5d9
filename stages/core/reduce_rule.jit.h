/*
 * The arithmetic of mean, sum, min and max. Each value is lifted to a total, totals combine, and
 * the last total is finished. Zero is always the total of nothing.
 *
 * Integers are read as unsigned. Flipping the sign bit keeps their order, and adds a constant to
 * each that finishing takes off again. Flipping every bit reverses the order, so a minimum is the
 * greatest key too. Floats map to such keys, with NaN the greatest of all.
 */
#ifndef SL_REDUCE_RULE_H
#define SL_REDUCE_RULE_H

#include "slipstream/element.jit.h"

#include <string.h>

typedef enum { REDUCE_MEAN, REDUCE_SUM, REDUCE_MIN, REDUCE_MAX } reduce_operation;

/* Which member of a total is in use, and how two combine. */
typedef enum { REDUCE_ADD_WHOLE, REDUCE_ADD_REAL, REDUCE_GREATEST } reduce_method;

typedef union {
    uint64_t whole;
    double real;
} reduce_total;

/* Calls X(kind, method, type of a value, type of a running total, lift) for each inner loop. */
#define REDUCE_EACH_KIND(X)                                                                        \
    X(REDUCE_WHOLE_8, REDUCE_ADD_WHOLE, uint8_t, uint64_t, reduce_flip_8)                          \
    X(REDUCE_WHOLE_16, REDUCE_ADD_WHOLE, uint16_t, uint64_t, reduce_flip_16)                       \
    X(REDUCE_WHOLE_32, REDUCE_ADD_WHOLE, uint32_t, uint64_t, reduce_flip_32)                       \
    X(REDUCE_WHOLE_64, REDUCE_ADD_WHOLE, uint64_t, uint64_t, reduce_flip_64)                       \
    X(REDUCE_REAL_32, REDUCE_ADD_REAL, uint32_t, double, reduce_real_32)                           \
    X(REDUCE_REAL_64, REDUCE_ADD_REAL, uint64_t, double, reduce_real_64)                           \
    X(REDUCE_REAL_F32, REDUCE_ADD_REAL, float, double, REDUCE_UNCHANGED)                           \
    X(REDUCE_REAL_F64, REDUCE_ADD_REAL, double, double, REDUCE_UNCHANGED)                          \
    X(REDUCE_KEY_8, REDUCE_GREATEST, uint8_t, uint8_t, reduce_flip_8)                              \
    X(REDUCE_KEY_16, REDUCE_GREATEST, uint16_t, uint16_t, reduce_flip_16)                          \
    X(REDUCE_KEY_32, REDUCE_GREATEST, uint32_t, uint32_t, reduce_flip_32)                          \
    X(REDUCE_KEY_64, REDUCE_GREATEST, uint64_t, uint64_t, reduce_flip_64)                          \
    X(REDUCE_KEY_F32, REDUCE_GREATEST, float, uint32_t, reduce_key_f32)                            \
    X(REDUCE_KEY_F64, REDUCE_GREATEST, double, uint64_t, reduce_key_f64)

#define REDUCE_CONSTANT(kind, ...) kind,
typedef enum { REDUCE_EACH_KIND(REDUCE_CONSTANT) } reduce_kind;
#undef REDUCE_CONSTANT

typedef struct {
    reduce_kind kind;
    reduce_method method;
    uint64_t flip; /* the bits to flip in each value */
    bool divides;  /* by the count, for a mean */
    sl_type result;
    int value_bytes, result_bytes;
} reduce_rule;

#define REDUCE_COMBINE(method, a, b)                                                               \
    ((method) != REDUCE_GREATEST ? (a) + (b) : (a) > (b) ? (a) : (b))

#define REDUCE_UNCHANGED(x, flip) ((void)(flip), (x))

SL_ELEMENT uint8_t reduce_flip_8(uint8_t x, uint64_t flip)
{
    return x ^ (uint8_t)flip;
}

SL_ELEMENT uint16_t reduce_flip_16(uint16_t x, uint64_t flip)
{
    return x ^ (uint16_t)flip;
}

SL_ELEMENT uint32_t reduce_flip_32(uint32_t x, uint64_t flip)
{
    return x ^ (uint32_t)flip;
}

SL_ELEMENT uint64_t reduce_flip_64(uint64_t x, uint64_t flip)
{
    return x ^ flip;
}

SL_ELEMENT double reduce_real_32(uint32_t x, uint64_t flip)
{
    return flip ? (double)(int32_t)x : (double)x;
}

SL_ELEMENT double reduce_real_64(uint64_t x, uint64_t flip)
{
    return flip ? (double)(int64_t)x : (double)x;
}

/* A negative float falls as its other bits rise, so those are turned round. Its own inverse. */
SL_ELEMENT uint64_t reduce_order_64(uint64_t bits)
{
    return bits ^ ((0 - (bits >> 63)) >> 1);
}

SL_ELEMENT uint32_t reduce_order_32(uint32_t bits)
{
    return bits ^ ((0 - (bits >> 31)) >> 1);
}

SL_ELEMENT uint32_t reduce_key_f32(float x, uint64_t flip)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (reduce_order_32(bits) ^ (uint32_t)flip) | (x != x ? UINT32_MAX : 0);
}

SL_ELEMENT uint64_t reduce_key_f64(double x, uint64_t flip)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return (reduce_order_64(bits) ^ flip) | (x != x ? UINT64_MAX : 0);
}

SL_ELEMENT reduce_total reduce_of_whole(uint64_t whole)
{
    reduce_total total;
    total.whole = whole;
    return total;
}

SL_ELEMENT reduce_total reduce_of_real(double real)
{
    reduce_total total;
    total.real = real;
    return total;
}

/* A running total, in the form in which it is kept in memory. */
#define REDUCE_KEEP(method, running)                                                               \
    ((method) == REDUCE_ADD_REAL ? reduce_of_real((double)(running))                               \
                                 : reduce_of_whole((uint64_t)(running)))

SL_ELEMENT reduce_total reduce_merge(reduce_method method, reduce_total a, reduce_total b)
{
    if (method == REDUCE_ADD_REAL)
        a.real += b.real;
    else
        a.whole = REDUCE_COMBINE(method, a.whole, b.whole);
    return a;
}

SL_ELEMENT void reduce_finish_whole(const reduce_rule *rule, uint64_t total, int64_t count,
                                    void *out, int64_t i)
{
    const uint64_t sum = total - (uint64_t)count * rule->flip;
    if (rule->divides)
        ((float *)out)[i] = (float)((double)(int64_t)sum / (double)count);
    else
        ((uint64_t *)out)[i] = sum;
}

SL_ELEMENT void reduce_finish_real(const reduce_rule *rule, double sum, int64_t count, void *out,
                                   int64_t i)
{
    const double result = rule->divides ? sum / (double)count : sum;
    if (rule->result == SL_F32)
        ((float *)out)[i] = (float)result;
    else
        ((double *)out)[i] = result;
}

SL_ELEMENT void reduce_finish_key(const reduce_rule *rule, uint64_t key, void *out, int64_t i)
{
    const uint64_t bits = key ^ rule->flip;
    if (rule->result_bytes == 1)
        ((uint8_t *)out)[i] = (uint8_t)bits;
    else if (rule->result_bytes == 2)
        ((uint16_t *)out)[i] = (uint16_t)bits;
    else if (rule->result_bytes == 4)
        ((uint32_t *)out)[i] =
            rule->result == SL_F32 ? reduce_order_32((uint32_t)bits) : (uint32_t)bits;
    else
        ((uint64_t *)out)[i] = rule->result == SL_F64 ? reduce_order_64(bits) : bits;
}

/* Writes out[i] from the total of `count` values. */
SL_ELEMENT void reduce_finish(const reduce_rule *rule, reduce_total total, int64_t count, void *out,
                              int64_t i)
{
    if (rule->method == REDUCE_ADD_WHOLE)
        reduce_finish_whole(rule, total.whole, count, out, i);
    else if (rule->method == REDUCE_ADD_REAL)
        reduce_finish_real(rule, total.real, count, out, i);
    else
        reduce_finish_key(rule, total.whole, out, i);
}

#endif
