/* Arrays of any integer type, read as counts or positions. */
#ifndef SL_STAGES_INDICES_H
#define SL_STAGES_INDICES_H

#include "slipstream/stage.h"

typedef struct {
    const void *data;
    sl_type type;
} sl_indices;

static inline sl_indices sl_input_indices(const sl_work *work, int input)
{
    const sl_indices indices = {work->in[input].data, work->node->in[input]->type};
    return indices;
}

/* Negative values come out as 2^63 or more, so one comparison checks both ends of a range. */
SL_ELEMENT uint64_t sl_index_at(sl_indices indices, int64_t i)
{
    switch (indices.type) {
#define SL_CASE(constant, T)                                                                       \
    case constant:                                                                                 \
        return (uint64_t)((const T *)indices.data)[i];
        SL_EACH_INTEGER_TYPE(SL_CASE)
#undef SL_CASE
    default:
        return 0;
    }
}

static inline sl_status sl_check_indices(const sl_node *node, int input, sl_error *err)
{
    const sl_type type = node->in[input]->type;
    if (sl_type_is_float(type) || sl_type_is_complex(type))
        return sl_refuse(err, node, "needs integers as '%s', not %s; put 'convert' before it",
                         node->stage->inputs[input].name, sl_type_name(type));
    return SL_OK;
}

#endif
