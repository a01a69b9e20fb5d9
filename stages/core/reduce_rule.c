/* Chooses the arithmetic for an operation and a type. */
#include "core/reduce_rows.h"

/* The kinds for integers are listed by size. */
static reduce_kind by_size(reduce_kind of_8_bits, sl_type type)
{
    return (reduce_kind)(of_8_bits + __builtin_ctzl(sl_type_bytes(type)));
}

static uint64_t sign_bit(sl_type type)
{
    return sl_type_is_signed(type) ? UINT64_C(1) << (8 * sl_type_bytes(type) - 1) : 0;
}

static reduce_rule extreme_rule(reduce_operation operation, sl_type type)
{
    reduce_rule rule = {.method = REDUCE_GREATEST, .result = type};
    rule.flip = operation == REDUCE_MIN ? ~sign_bit(type) : sign_bit(type);
    if (sl_type_is_float(type))
        rule.kind = type == SL_F32 ? REDUCE_KEY_F32 : REDUCE_KEY_F64;
    else
        rule.kind = by_size(REDUCE_KEY_8, type);
    return rule;
}

static reduce_rule adding_rule(reduce_operation operation, sl_type type)
{
    reduce_rule rule = {.method = REDUCE_ADD_REAL, .divides = operation == REDUCE_MEAN};
    if (sl_type_is_float(type)) {
        rule.kind = type == SL_F32 ? REDUCE_REAL_F32 : REDUCE_REAL_F64;
        rule.result = type;
        return rule;
    }
    rule.flip = sign_bit(type);
    rule.result = rule.divides ? SL_F32 : sl_type_is_signed(type) ? SL_I64 : SL_U64;
    if (rule.divides && sl_type_bytes(type) >= 4) {
        /* A sum may wrap round, as NumPy's does; a mean may not. */
        rule.kind = sl_type_bytes(type) == 4 ? REDUCE_REAL_32 : REDUCE_REAL_64;
    } else {
        rule.kind = by_size(REDUCE_WHOLE_8, type);
        rule.method = REDUCE_ADD_WHOLE;
    }
    return rule;
}

reduce_rule sl_reduce_rule(reduce_operation operation, sl_type type)
{
    const bool adds = operation == REDUCE_MEAN || operation == REDUCE_SUM;
    reduce_rule rule = adds ? adding_rule(operation, type) : extreme_rule(operation, type);
    rule.value_bytes = (int)sl_type_bytes(type);
    rule.result_bytes = (int)sl_type_bytes(rule.result);
    return rule;
}
