#include "code/user.h"

#include <stdio.h>

const char sl_user_text[] = {
#include "code/user.jit.h.inc"
};

const sl_port sl_user_inputs[] = {
    {.name = "x", .help = "any dense frames"},
    {.name = "y", .help = "likewise", .optional = true},
    {.name = "z", .help = "likewise", .optional = true},
    {.name = "w", .help = "likewise", .optional = true},
    {0},
};

sl_status sl_user_choose_type(sl_node *node, sl_type to, sl_error *err)
{
    const sl_type type = sl_option_given(node, "to") ? to : node->in[0]->type;
    if (sl_type_is_complex(type) && type != SL_CF32)
        return sl_refuse_option(
            err, node, "to",
            "cannot make %s; put 'convert' before it, or give 'to' a real type or cf32",
            sl_type_name(type));
    if (type != node->out[0].type)
        node->out[0].video.bits = 0;
    node->out[0].type = type;
    return SL_OK;
}

sl_description sl_user_conversion(sl_type type, const char *name)
{
    sl_description c;
    const size_t bits = 8 * sl_type_bytes(type);
    if (type == SL_CF32)
        snprintf(c.text, sizeof c.text, "sl_to_complex(%s)", name);
    else if (sl_type_is_float(type))
        snprintf(c.text, sizeof c.text, "(%s)%s", sl_code_type(type), name);
    else if (sl_type_is_signed(type))
        snprintf(c.text, sizeof c.text, "SL_TO_INTEGER(int%zu_t, INT%zu_MIN, INT%zu_MAX, %s)", bits,
                 bits, bits, name);
    else
        snprintf(c.text, sizeof c.text, "SL_TO_INTEGER(uint%zu_t, 0, UINT%zu_MAX, %s)", bits, bits,
                 name);
    return c;
}

void sl_user_write_return(const sl_node *node, sl_code *code)
{
    sl_code_add(code, "    return %s;\n", sl_user_conversion(node->out[0].type, "sl_result").text);
}
