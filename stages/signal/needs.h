/* What the stages that work along time ask of their input. */
#ifndef SL_SIGNAL_NEEDS_H
#define SL_SIGNAL_NEEDS_H

#include "slipstream/stage.h"

static inline sl_status sl_need_floats(const sl_node *node, sl_error *err)
{
    if (sl_type_is_float(node->in[0]->type))
        return SL_OK;
    return sl_refuse(err, node, "needs f32, f64 or cf32, not %s; put 'convert' before it",
                     sl_type_name(node->in[0]->type));
}

static inline sl_status sl_need_reals(const sl_node *node, sl_error *err)
{
    const sl_type type = node->in[0]->type;
    if (!sl_type_is_complex(type))
        return SL_OK;
    return sl_refuse(err, node, "needs real numbers, not %s; put %s before it", sl_type_name(type),
                     type == SL_CF32 ? "'power'" : "'convert' and 'power'");
}

static inline sl_status sl_need_scalars(const sl_node *node, sl_error *err)
{
    if (sl_edge_elements(node->in[0]) == 1)
        return SL_OK;
    return sl_refuse(err, node, "needs scalars, not %s; put 'pick' before it",
                     sl_edge_describe(node->in[0]).text);
}

static inline sl_status sl_need_rate(const sl_node *node, sl_error *err)
{
    if (node->in[0]->rate > 0)
        return SL_OK;
    return sl_refuse(err, node,
                     "needs the rate of its input, which has none; give 'rate' in the source's "
                     "section, or --set read.rate=2.4M");
}

#endif
