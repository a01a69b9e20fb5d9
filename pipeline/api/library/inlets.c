/* A `read` node that has the caller's frames in place of a file. */
#include "api/library/state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const sl_option inlet_option_table[] = {
    {"path", SL_OPTION_TEXT, .offset = offsetof(sl_inlet_options, path)},
    {"format", SL_OPTION_TEXT, .offset = offsetof(sl_inlet_options, format)},
    {"shape", SL_OPTION_SHAPE, .offset = offsetof(sl_inlet_options, shape)},
    {"rate", SL_OPTION_NUMBER, .offset = offsetof(sl_inlet_options, rate)},
    {"center", SL_OPTION_NUMBER, .offset = offsetof(sl_inlet_options, center)},
    {"repeat", SL_OPTION_INTEGER, offsetof(sl_inlet_options, repeat), "1", .least = 1,
     .most = 0x1p62, .words = (const char *const[]){"forever", NULL}},
    {0},
};

/* Of the others, these would change the result, so they are not silently dropped. */
static const char *const keys_for_files[] = {"start", "duration", "pace", NULL};

static sl_status inlet_shape(sl_node *node, sl_error *err)
{
    const sl_inlet_options *o = node->options;
    sl_inlet *inlet = (sl_inlet *)sl_gate_of(node);
    const bool pushed = inlet->array.pushed;
    if (sl_option_given(node, "rate") && !(o->rate > 0))
        return sl_refuse_option(err, node, "rate", "'rate' must be above 0");
    if (pushed && o->repeat != 1)
        return sl_refuse_option(err, node, "repeat",
                                "cannot repeat frames that are pushed; feed them as one array");
    node->source = (sl_source){.seekable = !pushed, .live = pushed, .repeat = o->repeat};
    SL_TRY(sl_inlet_fit(inlet, node, &node->source.frames, err));
    inlet->gate.edge.rate = o->rate;
    inlet->gate.edge.center = o->center;
    node->out[0] = inlet->gate.edge;
    return SL_OK;
}

static sl_status inlet_open(const sl_node *node, sl_error *err)
{
    return sl_fence_wait(&sl_gate_of(node)->fence, err);
}

static sl_status read_array(const sl_node *node, sl_read *request, sl_error *err)
{
    const sl_inlet *inlet = (sl_inlet *)sl_gate_of(node);
    sl_backend *backend = inlet->gate.pipeline->backend;
    const sl_memory memory = inlet->array.on_device ? SL_ON_DEVICE : SL_PAGEABLE;
    const int64_t frames = sl_min(request->wanted, node->source.frames - request->first);
    const char *from =
        (const char *)inlet->array.data + sl_gate_bytes(&inlet->gate, request->first);
    const sl_copy copy = {request->out[0], from, sl_gate_bytes(&inlet->gate, frames), memory,
                          memory};
    if (inlet->gpu == SL_NO_GPU) {
        memcpy(copy.to, copy.from, copy.bytes);
    } else {
        SL_TRY(backend->calls->enter(backend, err));
        SL_TRY(backend->calls->copy_now(backend, &copy, err));
    }
    request->got = frames;
    request->ended = request->first + frames == node->source.frames;
    return SL_OK;
}

static sl_status inlet_read(const sl_node *node, sl_read *request, sl_error *err)
{
    return node->source.live ? sl_inlet_await_push(node, request, err)
                             : read_array(node, request, err);
}

static const sl_stage inlet_stage = {
    .name = "read",
    .role = SL_SOURCE,
    .outputs = (const sl_port[]){{.name = "frames"}, {0}},
    .options = inlet_option_table,
    .options_bytes = sizeof(sl_inlet_options),
    .shape = inlet_shape,
    .open = inlet_open,
    .read = inlet_read,
};

sl_status sl_inlet_attach(sl_inlet *inlet, sl_config *config, sl_error *err)
{
    const sl_section *section = sl_config_section(config, inlet->gate.attachment.node);
    if (!sl_section_is_stage(section, inlet_stage.name))
        return sl_error_at(err, SL_REFUSED, &section->place, section->name,
                           "was fed, but is no longer a 'read' node");
    for (const char *const *key = keys_for_files; *key; key++) {
        const sl_entry *entry = sl_section_entry(section, *key);
        if (entry)
            return sl_error_at(err, SL_REFUSED, &entry->place, section->name,
                               "'%s' is for a file, and this node is fed; remove it", *key);
    }
    sl_gate_drop_keys(&inlet->gate, config);
    return SL_OK;
}

/* A borrowed array has no zeros before it, nor its own start after it. */
void sl_inlets_borrow(const sl_graph *graph)
{
    for (int n = 0; n < graph->count; n++) {
        if (graph->vertices[n]->node.step.lead > 0)
            return;
    }
    for (int n = 0; n < graph->count; n++) {
        sl_source *source = &graph->vertices[n]->node.source;
        const sl_attachment *fed = graph->vertices[n]->attachment;
        if (fed && fed->array && (uintptr_t)fed->array % SL_ALIGNMENT == 0 && source->repeat == 1)
            source->preload = SL_PRELOAD_DEVICE;
    }
}

static sl_status check_frame(sl_call *call, const sl_array *array, size_t *bytes)
{
    if ((unsigned)array->type >= SL_TYPE_COUNT)
        return sl_call_refuse(call, "%d is not a type", (int)array->type);
    if (array->shape.rank < 0 || array->shape.rank > SL_MAX_RANK)
        return sl_call_refuse(call, "a frame may have 0 to %d axes, not %d", SL_MAX_RANK,
                              array->shape.rank);
    *bytes = sl_type_bytes(array->type);
    for (int axis = 0; axis < array->shape.rank; axis++)
        *bytes = sl_size_multiply(*bytes, (size_t)sl_max(0, array->shape.size[axis]));
    if (*bytes == 0 || *bytes > (size_t)SL_MAX_FRAME_BYTES)
        return sl_call_refuse(call, "a frame must hold from 1 element to %d GiB",
                              (int)(SL_MAX_FRAME_BYTES >> 30));
    return SL_OK;
}

static sl_status check_array(sl_call *call, const sl_array *array)
{
    size_t frame_bytes = 0;
    SL_TRY(check_frame(call, array, &frame_bytes));
    if (array->pushed && (array->data || array->frames || array->stream))
        return sl_call_refuse(call, "frames that are pushed come later, so 'data', 'frames' and "
                                    "'stream' must be zero");
    if (array->frames < 0 || sl_size_multiply((size_t)array->frames, frame_bytes) > INT64_MAX)
        return sl_call_refuse(call, "an array cannot have %" PRId64 " frames", array->frames);
    if (array->frames > 0 && !array->data)
        return sl_call_refuse(call, "the array's 'data' is NULL");
    return SL_OK;
}

static sl_status feed(sl_call *call, sl_pipeline *p, const char *node, const sl_array *given)
{
    sl_error *err = &call->err;
    const sl_section *section;
    sl_inlet inlet = {.gpu = SL_NO_GPU};
    const sl_array *array = &inlet.array;
    SL_TRY(sl_call_find_node(call, node, &section));
    if (!sl_section_is_stage(section, inlet_stage.name))
        return sl_call_refuse(call, "[%s] is not a 'read' node", section->name);
    if (sl_gate_find(p, node))
        return sl_call_refuse(call, "[%s] is fed already", section->name);
    SL_TRY(sl_call_check_size(call, given, SL_THROUGH(sl_array, stream)));
    SL_TRY(sl_call_take(call, &inlet.array, sizeof inlet.array, given));
    SL_TRY(check_array(call, array));

    sl_inlet *inlets = reallocarray(p->inlets, p->inlet_count + 1U, sizeof *inlets);
    if (!inlets)
        return sl_out_of_memory(err);
    p->inlets = inlets;
    SL_TRY(sl_gate_init(&inlet.gate, p, &inlet_stage, section->name, array->on_device, err));
    if (array->on_device && array->frames > 0) {
        inlet.gate.attachment.array = array->data;
        inlet.gpu = sl_foreign_gpu(array->data);
    }
    if (sl_fence_place(&inlet.gate.fence, inlet.gpu, array->stream, err) != SL_OK) {
        sl_gate_destroy(&inlet.gate);
        return err->status;
    }
    inlets[p->inlet_count++] = inlet;
    p->pushed_count += array->pushed;
    return SL_OK;
}

sl_status sl_pipeline_feed(sl_pipeline *p, const char *node, const sl_array *array, sl_error *err)
{
    sl_call call;
    if (sl_call_enter(&call, __func__, p, SL_BUILDING))
        feed(&call, p, node, array);
    return sl_call_leave(&call, err);
}
