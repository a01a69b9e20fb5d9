/* Turns the options of `compact` into a run of keys, exactly, by bisecting the values of a type. */
#include "core/compact.h"

#include <math.h>
#include <string.h>

/* The values of a type, NaN left out, in rising order: rank r has the key `lowest + r`. */
typedef struct {
    sl_type type;
    uint64_t all, sign, flip; /* masks of bits */
    uint64_t lowest, last_rank;
} ordering;

static ordering ordering_of(sl_type type)
{
    ordering o = {.type = type, .sign = UINT64_C(1) << (8 * sl_type_bytes(type) - 1)};
    o.all = o.sign | (o.sign - 1);
    o.lowest = sl_type_is_signed(type) ? o.sign : 0;
    o.last_rank = o.all;
    if (sl_type_is_float(type)) {
        const uint64_t infinity = type == SL_F32 ? 0x7f800000 : UINT64_C(0x7ff0000000000000);
        o.flip = o.sign - 1;
        o.lowest = (o.sign | infinity) ^ o.flip;
        o.last_rank = 2 * infinity + 1;
    }
    return o;
}

static double value_at(const ordering *o, uint64_t rank)
{
    const uint64_t key = (o->lowest + rank) & o->all;
    const uint64_t bits = key & o->sign ? key ^ o->flip : key;
    switch (o->type) {
#define CASE(constant, T)                                                                          \
    case constant: {                                                                               \
        T value;                                                                                   \
        memcpy(&value, &bits, sizeof value);                                                       \
        return (double)value;                                                                      \
    }
        SL_EACH_REAL_TYPE(CASE)
#undef CASE
    default:
        return 0;
    }
}

/* The lowest rank whose value is above `bound`; the last one's is. */
static uint64_t first_above(const ordering *o, double bound)
{
    uint64_t low = 0, high = o->last_rank;
    while (low < high) {
        const uint64_t middle = low + (high - low) / 2;
        if (value_at(o, middle) > bound)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

compact_test sl_compact_test_between(sl_type type, const double *above, const double *below)
{
    const ordering o = ordering_of(type);
    const compact_test nothing = {.count = 0}, everything = {.count = 1};
    const double highest = value_at(&o, o.last_rank);
    if (above && !(highest > *above))
        return nothing;
    const uint64_t first = above ? first_above(&o, *above) : 0;
    /* Not to be below a bound is to be above the f64 before it. */
    const uint64_t end = below && highest >= *below ? first_above(&o, nextafter(*below, -INFINITY))
                                                    : o.last_rank + 1;
    if (below && !(value_at(&o, first) < *below))
        return nothing;
    if (end - first - 1 == o.all)
        return everything;
    return (compact_test){o.flip, o.lowest + first, o.all, end - first};
}

compact_test sl_compact_test_nonzero(sl_type type)
{
    const ordering o = ordering_of(type);
    if (sl_type_is_float(type)) /* with the sign ignored: above zero, up to infinity */
        return (compact_test){.first = 1, .keep = o.sign - 1, .count = o.last_rank / 2};
    return (compact_test){.first = 1, .keep = o.all, .count = o.all};
}
