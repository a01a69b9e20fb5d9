#include "code/user.h"
#include "core/axes.h"
#include "core/spectrum.h"

typedef struct {
    const char *expr;
    sl_type to;
} map_options;

static const sl_option map_option_table[] = {
    {.name = "expr",
     .type = SL_OPTION_TEXT,
     .offset = offsetof(map_options, expr),
     .required = true,
     .help = "a C expression in x, y, z, w and i, the index within the flattened frame"},
    {.name = "to",
     .type = SL_OPTION_TYPE,
     .offset = offsetof(map_options, to),
     .help = "the type of the result; that of x if left out"},
    {0},
};

static sl_status map_shape(sl_node *node, sl_error *err)
{
    const sl_edge *widest = node->in[0];
    for (int i = 1; i < node->inputs; i++) {
        const sl_edge *in = node->in[i];
        if (sl_edge_elements(in) == 1)
            continue;
        if (sl_edge_elements(widest) == 1)
            widest = in;
        if (!sl_shapes_equal(&in->shape, &widest->shape))
            return sl_refuse_option(err, node, "from",
                                    "needs inputs of one shape, or scalars, but has %s and %s",
                                    sl_edge_describe(widest).text, sl_edge_describe(in).text);
        if (sl_edge_is_spectrum(in) && !sl_edge_is_spectrum(widest))
            widest = in; /* a mask times a spectrum is still that spectrum */
    }
    node->out[0] = *widest;
    node->out[0].rate = node->in[0]->rate > 0 ? node->in[0]->rate : widest->rate;
    return sl_user_choose_type(node, ((const map_options *)node->options)->to, err);
}

/* Only here, since a kernel's file may well define its own. */
static const char least_and_greatest[] = "#define min(a, b) ((b) < (a) ? (b) : (a))\n"
                                         "#define max(a, b) ((b) > (a) ? (b) : (a))\n";

static void map_write(const sl_node *node, sl_code *code)
{
    bool complex = false;
    for (int i = 0; i < node->inputs; i++)
        complex |= sl_type_is_complex(node->in[i]->type);
    sl_code_add(code, "#undef min\n#undef max\n%s    const SL_AUTO sl_result = (",
                least_and_greatest);
    sl_code_quote(code, node, sl_option_place(node, "expr"),
                  complex ? "a complex value has .re and .im, and helpers such as sl_cmul(x, y)"
                          : NULL,
                  ((const map_options *)node->options)->expr);
    sl_code_add(code, "    );\n#undef min\n#undef max\n");
    sl_user_write_return(node, code);
}

static const sl_fusion map_fusion = {SL_FUSE_ELEMENT, .headers = {sl_user_text},
                                     .write = map_write};

const sl_stage sl_stage_map = {
    .name = "map",
    .help = "Your own C expression for each element of up to four inputs. They have one shape, but "
            "a scalar serves a whole frame. The result converts as in C, except that a float "
            "saturates into an integer, and NaN becomes 0. It may call math.h, min, max and the "
            "helpers for complex numbers.",
    .equals = "the same expression on NumPy arrays",
    .example = "[generate]\nshape = 100\nframes = 1000\n\n"
               "[map]\nexpr = x > 0 ? x : x / 8 + (int)i % 3\n\n[discard]\n",
    .inputs = sl_user_inputs,
    .runs_code = true,
    .options = map_option_table,
    .options_bytes = sizeof(map_options),
    .shape = map_shape,
    .fusion = &map_fusion,
};
