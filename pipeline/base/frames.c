/* Facts about types and edges. */
#include "slipstream/stage.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

static const struct {
    const char *name;
    size_t bytes;
    sl_type part;
    bool is_signed;
} types[SL_TYPE_COUNT] = {
    [SL_U8] = {"u8", 1, SL_U8, false},     [SL_I8] = {"i8", 1, SL_I8, true},
    [SL_U16] = {"u16", 2, SL_U16, false},  [SL_I16] = {"i16", 2, SL_I16, true},
    [SL_U32] = {"u32", 4, SL_U32, false},  [SL_I32] = {"i32", 4, SL_I32, true},
    [SL_U64] = {"u64", 8, SL_U64, false},  [SL_I64] = {"i64", 8, SL_I64, true},
    [SL_F32] = {"f32", 4, SL_F32, true},   [SL_F64] = {"f64", 8, SL_F64, true},
    [SL_CU8] = {"cu8", 2, SL_U8, false},   [SL_CS8] = {"cs8", 2, SL_I8, true},
    [SL_CS16] = {"cs16", 4, SL_I16, true}, [SL_CF32] = {"cf32", 8, SL_F32, true},
};

const char *sl_type_name(sl_type type)
{
    return types[type].name;
}

bool sl_type_parse(const char *name, sl_type *type)
{
    for (int t = 0; t < SL_TYPE_COUNT; t++) {
        if (strcasecmp(name, types[t].name) == 0) {
            *type = (sl_type)t;
            return true;
        }
    }
    return false;
}

size_t sl_type_bytes(sl_type type)
{
    return types[type].bytes;
}

sl_type sl_type_part(sl_type type)
{
    return types[type].part;
}

bool sl_type_is_complex(sl_type type)
{
    return types[type].part != type;
}

bool sl_type_is_float(sl_type type)
{
    return types[type].part == SL_F32 || type == SL_F64;
}

bool sl_type_is_signed(sl_type type)
{
    return types[type].is_signed;
}

int64_t sl_edge_elements(const sl_edge *edge)
{
    int64_t elements = 1;
    for (int a = 0; a < edge->shape.rank; a++) {
        if (__builtin_mul_overflow(elements, edge->shape.size[a], &elements))
            return INT64_MAX;
    }
    return elements;
}

size_t sl_edge_bytes(const sl_edge *edge)
{
    if (edge->fields == 0)
        return sl_size_multiply((size_t)sl_edge_elements(edge), sl_type_bytes(edge->type));
    size_t bytes = 0;
    for (int f = 0; f < edge->fields; f++)
        bytes += sl_type_bytes(edge->field[f].type);
    return bytes;
}

sl_description sl_edge_describe(const sl_edge *edge)
{
    sl_description d; /* roomy enough for the most fields or axes */
    char *end = d.text;
    if (edge->fields > 0) {
        for (int f = 0; f < edge->fields; f++)
            end += sprintf(end, "%s%.31s:%s", f ? ", " : "list of ", edge->field[f].name,
                           sl_type_name(edge->field[f].type));
        return d;
    }
    end += sprintf(end, "%s ", sl_type_name(edge->type));
    for (int a = 0; a < edge->shape.rank; a++)
        end += sprintf(end, "%s%" PRId64, a ? ", " : "[", edge->shape.size[a]);
    sprintf(end, "%s", edge->shape.rank ? "]" : "scalar");
    return d;
}
