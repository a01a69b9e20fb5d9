/* A kernel that emits, at load: the columns of its list, its memory and its code. */
#include "code/kernel.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

/* The room of one wave, unless a single tile needs more. */
#define WAVE_BYTES ((size_t)32 << 20)

const char *const sl_emit_faults[] = {
    SL_CODE_CRASHES,
    [EMIT_FAULT_TOO_MANY] =
        "one index emitted more than 'most' records; raise that, or use strategy = pool",
    [EMIT_FAULT_DIFFERS] = ("the kernel emitted a different number of records when it was computed "
                            "again; its result may depend only on its arguments"),
};

static const sl_op emit_ops[] = {
    {"count", SL_OP_COUNTS | SL_OP_CHECKS, sl_emit_count_cpu, SL_IF_CUDA(sl_emit_count_cuda)},
    {"fill", SL_OP_FILLS | SL_OP_CHECKS, sl_emit_fill_cpu, SL_IF_CUDA(sl_emit_fill_cuda)},
    {0},
};

static sl_status take_field(const sl_node *node, const char **list, sl_edge *out, sl_error *err)
{
    sl_field *field = &out->field[out->fields];
    char type[8];
    int length = 0;
    if (sscanf(*list, " %31[A-Za-z0-9_] : %7[A-Za-z0-9] %n", field->name, type, &length) != 2 ||
        ((*list)[length] && (*list)[length] != ','))
        return sl_refuse_option(
            err, node, "emit",
            "needs columns such as 'a:u16, b:f32', with names of up to 31 letters "
            "and digits, not '%.200s'",
            *list);
    if (!sl_type_parse(type, &field->type) || sl_type_is_complex(field->type))
        return sl_refuse_option(err, node, "emit", "'%s' is no real type, such as u16, i32 or f32",
                                type);
    bool repeated = strcasecmp(field->name, "frame") == 0;
    for (const sl_field *earlier = out->field; earlier < field; earlier++)
        repeated |= strcasecmp(field->name, earlier->name) == 0;
    if (repeated)
        return sl_refuse_option(err, node, "emit", "the list already has a column '%s'",
                                field->name);
    *list += length + ((*list)[length] == ',');
    out->fields++;
    return SL_OK;
}

sl_status sl_emit_shape(sl_node *node, sl_error *err)
{
    kernel_options *o = node->options;
    if (sl_option_given(node, "to"))
        return sl_refuse_option(err, node, "to", "takes 'emit' or 'to', not both");
    o->emit.indices = sl_edge_elements(&node->out[0]);
    if (o->emit.indices > SL_MAX_FRAME_BYTES)
        return sl_refuse_option(err, node, "shape", "a frame may have 2^36 indices at most");
    if (!sl_option_given(node, "most"))
        o->emit.most = sl_min(sl_edge_elements(node->in[0]), INT32_MAX);

    sl_edge *out = &node->out[0];
    *out = (sl_edge){.rate = node->in[0]->rate, .most_records = SL_UNBOUNDED};
    const char *rest = o->columns;
    do {
        if (out->fields == SL_MAX_FIELDS)
            return sl_refuse_option(err, node, "emit", "a list has %d columns at most",
                                    SL_MAX_FIELDS);
        if (take_field(node, &rest, out, err) != SL_OK)
            return err->status;
    } while (*rest);
    out->type = out->field[0].type;
    node->ops = emit_ops;
    return SL_OK;
}

static size_t tiles_in(const emit_options *o, int64_t steps)
{
    return sl_size_multiply((size_t)steps, (size_t)o->indices) / EMIT_TILE + 1;
}

size_t sl_emit_pool_bytes(const sl_node *node, int64_t most_steps)
{
    const emit_options *o = &((const kernel_options *)node->options)->emit;
    const size_t tile_bytes = EMIT_TILE * sl_edge_bytes(&node->out[0]);
    const size_t tiles = tiles_in(o, most_steps),
                 worst = sl_size_multiply(tile_bytes, (size_t)o->most);
    const size_t wave_tiles = WAVE_BYTES / worst > 0 ? WAVE_BYTES / worst : 1;
    switch (o->strategy) {
    case EMIT_POOL: /* a first guess: a little more than a record for each index */
        return sl_size_multiply(tiles, tile_bytes + tile_bytes / 4);
    case EMIT_WORST_CASE:
        return sl_size_multiply(tiles, worst);
    case EMIT_WAVES:
        return (tiles < wave_tiles ? tiles : wave_tiles) * worst;
    default:
        return 0;
    }
}

/* As emit_job lists them. The CPU keeps only the number of frames that are in the pool. */
size_t sl_emit_scratch_bytes(const sl_node *node, int64_t most_steps, bool on_gpu)
{
    const size_t tiles = tiles_in(&((const kernel_options *)node->options)->emit, most_steps);
    const size_t each = 2 * sizeof(int64_t) + (1 + EMIT_TILE) * sizeof(uint32_t);
    return on_gpu ? sl_size_add(sizeof(emit_tally), sl_size_multiply(tiles + 1, each))
                  : sizeof(int64_t);
}

sl_status sl_emit_compile(sl_node *node, bool on_gpu, sl_error *err)
{
    emit_options *o = &((kernel_options *)node->options)->emit;
    if (sl_code_create(node))
        sl_emit_write(node, node->code);
    if (sl_code_compile(node->code, on_gpu, err) != SL_OK)
        return err->status;
    if (!on_gpu)
        o->loop = (emit_loop *)sl_code_function(node->code, SL_EMIT_LOOP);
    for (int k = 0; on_gpu && k < EMIT_KERNELS; k++) {
        o->kernels[k] = (sl_kernel){sl_emit_kernel_names[k], .threads = EMIT_TILE};
        if (sl_code_find_kernel(node->code, &o->kernels[k], err) != SL_OK)
            return err->status;
    }
    return SL_OK;
}
