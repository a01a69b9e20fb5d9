#include "suite.h"

#include "graph/graph.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Stages that do whatever their options say ----------------------------------------------- */

typedef struct {
    const char *file;
    int64_t files, size, repeat, advance, make, group;
    double rate;
    bool grey, live, seekable, preload, list;
} settings;

#define AT(field) .offset = offsetof(settings, field)
static const sl_option options[] = {
    {"file", SL_OPTION_TEXT, AT(file)},
    {"files", SL_OPTION_INTEGER, AT(files)},
    {"size", SL_OPTION_INTEGER, AT(size), .preset = "4"},
    {"repeat", SL_OPTION_INTEGER, AT(repeat), .words = (const char *const[]){"forever", NULL}},
    {"advance", SL_OPTION_INTEGER, AT(advance), .preset = "1"},
    {"make", SL_OPTION_INTEGER, AT(make), .preset = "1"},
    {"group", SL_OPTION_INTEGER, AT(group), .words = (const char *const[]){"all", NULL}},
    {"rate", SL_OPTION_NUMBER, AT(rate)},
    {"grey", SL_OPTION_SWITCH, AT(grey)},
    {"live", SL_OPTION_SWITCH, AT(live)},
    {"seekable", SL_OPTION_SWITCH, AT(seekable)},
    {"preload", SL_OPTION_SWITCH, AT(preload)},
    {"list", SL_OPTION_SWITCH, AT(list)},
    {0},
};

static int shaped, destroyed;

static sl_status claim_files(sl_node *node, sl_file_use use, sl_error *err)
{
    const settings *s = node->options;
    shaped++;
    sl_status status = s->file ? sl_claim_file(node, s->file, use, err) : SL_OK;
    for (int i = 0; status == SL_OK && i < s->files; i++) {
        char path[32];
        sprintf(path, "f%d", i);
        status = sl_claim_file(node, path, use, err);
    }
    return status;
}

static sl_status source_shape(sl_node *node, sl_error *err)
{
    const settings *s = node->options;
    node->out[0] = (sl_edge){.type = SL_U8, .shape = {1, {s->size}}, .rate = s->rate};
    node->out[1] = node->out[0];
    node->outputs -= s->grey;
    node->source.live = s->live;
    node->source.seekable = s->seekable;
    node->source.preload = s->preload ? SL_PRELOAD_HOST : SL_PRELOAD_NO;
    if (sl_option_given(node, "repeat"))
        node->source.repeat = s->repeat;
    return claim_files(node, SL_FILE_READ, err);
}

static sl_status step_shape(sl_node *node, sl_error *err)
{
    const settings *s = node->options;
    node->step =
        (sl_step){.look = s->advance, .advance = s->advance, .make = s->make, .group = s->group};
    node->out[0].fields = s->list;
    strcpy(node->out[0].field[0].name, "value");
    return claim_files(node, SL_FILE_READ, err);
}

static sl_status sink_shape(sl_node *node, sl_error *err)
{
    return claim_files(node, SL_FILE_WRITTEN, err);
}

static void count_destroyed(sl_node *node)
{
    (void)node;
    destroyed++;
}

#define COMMON .options = options, .options_bytes = sizeof(settings), .destroy = count_destroyed
static const sl_stage source = {"source", .role = SL_SOURCE, .shape = source_shape, COMMON,
                                .outputs =
                                    (const sl_port[]){{.name = "luma"}, {.name = "chroma"}, {0}}};
static const sl_stage step = {"step", .shape = step_shape, COMMON};
static const sl_stage join = {
    "join", .shape = step_shape, COMMON,
    .inputs = (const sl_port[]){{.name = "x"}, {.name = "y"}, {"z", .optional = true}, {0}}};
static const sl_stage sink = {"sink", .role = SL_SINK, .takes_lists = true, .shape = sink_shape,
                              COMMON};
static const sl_stage *const stages[] = {&source, &step, &join, &sink, NULL};

/* ---- Each test runs in a folder of its own --------------------------------------------------- */

static char folder[32];
static sl_config *config;
static sl_graph *graph;
static sl_error error;

static void enter_folder(void)
{
    config = NULL;
    graph = NULL;
    error = (sl_error){0};
    shaped = destroyed = 0;
    strcpy(folder, "/tmp/slipstream-XXXXXX");
    ck_assert(mkdtemp(folder) && chdir(folder) == 0);
    ck_assert(close(creat("job.ini", 0600)) == 0 && close(creat("in", 0600)) == 0);
    ck_assert(mkdir("sub", 0700) == 0 && link("in", "hard") == 0 && mkfifo("fifo", 0600) == 0);
    ck_assert(symlink("../in", "sub/soft") == 0 && symlink("sub", "alias") == 0);
    ck_assert(symlink("../new", "sub/dangling") == 0 && symlink("sub/dangling", "chain") == 0);
    ck_assert(symlink("loop", "loop") == 0);
}

static int remove_entry(const char *path, const struct stat *file, int kind, struct FTW *walk)
{
    (void)file, (void)kind, (void)walk;
    return remove(path);
}

static void leave_folder(void)
{
    sl_graph_destroy(graph);
    sl_config_destroy(config);
    ck_assert_int_eq(nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
    ck_assert_int_eq(destroyed, shaped);
}

/* In `text`, '|' ends a line. */
static sl_status build(const char *text, bool without_sinks)
{
    char *lines = strdup(text);
    for (char *bar = strchr(lines, '|'); bar; bar = strchr(bar, '|'))
        *bar = '\n';
    const sl_status parsed = sl_config_parse("job.ini", lines, strlen(lines), &config, &error);
    free(lines);
    ck_assert_msg(parsed == SL_OK, "%s", error.message);
    const sl_graph_params params = {stages, .without_sinks = without_sinks};
    return sl_graph_create(config, &params, &graph, &error);
}

static void expect_graph(const char *text)
{
    ck_assert_msg(build(text, false) == SL_OK, "%s", error.message);
}

static void expect_refusal(const char *text, const char *start)
{
    ck_assert_int_eq(build(text, false), SL_REFUSED);
    ck_assert_msg(strncmp(error.message, start, strlen(start)) == 0, "%s", error.message);
}

/* ---- Tests ----------------------------------------------------------------------------------- */

typedef struct {
    const char *config, *expected;
} example;

static const example wirings[] = {
    {"[source]|[pipeline]|[STEP]|[sink]", "source() STEP(source) sink(STEP) "},
    {"[sink]|from=b|[b]|type=step|from=Source.CHROMA|[source]",
     "source() b(source.chroma) sink(b) "},
    {"[a]|type=source|[step]|[b]|type=source|[join]|from=step,b.luma , b|[sink]",
     "a() b() step(a) join(step b b) sink(join) "},
    {"[a]|type=source|[a.chroma]|type=step|[sink]|from=a.chroma",
     "a() a.chroma(a) sink(a.chroma) "},
    {"[a, b]|type=source|[step]|from=a, b|[join]|from=\"a, b.chroma\", step|[sink]",
     "a, b() step(a, b) join(a, b.chroma step) sink(join) "},
    {"[</script><b>\"x]|type=source|[sink]|from=</script><b>\"x",
     "</script><b>\"x() sink(</script><b>\"x) "},
};

START_TEST(nodes_are_linked_and_ordered)
{
    expect_graph(wirings[_i].config);
    char text[256];
    char *end = text;
    for (int v = 0; v < graph->count; v++) {
        const sl_vertex *vertex = graph->vertices[v];
        end += sprintf(end, "%s(", vertex->node.name);
        for (int i = 0; i < vertex->node.inputs; i++)
            end += sprintf(end, "%s%.32s", i ? " " : "",
                           sl_graph_edge_name(graph, vertex->from[i]).text);
        end = stpcpy(end, ") ");
    }
    ck_assert_str_eq(text, wirings[_i].expected);
}
END_TEST

/* Each node reads one that comes earlier in a hidden order, or is a source, and has a sink. */
START_TEST(the_first_node_that_is_ready_goes_next)
{
    enum { NODES = 40 };
    unsigned short seed[3] = {(unsigned short)_i, 1, 2};
    int input[NODES];
    char text[64 * NODES], *end = text;
    for (int n = 0; n < NODES; n++) {
        const int rank = n * 17 % NODES; /* 33 undoes 17 */
        input[n] = rank % 16 == 0 ? -1 : (int)(nrand48(seed) % rank) * 33 % NODES;
        end += sprintf(end, input[n] < 0 ? "[%d]|type=source|" : "[%d]|type=step|from=%d|", n,
                       input[n]);
    }
    for (int n = 0; n < NODES; n++)
        end += sprintf(end, "[sink %d]|type=sink|from=%d|", n, n);
    expect_graph(text);

    bool placed[NODES] = {0};
    for (int v = 0; v < NODES; v++) {
        int next = 0;
        while (next < NODES && (placed[next] || input[next] >= 0))
            next++;
        for (int n = 0; next == NODES; n++)
            next = !placed[n] && placed[input[n]] ? n : next;
        ck_assert_int_eq(strtol(graph->vertices[v]->node.name, NULL, 10), next);
        placed[next] = true;
    }
}
END_TEST

static const example mistakes[] = {
    {"[pipeline]", "job.ini: there are no nodes"},
    {"[source]|[stpe]|[sink]", "job.ini:2: [stpe] unknown stage 'stpe'; did you mean 'step'?"},
    {"[source]|[x]|type=snk", "job.ini:3: [x] unknown stage 'snk'; did you mean 'sink'?"},
    {"[source]|[x]|tpye=sink", "job.ini:3: [x] unknown key 'tpye'; did you mean 'type'?"},
    {"[pipline]", "job.ini:1: [pipline] unknown stage 'pipline'; did you mean 'pipeline'?"},
    {"[source]|[sink]|form=source", "job.ini:3: [sink] unknown key 'form'; did you mean 'from'?"},
    {"[source]|[sink]|on=cpus",
     "job.ini:3: [sink] 'on' must be device or cpu, not 'cpus'; did you mean 'cpu'?"},
    {"[source]|[sink]|from=sorce",
     "job.ini:3: [sink] unknown node 'sorce'; did you mean 'source'?"},
    {"[pipeline]|[source]|[sink]|from=pipeline", "job.ini:4: [sink] unknown node 'pipeline'"},
    {"[source]|[sink]|from=source.croma",
     "job.ini:3: [sink] 'source' has no port 'croma'; did you mean 'chroma'?"},
    {"[source]|[step]|[sink]|from=step.x", "job.ini:4: [sink] 'step' has no port 'x'; its one"},
    {"[source]|[sink]|from=source,", "job.ini:3: [sink] 'from' lacks a name"},
    {"[source]|[sink]|[step]", "job.ini:3: [step] needs 'from = NODE', since [sink] above it"},
    {"[source]|[sink]|[step]|from=sink", "job.ini:4: [step] 'sink' is a sink"},
    {"[source]|from=sink|[sink]", "job.ini:2: [source] is a source, so it takes no 'from'"},
    {"[step]|[sink]", "job.ini:1: [step] has no input, since no node is above it; a pipeline"},
    {"[source]|[join]|[sink]", "job.ini:2: [join] takes 2 or 3 inputs (from = x, y, z), not 1"},
    {"[a]|type=source|[sink]|from=a,a,a,a,a,a,a,a,a", "job.ini:4: [sink] takes 1 input, not 9"},
    {"[sink]|from=step|[source]|[join]|from=source,step|[step]",
     "job.ini:5: [join] is in a cycle: 'join' reads 'step', which reads 'join'"},
    {"[step]|from=step", "job.ini:2: [step] is in a cycle: 'step' reads 'step'"},
    {"[source]|[step]|[sink]|from=source", "job.ini:2: [step] nothing uses its output"},
};

START_TEST(a_mistake_is_refused_before_any_input_is_opened)
{
    expect_refusal(mistakes[_i].config, mistakes[_i].expected);
    ck_assert_int_eq(shaped, 0);
}
END_TEST

#define PAIR(a, b) "[a]|type=source|" a "|[b]|type=source|" b "|[join]|from=a,b|[sink]"
#define FORK(a, b) "[source]|" a "|[x]|type=sink|" b "|[y]|type=sink|from=source|"

/* `expected` is NULL where the graph is good. */
static const example fits[] = {
    {"[source]|grey=1|[sink]|from=source.chroma",
     "job.ini:4: [sink] 'source.chroma' does not exist for this input"},
    {"[source]|[step]|list=1|[sink]", NULL},
    {"[source]|[step]|list=1|[b]|type=step|[sink]",
     "job.ini:4: [b] needs dense frames, but 'step' is a list of value:u8"},
    {"[source]|size=0|[sink]", "job.ini:1: [source] would make frames of u8 [0], which hold"},
    {"[source]|size=64Gi|[sink]", NULL},
    {"[source]|size=65Gi|[sink]", "job.ini:1: [source] would make frames of u8 [69793218560], but"},
    {"[source]|[step]|advance=3|make=3|[join]|from=step,source|[sink]", NULL},
    {"[source]|[step]|advance=2|[join]|from=step,source|[sink]",
     "job.ini:5: [join] cannot join inputs of different rates: 'step' makes 1 frame for every 2"},
    {PAIR("rate=10", "rate=20"),
     "job.ini:8: [join] cannot join inputs of different rates: 'a' has"},
    {PAIR("rate=10", ""), NULL},
    {PAIR("rate=10", "rate=20|repeat=forever"), NULL},
    {PAIR("live=1", "seekable=1"), "job.ini:1: [a] is live, so every other source must repeat"},
    {PAIR("live=1", "repeat=forever"), "job.ini:4: [b] cannot keep pace with the live source [a]"},
    {PAIR("live=1", "repeat=forever|seekable=1"), NULL},
    {PAIR("live=1", "repeat=forever|live=1|preload=1"), NULL},
    {PAIR("live=1|preload=1|repeat=2", ""), NULL},
    {"[source]|live=1|repeat=2|[sink]", "job.ini:3: [source] cannot repeat a live input"},
    {PAIR("file=-", "file=-"), "job.ini:4: [b] cannot use standard input: [a] already does"},
    {PAIR("file=fifo", "file=./fifo"), "job.ini:4: [b] cannot read './fifo': [a] reads the same"},
    {PAIR("file=in", "file=hard"), NULL},
    {FORK("file=in", "file=in"), "job.ini:3: [x] cannot write 'in': [source] reads the same file;"},
    {FORK("file=in", "file=hard"), "job.ini:3: [x] cannot write 'hard': [source] reads the same"},
    {FORK("file=in", "file=alias/soft"),
     "job.ini:3: [x] cannot write 'alias/soft': [source] reads"},
    {FORK("", "file=sub/../job.ini"),
     "job.ini:3: [x] cannot write 'sub/../job.ini': it is the conf"},
    {FORK("", "file=sub/new") "file=alias//new",
     "job.ini:6: [y] cannot write 'alias//new': [x] wr"},
    {FORK("", "file=new") "file=chain", "job.ini:6: [y] cannot write 'chain': [x] writes the same"},
    {FORK("", "file=-") "file=-", "job.ini:6: [y] cannot use standard output: [x] already does"},
    {FORK("file=in", "file=new") "file=sub/new", NULL},
    {FORK("", "file=loop") "file=missing/new", NULL},
    {FORK("file=/dev/null", "file=/dev/null") "file=/dev/null", NULL},
    {FORK("files=100k", "file=f99999"), "job.ini:3: [x] cannot write 'f99999': [source] reads"},
};

START_TEST(only_shapes_rates_sources_and_files_that_fit_are_taken)
{
    if (fits[_i].expected)
        expect_refusal(fits[_i].config, fits[_i].expected);
    else
        expect_graph(fits[_i].config);
}
END_TEST

START_TEST(redirected_standard_input_is_its_file)
{
    ck_assert_ptr_nonnull(freopen("hard", "r", stdin));
    expect_refusal("[source]|file=-|[sink]|file=in",
                   "job.ini:3: [sink] cannot write 'in': [source] reads the same file as standard");
}
END_TEST

START_TEST(a_flag_may_not_write_a_claimed_file)
{
    expect_graph("[source]|file=in|[sink]|file=new");
    ck_assert_int_eq(sl_graph_check_output(graph, "--report", "other", &error), SL_OK);
    ck_assert_int_eq(sl_graph_check_output(graph, "--report", "chain", &error), SL_REFUSED);
    ck_assert_str_eq(error.message, "--report: cannot write 'chain': [sink] writes the same file "
                                    "as 'new'; choose another path");
}
END_TEST

START_TEST(steps_scale_rates_and_counts)
{
    expect_graph("[source]|rate=48k|[a]|type=step|make=294|advance=320|[b]|type=step|group=21|"
                 "[c]|type=step|group=all|[d]|type=step|advance=2|[sink]");
    const struct {
        double rate;
        int64_t makes, per;
    } expected[] = {{48000, 1, 1}, {44100, 147, 160}, {2100, 7, 160}, {0, 0, 1}, {0, 0, 1}};
    for (int v = 0; v < COUNT(expected); v++) {
        ck_assert(graph->vertices[v]->node.out[0].rate == expected[v].rate);
        ck_assert_int_eq(graph->vertices[v]->makes, expected[v].makes);
        ck_assert_int_eq(graph->vertices[v]->per, expected[v].per);
    }
}
END_TEST

START_TEST(a_long_chain_saturates_its_period)
{
    static char text[40 * SL_MAX_NODES];
    char *end = stpcpy(text, "[source]|");
    for (int i = 2; i < SL_MAX_NODES; i++)
        end += sprintf(end, "[n%d]|type=step|advance=2|", i);
    stpcpy(end, "[sink]");
    expect_graph(text);
    ck_assert_int_eq(graph->count, SL_MAX_NODES);
    ck_assert_int_eq(graph->vertices[SL_MAX_NODES - 1]->per, INT64_MAX);
}
END_TEST

START_TEST(placement_is_recorded_and_stream_names_ignore_case)
{
    expect_graph("[source]|[step]|on=CPU|stream=Pre|[sink]|on=device|stream=pre");
    ck_assert(graph->vertices[1]->on_cpu && !graph->vertices[2]->on_cpu);
    ck_assert_ptr_null(graph->vertices[0]->stream);
    ck_assert_str_eq(graph->vertices[2]->stream, "Pre");
}
END_TEST

START_TEST(a_node_added_in_place_of_the_sinks_is_the_only_one_shaped)
{
    ck_assert_int_eq(build("[source]|file=in|[sink]|file=in", true), SL_OK);
    ck_assert(graph->count == 1 && shaped == 1 && !graph->vertices[0]->used[0]);

    static const sl_section section = {.name = "added", .place = {.file = "test"}};
    ck_assert_int_eq(sl_graph_add(graph, &step, &section, &(sl_link){0, 1}, 1, &error), SL_OK);
    ck_assert(graph->count == 2 && shaped == 2 && graph->vertices[0]->used[1]);
    ck_assert_int_eq(sl_graph_edge(graph, (sl_link){1, 0})->shape.size[0], 4);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, enter_folder, leave_folder);
    tcase_add_loop_test(tests, nodes_are_linked_and_ordered, 0, COUNT(wirings));
    tcase_add_loop_test(tests, the_first_node_that_is_ready_goes_next, 0, 10);
    tcase_add_loop_test(tests, a_mistake_is_refused_before_any_input_is_opened, 0, COUNT(mistakes));
    tcase_add_loop_test(tests, only_shapes_rates_sources_and_files_that_fit_are_taken, 0,
                        COUNT(fits));
    tcase_add_test(tests, redirected_standard_input_is_its_file);
    tcase_add_test(tests, a_flag_may_not_write_a_claimed_file);
    tcase_add_test(tests, steps_scale_rates_and_counts);
    tcase_add_test(tests, a_long_chain_saturates_its_period);
    tcase_add_test(tests, placement_is_recorded_and_stream_names_ignore_case);
    tcase_add_test(tests, a_node_added_in_place_of_the_sinks_is_the_only_one_shaped);
}
