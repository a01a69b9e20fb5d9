/* Writes the source of a run: one text, with a kernel for the GPU and loops for the CPU. */
#include "fuse/run.h"

#include "fuse/store.jit.h"

#include <inttypes.h>

static const char arrays_text[] = {
#include "slipstream/rows.jit.h.inc"
};
static const char rows_text[] = {
#include "fuse/rows.jit.cuh.inc"
};
static const char store_text[] = {
#include "fuse/store.jit.h.inc"
};

enum { REGISTERS_PER_MULTIPROCESSOR = 64 << 10, CORE_THREADS = 128, VECTOR_BYTES = 16 };

#define ADD(...) sl_code_add(code, __VA_ARGS__)

static sl_fuse_role role_of(const sl_member *member)
{
    return sl_member_fusion(member)->role;
}

static const char *type_of(const sl_edge *edge)
{
    return sl_code_type(edge->type);
}

static int number_of(const sl_chain *run, const sl_member *member)
{
    return (int)(member - run->members);
}

/* What reaches the core, or else what the element functions make. */
static const sl_edge *middle_edge(const sl_chain *run)
{
    return run->core ? sl_member_node(run->core)->in[0] : sl_chain_result(run);
}

int sl_chain_threads(const sl_chain *run)
{
    const int wanted = run->closer && sl_member_fusion(run->closer)->threads
                           ? sl_member_fusion(run->closer)->threads
                       : run->core ? CORE_THREADS
                                   : SL_STORE_THREADS;
    return (int)sl_max(wanted, run->rows.team);
}

int sl_chain_vector(const sl_chain *run)
{
    if (run->core || role_of(run->members) == SL_FUSE_KERNEL)
        return 1;
    int64_t widest = (int64_t)sl_type_bytes(sl_chain_result(run)->type);
    for (int i = 0; i < run->inputs; i++)
        widest = sl_max(widest, (int64_t)sl_type_bytes(run->in[i]->type));
    return (int)(VECTOR_BYTES / widest);
}

/* ---- Plain C --------------------------------------------------------------------------------- */

static void write_function(const sl_chain *run, const sl_member *member, sl_code *code)
{
    const sl_node *node = sl_member_node(member);
    const bool by_frame = role_of(member) == SL_FUSE_KERNEL;
    ADD("\n/* %s */\nSL_ELEMENT %s sl_function_%d(", node->stage->name, type_of(&node->out[0]),
        number_of(run, member));
    for (int i = 0; i < node->inputs; i++)
        ADD("%s%s %s%c, ", by_frame ? "const " : "", type_of(node->in[i]), by_frame ? "*" : "",
            "xyzw"[i]);
    if (member == run->cut && sl_weights_type(run))
        ADD("%s y, ", sl_weights_type(run));
    ADD("%ssize_t i)\n{\n", sl_member_fusion(member)->takes_frame ? "int64_t frame, " : "");
    sl_member_fusion(member)->write(node, code);
    ADD("}\n");
}

/* In reverse, so that the macros of a user's kernel, which starts a run, reach no other node. */
static void write_members(const sl_chain *run, sl_code *code)
{
    sl_code_include(code, arrays_text);
    ADD("\n#ifdef __CUDACC__\n");
    sl_code_include(code, rows_text);
    if (!run->closer)
        sl_code_include(code, store_text);
    ADD("#endif\n");
    for (const sl_member *m = run->members + run->count; m-- > run->members;) {
        const sl_fusion *fusion = sl_member_fusion(m);
        const bool only_on_gpu = m == run->core || m == run->closer;
        ADD("%s", only_on_gpu ? "\n#ifdef __CUDACC__\n" : "");
        for (size_t h = 0; h < sizeof fusion->headers / sizeof(char *) && fusion->headers[h]; h++)
            sl_code_include(code, fusion->headers[h]);
        if (fusion->declare)
            fusion->declare(sl_member_node(m), code);
        ADD("%s", only_on_gpu ? "#endif\n" : "");
        if (!only_on_gpu)
            write_function(run, m, code);
    }
}

/* `at` names the sl_at of the member's element. */
static void write_input(const sl_member *member, int i, const char *at, sl_code *code)
{
    const sl_edge *edge = sl_member_node(member)->in[i];
    const int64_t elements = sl_edge_elements(edge);
    ADD("((const %s *)sl_a->in[%d])", type_of(edge), member->input[i]);
    if (role_of(member) == SL_FUSE_KERNEL)
        ADD(" + %s.frame * %" PRId64, at, elements);
    else
        ADD("[%s.%s]", at, elements == 1 ? "frame" : "n");
}

/* Members up to the cut work on the stream's own frames. */
static const char *place_of(const sl_chain *run, const sl_member *member)
{
    return run->cut && member <= run->cut ? "sl_uncut" : "sl_here";
}

static void write_cut(const sl_chain *run, sl_code *code)
{
    if (!run->cut)
        return;
    const sl_node *cut = sl_member_node(run->cut);
    const int64_t channels = sl_edge_elements(cut->in[0]);
    if (channels == 1)
        ADD("    const sl_at sl_sample = {0, 0, sl_here.i};\n");
    else
        ADD("    const sl_at sl_sample = sl_at_element(sl_here.i, %" PRId64 ");\n", cut->step.look);
    ADD("    const sl_at sl_uncut =\n"
        "        sl_at_frame(sl_here.frame * %" PRId64 " + sl_sample.i, sl_sample.frame, %" PRId64
        ");\n",
        cut->step.advance, channels);
}

static void write_load(const sl_chain *run, sl_code *code)
{
    const sl_member *end = run->core == run->members ? run->core + 1 : sl_chain_middle(run);
    ADD("\ntypedef struct {\n");
    for (const sl_member *m = run->members; m < end; m++) {
        for (int i = 0; i < sl_member_node(m)->inputs; i++) {
            const bool by_frame = role_of(m) == SL_FUSE_KERNEL;
            if (m->input[i] != SL_FROM_RUN)
                ADD("    %s%s %ssl_in_%d;\n", by_frame ? "const " : "",
                    type_of(sl_member_node(m)->in[i]), by_frame ? "*" : "", m->input[i]);
        }
    }
    if (sl_weights_type(run))
        ADD("    %s sl_weight;\n", sl_weights_type(run));
    if (sl_chain_takes_frames(run))
        ADD("    int64_t sl_first;\n");
    ADD("} sl_loaded;\n\nSL_ELEMENT sl_loaded sl_load(const sl_arrays *sl_a, sl_at sl_here)\n{\n");
    write_cut(run, code);
    ADD("    const sl_loaded sl_got = {\n");
    for (const sl_member *m = run->members; m < end; m++) {
        for (int i = 0; i < sl_member_node(m)->inputs; i++) {
            if (m->input[i] == SL_FROM_RUN)
                continue;
            ADD("        ");
            write_input(m, i, place_of(run, m), code);
            ADD(",\n");
        }
    }
    if (sl_weights_type(run))
        sl_weights_write_load(run, code);
    if (sl_chain_takes_frames(run))
        ADD("        sl_a->first,\n");
    ADD("    };\n    return sl_got;\n}\n");
}

static void write_frame(const sl_chain *run, const sl_member *member, sl_code *code)
{
    const bool uncut = run->cut && member < run->cut;
    ADD("%s * %" PRId64 " + %s.frame, ",
        member < sl_chain_middle(run) ? "sl_got.sl_first" : "sl_a->first",
        uncut ? sl_member_node(run->cut)->step.advance : 1, place_of(run, member));
}

/* Member m makes sl_value_m. Those after the core load their other inputs themselves. */
static void write_calls(const sl_chain *run, const sl_member *first, const sl_member *end,
                        sl_code *code)
{
    for (const sl_member *m = first; m < end; m++) {
        const int number = number_of(run, m);
        ADD("    const %s sl_value_%d = sl_function_%d(", type_of(&sl_member_node(m)->out[0]),
            number, number);
        for (int i = 0; i < sl_member_node(m)->inputs; i++) {
            if (m->input[i] == SL_FROM_RUN)
                ADD("sl_value_%d", number - 1);
            else if (m < sl_chain_middle(run))
                ADD("sl_got.sl_in_%d", m->input[i]);
            else
                write_input(m, i, "sl_here", code);
            ADD(", ");
        }
        if (sl_member_fusion(m)->takes_frame)
            write_frame(run, m, code);
        ADD("%s%s.i);\n", m == run->cut && sl_weights_type(run) ? "sl_got.sl_weight, " : "",
            place_of(run, m));
    }
    if (end == run->members)
        ADD("    return sl_got.sl_in_0;\n}\n");
    else
        ADD("    return sl_value_%d;\n}\n", number_of(run, end) - 1);
}

static void write_steps(const sl_chain *run, sl_code *code)
{
    write_load(run, code);
    ADD("\nSL_ELEMENT %s sl_before(sl_loaded sl_got, sl_at sl_here)\n{\n",
        type_of(middle_edge(run)));
    write_cut(run, code);
    write_calls(run, run->members, sl_chain_middle(run), code);
    if (!run->core)
        return;
    ADD("\nSL_ELEMENT %s sl_after(const sl_arrays *sl_a, sl_at sl_here, %s sl_value_%d)\n{\n",
        type_of(sl_chain_result(run)), type_of(&sl_member_node(run->core)->out[0]),
        number_of(run, run->core));
    write_calls(run, run->core + 1, sl_chain_end(run), code);
}

/* ---- For each side --------------------------------------------------------------------------- */

static void write_glue(const sl_chain *run, sl_code *code)
{
    const char *middle = type_of(middle_edge(run));
    ADD("struct sl_glue {\n"
        "    using loaded = sl_loaded;\n"
        "    using value = %s;\n"
        "    static constexpr int64_t makes = %" PRId64 ";\n"
        "    static constexpr int in_flight = %d;\n"
        "    SL_ELEMENT auto load(const sl_arrays &sl_a, sl_at sl_here) { return sl_load(&sl_a, "
        "sl_here); }\n"
        "    SL_ELEMENT auto before(loaded sl_got, sl_at sl_here) { return sl_before(sl_got, "
        "sl_here); }\n",
        type_of(sl_chain_result(run)), sl_edge_elements(sl_chain_result(run)),
        role_of(run->members) == SL_FUSE_KERNEL ? 1 : 8);
    if (run->core)
        ADD("    using core_input = %s;\n"
            "    using core_output = %s;\n"
            "    SL_ELEMENT auto after(const sl_arrays &sl_a, sl_at sl_here, core_output sl_x)\n"
            "    {\n        return sl_after(&sl_a, sl_here, sl_x);\n    }\n",
            middle, type_of(&sl_member_node(run->core)->out[0]));
    ADD("};\n\n");
}

static void write_kernel(const sl_chain *run, sl_code *code)
{
    const int threads = sl_chain_threads(run);
    write_glue(run, code);
    ADD("using sl_run = sl_%s_rows<sl_glue, %d", run->core ? "core" : "element", threads);
    if (run->core) {
        ADD(", ");
        sl_member_fusion(run->core)->write(sl_member_node(run->core), code);
    }
    ADD(">;\nusing sl_closer = ");
    if (run->closer)
        sl_member_fusion(run->closer)->write(sl_member_node(run->closer), code);
    else if (run->core)
        ADD("sl_store_rows");
    else
        ADD("sl_store_elements<%d>", sl_chain_vector(run));

    ADD(";\n\nextern \"C\" __global__ void __launch_bounds__(%d", threads);
    if (run->core)
        ADD(", %d", (int)sl_max(1, REGISTERS_PER_MULTIPROCESSOR / (threads * run->rows.registers)));
    ADD(")\n    " SL_FUSED_KERNEL "(const sl_arrays sl_a, const sl_closer::job sl_job)\n"
        "{\n    sl_closer::run<sl_run>(sl_a, sl_job);\n}\n");
}

static void open_loop(const char *name, const sl_edge *edge, sl_code *code)
{
    const int64_t elements = sl_edge_elements(edge);
    ADD("SL_EXPORT void %s(const sl_arrays *sl_given, const void *restrict sl_in,\n"
        "                  void *restrict sl_out, int64_t sl_first, int64_t sl_end)\n{\n"
        "    const sl_arrays sl_a = *sl_given;\n"
        "    for (int64_t sl_frame = sl_first, sl_n = 0; sl_frame < sl_end; sl_frame++) {\n"
        "        for (int64_t sl_i = 0; sl_i < %" PRId64 "; sl_i++, sl_n++) {\n"
        "            const sl_at sl_here = sl_at_frame(sl_frame, sl_i, %" PRId64 ");\n"
        "            ((%s *)sl_out)[sl_n] =\n                ",
        name, elements, elements, type_of(edge));
}

static void write_loops(const sl_chain *run, sl_code *code)
{
    const char *const closing = ";\n        }\n    }\n}\n";
    if (sl_chain_middle(run) > run->members) {
        open_loop(SL_LOOP_BEFORE, middle_edge(run), code);
        ADD("sl_before(sl_load(&sl_a, sl_here), sl_here)%s", closing);
    }
    if (run->core && run->core + 1 < sl_chain_end(run)) {
        open_loop(SL_LOOP_AFTER, sl_chain_result(run), code);
        ADD("sl_after(&sl_a, sl_here, ((const %s *)sl_in)[sl_n])%s",
            type_of(&sl_member_node(run->core)->out[0]), closing);
    }
}

void sl_chain_write(const sl_chain *run, sl_code *code)
{
    write_members(run, code);
    write_steps(run, code);
    ADD("\n#ifdef __CUDACC__\n\n");
    write_kernel(run, code);
    ADD("\n#else\n\n");
    write_loops(run, code);
    ADD("\n#endif\n");
}
