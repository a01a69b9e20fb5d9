/* NVRTC takes all that the fuser writes. That needs no GPU: `sim` plans as one does. */
#include "random_graph.h"
#include "suite.h"

#include "jit/code.h"

#include <stdlib.h>

#define COMPLEX "[generate]\nto = cs16\nframes = 10k\n[convert]\n"
#define REAL "[generate]\nto = f64\nshape = 3\nframes = 10k\n"
#define SPECTRUM(size) "[window]\nsize = " #size "\noverlap = 50%\n[fft]\nshift = yes\n[power]\n"

#define PAIRS(strategy)                                                                            \
    REAL "[kernel]\nsource = ../../../configs/pairs.c\ndefine = NEAR=1\nemit = a:u8, b:f64, "      \
         "c:i16\nstrategy = " strategy "\n[keep]\n"

/* Every size of core, and every closer after a core and after elements alone. */
static const char *const runs[] = {
    COMPLEX SPECTRUM(64) "[mean]\nover = frame\n[keep]\n",
    COMPLEX SPECTRUM(256) "[db]\n[histogram]\nrange = 0, 9\nover = all\n[keep]\n",
    COMPLEX SPECTRUM(1024) "[mean]\nover = 16\n[keep]\n",
    COMPLEX SPECTRUM(4096) "[compact]\nabove = 1\n[keep]\n",
    REAL SPECTRUM(128) "[max]\n[keep]\n",
    REAL SPECTRUM(2048) "scaling = density\n[keep]\n",
    COMPLEX "[window]\nsize = 512\n[fft]\ninverse = yes\nshift = yes\n[sum]\n[keep]\n",
    COMPLEX "[map]\nexpr = sl_cdiv(sl_cpolar(sl_cabs(x), sl_carg(x)), sl_conj(x))\n[keep]\n",
    REAL "[map]\nexpr = pow(x, 2) + sqrt(i) + fmin(x, 1) + abs(x) + max(x, M_PI)\nto = u8\n"
         "[histogram]\nover = all\n[keep]\n",
    REAL "[convert]\nto = i64\n[narrow]\ntype = convert\n[db]\n[compact]\n[keep]\n",
    REAL "rate = 9\n[shift]\nby = 1\n[window]\nsize = 64\n[fft]\n[bins]\ntype = shift\nby = "
         "-1\n[keep]\n",
    REAL "[map]\nexpr = abs(i) + abs((uint_least32_t)i) + lround(i) + ldexp(i, 2) + fma(x, 2, i) + "
         "isnormal(x) + isunordered(x, 1) + UINT8_C(1) + LONG_MAX / CHAR_BIT\n[keep]\n",
    PAIRS("pool"),
    PAIRS("two_pass"),
    PAIRS("worst_case"),
    PAIRS("waves"),
    REAL "[kernel]\nsource = widest.c\nemit = a:f64, b:f64, c:f64, "
         "d:f64, e:f64, f:f64, g:f64, h:f64\n[keep]\n",
};

enum { RUN_COUNT = sizeof runs / sizeof *runs, RANDOM_GRAPHS = 12, OLDEST_GPU = 75 };

/* Returns how many texts there were. */
static int compile_all(const char *config)
{
    sl_instance *pipeline =
        plan_to_keep(config, &(way_to_run){"sim", "auto", "auto", .depth = "1"});
    int texts = 0;
    for (int n = 0; n < pipeline->graph->count; n++) {
        const sl_code *code = pipeline->graph->vertices[n]->node.code;
        if (!code)
            continue;
        texts++;
        sl_blob binary = {0};
        sl_error err = {0};
        if (SL_HAVE_CUDA)
            sl_nvrtc_compile(code, OLDEST_GPU, &binary, &err);
        ck_assert_msg(err.status == SL_OK, "%s\n%s", err.message, config);
        free(binary.data);
    }
    sl_instance_destroy(pipeline);
    return texts;
}

START_TEST(each_kind_of_run_is_one_text_that_compiles)
{
    ck_assert_int_eq(compile_all(runs[_i]), 1);
}
END_TEST

START_TEST(the_runs_of_random_graphs_compile)
{
    int texts = 0;
    for (uint64_t seed = 1; seed <= RANDOM_GRAPHS; seed++)
        texts += compile_all(random_graph(seed).text);
    ck_assert_int_gt(texts, RANDOM_GRAPHS / 2);
}
END_TEST

START_TEST(an_error_from_nvrtc_is_at_the_users_line)
{
    sl_node node = {.name = "mine"};
    sl_code *code = sl_code_create(&node);
    sl_code_quote(code, &node, (sl_place){"mine.c", 10}, "a hint",
                  "int one;\nint two = nothing;\n");
    ck_assert_ptr_nonnull(sl_code_text(code));
    sl_blob binary = {0};
    sl_error err = {0};
    ck_assert_int_eq(sl_nvrtc_compile(code, OLDEST_GPU, &binary, &err), SL_REFUSED);
    ck_assert_str_eq(err.message, "mine.c:11: [mine] identifier \"nothing\" is undefined; a hint");
    sl_code_destroy(code);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, each_kind_of_run_is_one_text_that_compiles, 0, RUN_COUNT);
    tcase_add_test(tests, the_runs_of_random_graphs_compile);
    if (SL_HAVE_CUDA)
        tcase_add_test(tests, an_error_from_nvrtc_is_at_the_users_line);
}
