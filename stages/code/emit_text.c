/* Writes the source of a kernel that emits. */
#include "code/kernel.h"

#include <inttypes.h>

static const char job_text[] = {
#include "code/emit.jit.h.inc"
};
static const char list_text[] = {
#include "code/emit_list.jit.h.inc"
};
static const char tiles_text[] = {
#include "code/emit_tiles.jit.cuh.inc"
};

const char *const sl_emit_kernel_names[EMIT_KERNELS] = {"sl_emit_first_pass", "sl_emit_scan",
                                                        "sl_emit_gather", "sl_emit_rest"};

/* For a thread's latest records. With this much, eight blocks still share a multiprocessor. */
enum { KEPT_BYTES = 64 };

#define ADD(...) sl_code_add(code, __VA_ARGS__)

/* A record is moved as the widest words that its size allows. */
static size_t word_bytes(const sl_edge *list)
{
    size_t word = 8;
    while (sl_edge_bytes(list) % word != 0)
        word /= 2;
    return word;
}

static void write_record(const sl_node *node, sl_code *code)
{
    const emit_options *o = &((const kernel_options *)node->options)->emit;
    const size_t bytes = sl_edge_bytes(&node->out[0]);
    const size_t word = word_bytes(&node->out[0]);
    size_t kept = KEPT_BYTES;
    while (kept > 2 && kept * bytes > KEPT_BYTES)
        kept /= 2;
    ADD("\ntypedef struct {\n    uint%zu_t sl_words[%zu];\n} sl_record;\n\n", 8 * word,
        bytes / word);
    ADD("#define SL_EMIT_STRATEGY ((emit_strategy)%d)\n#define SL_EMIT_MOST %" PRId64 "\n"
        "#define SL_EMIT_INDICES %" PRId64 "\n#define SL_EMIT_KEPT %zu\n",
        o->strategy, o->most, o->indices, kept);
}

/* A narrow integer is added to its word, which lets the compiler fold it into a loop's counter. */
static void write_packing(sl_type type, size_t at, size_t word, sl_code *code)
{
    const size_t bytes = sl_type_bytes(type);
    if (bytes < sizeof(float) && at % word + bytes <= word)
        ADD("sl_made.sl_words[%zu] += (uint%zu_t)(uint%zu_t)sl_field << %zu;", at / word, 8 * word,
            8 * bytes, 8 * (at % word));
    else
        ADD("memcpy((char *)&sl_made + %zu, &sl_field, sizeof sl_field);", at);
}

/* Each argument converts to its column as the result of `map` does. */
static void write_emit(const sl_edge *list, sl_code *code)
{
    ADD("\n#define sl_emit(sl_out");
    for (int f = 0; f < list->fields; f++)
        ADD(", sl_argument_%d", f);
    ADD(") \\\n    do { \\\n        sl_record sl_made = {{0}}; \\\n");
    size_t at = 0;
    for (int f = 0; f < list->fields; at += sl_type_bytes(list->field[f++].type)) {
        ADD("        { \\\n"
            "            const SL_AUTO sl_given = (sl_argument_%d); \\\n"
            "            const %s sl_field = %s; \\\n"
            "            ",
            f, sl_code_type(list->field[f].type),
            sl_user_conversion(list->field[f].type, "sl_given").text);
        write_packing(list->field[f].type, at, word_bytes(list), code);
        ADD(" \\\n        } \\\n");
    }
    ADD("        sl_put(sl_out, sl_made); \\\n    } while (0)\n");
}

/* The number of each input, between two texts. */
static void for_inputs(const sl_node *node, const char *before, const char *after, sl_code *code)
{
    for (int i = 0; i < node->inputs; i++)
        ADD("%s%d%s", before, i, after);
}

static void write_compute(const sl_node *node, sl_code *code)
{
    ADD("\nSL_ELEMENT void sl_compute(");
    for_inputs(node, "const void *sl_in_", ", ", code);
    ADD("int64_t sl_frame, size_t i, sl_list *out)\n{\n");
    for (int i = 0; i < node->inputs; i++) {
        const char *type = sl_code_type(node->in[i]->type);
        ADD("    const %s *%s = (const %s *)sl_in_%d + sl_frame * %" PRId64 ";\n", type,
            sl_user_inputs[i].name, type, i, sl_edge_elements(node->in[i]));
    }
    sl_kernel_write_call(node, code);
    ADD("}\n");
}

/* As parameters of their own, the inputs are known not to change. */
static void write_user_kernel(const sl_node *node, int kernel, const char *body, sl_code *code)
{
    ADD("\nextern \"C\" __global__ void __launch_bounds__(EMIT_TILE) %s(const emit_job sl_job",
        sl_emit_kernel_names[kernel]);
    for_inputs(node, ", const void *restrict sl_in_", "", code);
    ADD(")\n{\n    emitting::%s<sl_user_code>(sl_job", body);
    for_inputs(node, ", sl_in_", "", code);
    ADD(");\n}\n");
}

static void write_kernels(const sl_node *node, sl_code *code)
{
    ADD("struct sl_user_code {\n"
        "    template <typename... sl_Types> SL_ELEMENT void sl_call(sl_Types... sl_all) { "
        "sl_compute(sl_all...); }\n"
        "};\n");
    write_user_kernel(node, EMIT_FIRST_PASS, "sl_first_pass", code);
    write_user_kernel(node, EMIT_REST, "sl_place_the_rest", code);
    ADD("\nextern \"C\" __global__ void __launch_bounds__(EMIT_TILE) %s(const emit_job "
        "sl_job)\n"
        "{\n    emitting::sl_scan_totals(sl_job);\n}\n"
        "\nextern \"C\" __global__ void %s(const emit_job sl_job)\n"
        "{\n    emitting::sl_gather_pieces(sl_job);\n}\n",
        sl_emit_kernel_names[EMIT_SCAN], sl_emit_kernel_names[EMIT_GATHER]);
}

static void write_loop(const sl_node *node, sl_code *code)
{
    ADD("static inline void sl_call(const void *const *sl_in, int64_t sl_frame, size_t sl_i, "
        "sl_list *sl_out)\n"
        "{\n    sl_compute(");
    for_inputs(node, "sl_in[", "], ", code);
    ADD("sl_frame, sl_i, sl_out);\n}\n\n"
        "SL_EXPORT __attribute__((flatten)) void " SL_EMIT_LOOP "(const void *const *sl_in,\n"
        "    int64_t *sl_offsets, emit_walk *sl_walk)\n"
        "{\n    sl_walk_frames(sl_call, sl_in, sl_offsets, sl_walk);\n}\n");
}

void sl_emit_write(const sl_node *node, sl_code *code)
{
    sl_code_include(code, sl_user_text);
    sl_code_include(code, job_text);
    write_record(node, code);
    sl_code_include(code, list_text);
    ADD("#ifdef __CUDACC__\n");
    sl_code_include(code, tiles_text);
    ADD("#endif\n");
    write_emit(&node->out[0], code);
    sl_kernel_write_source(node, code);
    write_compute(node, code);
    ADD("\n#ifdef __CUDACC__\n\n");
    write_kernels(node, code);
    ADD("\n#else\n\n");
    write_loop(node, code);
    ADD("\n#endif\n");
}
