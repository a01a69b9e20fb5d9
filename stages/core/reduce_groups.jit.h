/* A batch as a matrix, whose rows are reduced in groups. */
#ifndef SL_REDUCE_GROUPS_JIT_H
#define SL_REDUCE_GROUPS_JIT_H

#include "core/reduce_rule.jit.h"

/* Group g is the `length` rows from g * advance - pending, as far as the matrix has them. Only the
 * first and the last may be cut short. */
typedef struct {
    int64_t count;
    int64_t length, advance, pending;
    int64_t rows; /* in the matrix */
} reduce_groups;

typedef struct {
    int64_t begin, end;
} reduce_span;

SL_ELEMENT reduce_span reduce_span_of(const reduce_groups *groups, int64_t g)
{
    const int64_t begin = g * groups->advance - groups->pending;
    const reduce_span span = {sl_max(begin, 0), sl_min(begin + groups->length, groups->rows)};
    return span;
}

typedef struct {
    reduce_rule rule;
    const void *in; /* [groups.rows][width] */
    int64_t width;  /* a complex number is two columns */
    reduce_groups groups;
    void *out;                 /* [groups.count][width]; only whole groups are written */
    reduce_total *head, *tail; /* [width]: the first group, and a later one, if cut short */
} sl_reduction;

/* Where the totals of group g go, or NULL if it is whole. */
SL_ELEMENT reduce_total *reduce_unfinished(const sl_reduction *r, int64_t g)
{
    const reduce_span span = reduce_span_of(&r->groups, g);
    if (span.end - span.begin == r->groups.length)
        return NULL;
    return g == 0 ? r->head : r->tail;
}

#ifdef __CUDACC__
template <reduce_kind> struct reduce_arithmetic;
#define ARITHMETIC(kind, its_method, ItsValue, ItsTotal, its_lift)                                 \
    template <> struct reduce_arithmetic<kind> {                                                   \
        using Value = ItsValue;                                                                    \
        using Total = ItsTotal;                                                                    \
        static constexpr reduce_method method = its_method;                                        \
        static __device__ auto lift(Value x, uint64_t flip)                                        \
        {                                                                                          \
            return its_lift(x, flip);                                                              \
        }                                                                                          \
    };
REDUCE_EACH_KIND(ARITHMETIC)
#undef ARITHMETIC
#endif

#endif
