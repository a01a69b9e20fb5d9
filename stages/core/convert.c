#include "core/convert.jit.h"

#include "slipstream/fusion.h"

#include <string.h>

sl_status sl_convert_cuda(const sl_work *work, sl_error *err);

static const sl_option convert_option_table[] = {
    {.name = "to",
     .type = SL_OPTION_TYPE,
     .offset = offsetof(convert_options, to),
     .help = "the type of the result; f32 if left out, or cf32 for complex input"},
    {.name = "offset",
     .type = SL_OPTION_NUMBER,
     .offset = offsetof(convert_options, offset),
     .help =
         "added first, to both parts of a complex number; 0 if left out, except from or to cu8"},
    {.name = "scale",
     .type = SL_OPTION_NUMBER,
     .offset = offsetof(convert_options, scale),
     .help = "the factor applied next; 1 if left out, except from or to cu8, cs8 and cs16"},
    {0},
};

/* The distance from zero that stands for 1. */
static double full_scale(sl_type type)
{
    switch (type) {
    case SL_CU8:
        return 127.5;
    case SL_CS8:
        return 128;
    case SL_CS16:
        return 32768;
    default:
        return 1;
    }
}

static double default_offset(sl_type from, sl_type to)
{
    if ((from == SL_CU8) == (to == SL_CU8))
        return -0.0; /* adding +0 would lose the sign of a zero */
    return from == SL_CU8 ? -full_scale(from) : full_scale(from);
}

static bool fits_f32(sl_type type)
{
    return type == SL_F32 || sl_type_bytes(type) <= 2;
}

static bool is_wide_integer(sl_type type)
{
    return type == SL_U64 || type == SL_I64;
}

static convert_route choose_route(const convert_options *o)
{
    const bool unscaled = o->offset == 0 && o->scale == 1;
    if (unscaled && o->load == o->store)
        return CONVERT_COPY;
    if (unscaled && is_wide_integer(o->load) && (is_wide_integer(o->store) || o->store == SL_F32))
        return CONVERT_UNSCALED;
    if (fits_f32(o->load) && fits_f32(o->store) && (o->load == SL_F32 || o->store == SL_F32))
        return CONVERT_IN_F32;
    return CONVERT_IN_F64;
}

static sl_status convert_shape(sl_node *node, sl_error *err)
{
    convert_options *o = node->options;
    const sl_type from = node->in[0]->type;
    const bool from_complex = sl_type_is_complex(from);
    if (!sl_option_given(node, "to"))
        o->to = from_complex ? SL_CF32 : SL_F32;
    if (from_complex && !sl_type_is_complex(o->to))
        return sl_refuse_option(err, node, "to",
                                "%s is complex and %s is not; convert to cf32, and let 'power' "
                                "make it real",
                                sl_type_name(from), sl_type_name(o->to));
    if (!from_complex && sl_type_is_complex(o->to) && o->to != SL_CF32)
        return sl_refuse_option(err, node, "to", "%s is real; convert it to cf32 first, then to %s",
                                sl_type_name(from), sl_type_name(o->to));

    if (!sl_option_given(node, "offset"))
        o->offset = default_offset(from, o->to);
    if (!sl_option_given(node, "scale"))
        o->scale = full_scale(o->to) / full_scale(from);
    o->load = sl_type_part(from);
    o->store = from_complex ? sl_type_part(o->to) : o->to;
    o->values = sl_edge_elements(node->in[0]) * (from_complex ? 2 : 1);
    o->route = choose_route(o);

    node->out[0].type = o->to;
    if (o->offset != 0 || o->scale != 1 || sl_type_bytes(o->to) == 1)
        node->out[0].video.bits = 0;
    return SL_OK;
}

static void convert_in_f32(const convert_options *o, const void *in, void *out, int64_t count)
{
    const float offset = (float)o->offset, scale = (float)o->scale;
#define CONVERT_PAIR(constant, T, least, most)                                                     \
    if (o->load == (constant)) {                                                                   \
        for (int64_t i = 0; i < count; i++)                                                        \
            ((float *)out)[i] = convert_f32(((const T *)in)[i], offset, scale);                    \
        return;                                                                                    \
    }                                                                                              \
    if (o->store == (constant)) {                                                                  \
        for (int64_t i = 0; i < count; i++)                                                        \
            ((T *)out)[i] = (T)convert_round_narrow(                                               \
                convert_f32(((const float *)in)[i], offset, scale), least, most);                  \
        return;                                                                                    \
    }
    CONVERT_EACH_NARROW_TYPE(CONVERT_PAIR)
#undef CONVERT_PAIR
    for (int64_t i = 0; i < count; i++)
        ((float *)out)[i] = convert_f32(((const float *)in)[i], offset, scale);
}

/* By way of a few doubles at a time, so that each type needs two loops and not one a pair. */
static void convert_in_f64(const convert_options *o, const void *in, void *out, int64_t count)
{
    enum { CHUNK = 512 };
    double chunk[CHUNK] = {0};
    for (int64_t first = 0; first < count; first += CHUNK) {
        const int64_t n = sl_min(CHUNK, count - first);
#define CONVERT_LOAD(constant, T)                                                                  \
    if (o->load == (constant))                                                                     \
        for (int64_t i = 0; i < n; i++)                                                            \
            chunk[i] = convert_f64((double)((const T *)in)[first + i], o->offset, o->scale);
#define CONVERT_STORE(constant, T)                                                                 \
    if (o->store == (constant))                                                                    \
        for (int64_t i = 0; i < n; i++)                                                            \
            convert_store(constant, out, first + i, chunk[i]);
        SL_EACH_REAL_TYPE(CONVERT_LOAD)
        SL_EACH_REAL_TYPE(CONVERT_STORE)
        CONVERT_STORE(SL_CF32, sl_cf32)
#undef CONVERT_LOAD
#undef CONVERT_STORE
    }
}

SL_VECTORISED static void convert_cpu(const sl_work *work)
{
    const convert_options o = *(const convert_options *)work->options;
    const void *in = work->in[0].data;
    void *out = work->out[0].data;
    const int64_t count = work->steps * o.values;
    switch (o.route) {
    case CONVERT_COPY:
        memcpy(out, in, (size_t)count * sl_type_bytes(o.load));
        break;
    case CONVERT_IN_F32:
        convert_in_f32(&o, in, out, count);
        break;
    case CONVERT_IN_F64:
        convert_in_f64(&o, in, out, count);
        break;
    case CONVERT_UNSCALED:
        for (int64_t i = 0; i < count; i++)
            convert_unscaled(o.load, o.store, ((const uint64_t *)in)[i], out, i);
        break;
    }
}

static const char convert_text[] = {
#include "core/convert.jit.h.inc"
};

/* Sets `to` from `from`, both one value. */
static void write_value(const convert_options *o, const char *from, const char *to, sl_code *code)
{
    const sl_type exactness = o->route == CONVERT_IN_F32 ? SL_F32 : SL_F64;
    const sl_description offset = sl_code_number(o->offset, exactness);
    const sl_description scale = sl_code_number(o->scale, exactness);
    if (o->route == CONVERT_COPY)
        sl_code_add(code, "    %s = %s;\n", to, from);
    else if (o->route == CONVERT_UNSCALED)
        sl_code_add(code, "    convert_unscaled((sl_type)%d, (sl_type)%d, %s, &%s, 0);\n", o->load,
                    o->store, from, to);
    else if (o->route == CONVERT_IN_F64)
        sl_code_add(code,
                    "    convert_store((sl_type)%d, &%s, 0, convert_f64((double)%s, %s, %s));\n",
                    o->store, to, from, offset.text, scale.text);
    else if (o->store == SL_F32)
        sl_code_add(code, "    %s = convert_f32(%s, %s, %s);\n", to, from, offset.text, scale.text);
#define CONVERT_NARROW(constant, T, least, most)                                                   \
    if (o->route == CONVERT_IN_F32 && o->store == (constant))                                      \
        sl_code_add(code, "    %s = convert_round_narrow(convert_f32(%s, %s, %s), %d, %d);\n", to, \
                    from, offset.text, scale.text, least, most);
    CONVERT_EACH_NARROW_TYPE(CONVERT_NARROW)
#undef CONVERT_NARROW
}

static void convert_write(const sl_node *node, sl_code *code)
{
    const convert_options *o = node->options;
    if (node->in[0]->type == SL_CU8 && o->to == SL_CF32 && o->route == CONVERT_IN_F32 &&
        fabs(o->offset) <= 256 && fmod(o->offset, 0.5) == 0) {
        sl_code_add(code, "    return sl_convert_cu8(x, %s, %s);\n",
                    sl_code_number(o->offset, SL_F32).text, sl_code_number(o->scale, SL_F32).text);
        return;
    }
    sl_code_add(code, "    %s result;\n", sl_code_type(o->to));
    if (sl_type_is_complex(node->in[0]->type)) {
        write_value(o, "x.re", "result.re", code);
        write_value(o, "x.im", "result.im", code);
    } else {
        write_value(o, "x", "result", code);
    }
    sl_code_add(code, "    return result;\n");
}

static const sl_fusion convert_fusion = {SL_FUSE_ELEMENT, .headers = {convert_text},
                                         .write = convert_write};

const sl_stage sl_stage_convert = {
    .name = "convert",
    .help = "Changes the type of each element, as (x + offset) * scale. By default cu8 becomes "
            "(x - 127.5) / 127.5, cs8 x / 128 and cs16 x / 32768, converting to those three is "
            "the inverse, and other values stay as they are. To an integer type it rounds half to "
            "even and saturates, and NaN becomes 0. A real input may become cf32.",
    .equals = "((x + offset) * scale).astype(to), after numpy.rint and numpy.clip for integers",
    .example = "[generate]\nto = i16\nframes = 100k\n\n"
               "[convert]\nto = u8\noffset = 32768\nscale = 0.00390625\n\n"
               "[discard]\n",
    .options = convert_option_table,
    .options_bytes = sizeof(convert_options),
    .shape = convert_shape,
    .ops =
        (const sl_op[]){{.name = "", .cpu = convert_cpu, .cuda = SL_IF_CUDA(sl_convert_cuda)}, {0}},
    .fusion = &convert_fusion,
};
