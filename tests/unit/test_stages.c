/*
 * Runs every registered stage on every device under test, beside its twin on the host and with
 * guard bytes round every buffer. Each stage's own example is fed every type that it accepts, in
 * awkward shapes and batches. Whether the answers are right is for tests/e2e to say.
 */
#include "devices.h"
#include "own_stage.h"
#include "suite.h"

#include "api/verify.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Either side of a warp, a block and a tile; primes; pictures. */
static const struct {
    const char *text;
    int elements;
} shapes[] = {
    {NULL, 1},        {"33", 33},   {"61x67", 4087},    {"257", 257},
    {"17x19x3", 969}, {"1", 1},     {"20x8", 160},      {"31", 31},
    {"1024", 1024},   {"1x1", 1},   {"7", 7},           {"70001", 70001},
    {"256", 256},     {"255", 255}, {"317x217", 68789}, {"5x3x4", 60},
};

/* `elements` is roughly how many a run takes. */
static const struct {
    const char *text;
    int most_frames, elements;
} batches[] = {{"1", 300, 2000}, {"7", 700, 20000}, {"auto", 200003, 200003}};

/* Options that send a stage down another path than its example does. */
static const char *const variants[][3] = {
    {"histogram.over=1"},
    {"histogram.over=all", "histogram.bins=256", "histogram.range=0,256"},
    {"histogram.over=50000", "histogram.bins=20000", "histogram.range=-3,60000"},
    {"scan.along=frame", "scan.inclusive=no"},
    {"compact.above=-1", "compact.below=100"},
    {"mean.over=frame"},
    {"sum.over=3"},
    {"sum.over=all"},
    {"max.over=1"},
    {"convert.to=f32"},
    {"convert.to=cs16"},
    {"window.detrend=none", "window.overlap=0"},
    {"window.detrend=none", "window.shape=rect", "window.overlap=85"},
    {"gzip.chunk=150001"},
    {"fir.decimate=1"},
    {"fir.taps=2101"},
    {"resample.rate=1k"},
    {"channelize.channels=10", "channelize.taps=3"},
    {"fft.shift=no"},
    {"fft.inverse=yes"},
    {"fft.axes=2"},
    {"colormap.range=-3,3"},
    {"resize.method=linear", "resize.scale=1.3"},
};

/* Appends `rest`, with every source in it making `frames`. */
static void append_with_frames(const char *rest, int frames, char *text, size_t room)
{
    for (const char *key; (key = strstr(rest, "\nframes = ")); rest = strchrnul(key + 1, '\n'))
        snprintf(strchr(text, '\0'), room - strlen(text), "%.*s\nframes = %d", (int)(key - rest),
                 rest, frames);
    snprintf(strchr(text, '\0'), room - strlen(text), "%s", rest);
}

static int most_frames(const sl_stage *stage, int batch)
{
    /* clahe scans 65,536 levels for each tile of u16, and racecheck needs minutes for many. */
    if (test_is_quick() && strcmp(stage->name, "clahe") == 0)
        return 9;
    const bool alone = strncmp(stage->example, "[generate]", strlen("[generate]")) == 0;
    return alone ? batches[batch].most_frames : 30;
}

/* The example, with its first source making noise of another type and shape. */
static void vary_example(const sl_stage *stage, sl_type type, int shape, int batch, char *text,
                         size_t room)
{
    const char *rest = strstr(stage->example, "\n\n");
    ck_assert_ptr_nonnull(rest);
    const char *rate = strstr(stage->example, "\nrate = ");
    const int fit = (int)sl_max(3, batches[batch].elements / shapes[shape].elements);
    const int frames = (int)sl_min(fit, most_frames(stage, batch));
    snprintf(text, room, "%.*s\ntype = generate\nto = %s\nframes = %d%.*s\n%s%s",
             (int)strcspn(stage->example, "\n"), stage->example, sl_type_name(type), frames,
             rate && rate < rest ? (int)strcspn(rate + 1, "\n") + 1 : 0, rate ? rate : "",
             shapes[shape].text ? "shape = " : "", shapes[shape].text ? shapes[shape].text : "");
    append_with_frames(rest, frames, text, room);
}

static bool is_fault_in_data(const sl_stage *stage, const sl_error *err)
{
    return stage->faults && strstr(err->message, stage->faults[0]);
}

/* Returns false if the stage refuses the config or its data. */
static bool verify(const sl_stage *stage, const char *text, const char *const *sets,
                   const char *device, const char *batch)
{
    const sl_setting settings[] = {{"--device", "device", device},
                                   {"--batch", "batch", batch},
                                   {"--depth", "depth", "2"},
                                   {"--memory", "memory", "48Mi"},
                                   {"--threads", "threads", "2"}};
    sl_instance_params params = {.path = "configs/example.ini",
                                 .text = text,
                                 .overrides.sets = sets,
                                 .settings = settings,
                                 .setting_count = COUNT(settings)};
    while (sets && params.overrides.set_count < 3 && sets[params.overrides.set_count])
        params.overrides.set_count++;

    sl_verification found;
    sl_error err = {0};
    const sl_status status = sl_verify(&params, NULL, &found, &err);
    const char *variant = sets ? sets[0] : "";
    ck_assert_msg(status == SL_OK || status == SL_REFUSED || is_fault_in_data(stage, &err),
                  "%s, batch %s, %s: %s\n%s", device, batch, variant, err.message, text);
    for (int v = 0; v < found.count && status == SL_OK; v++) {
        const sl_verdict *verdict = &found.verdicts[v];
        ck_assert_msg(!verdict->differs, "%s, batch %s, %s: [%s] is off by %g from frame %ld\n%s",
                      device, batch, variant, verdict->node->name, verdict->error,
                      (long)verdict->first_frame, text);
    }
    sl_verification_release(&found);
    return status == SL_OK;
}

/* Short batches take a long filter's sums directly, and racecheck needs seconds for each launch. */
static bool is_too_slow(const char *const *sets, int batch)
{
    return test_is_quick() && sets && strcmp(sets[0], "fir.taps=2101") == 0 &&
           strcmp(batches[batch].text, "auto") != 0;
}

/* Each type meets each batch, with the next shape in turn that the stage accepts. The quick form
 * does that for the first type, and takes a sample of the rest. */
static int sweep(const sl_stage *stage, const char *const *sets, const char *device)
{
    int accepted = 0, shape = 0;
    for (int type = 0; type < SL_TYPE_COUNT; type++) {
        for (int batch = 0; batch < COUNT(batches); batch++) {
            if (is_too_slow(sets, batch) || (test_is_quick() && accepted >= COUNT(batches) &&
                                             (batch == 0 || (type + batch) % 4 != 0)))
                continue;
            bool ran = false; /* a compiler is slow to refuse, and refuses only types */
            for (int tries = 0; tries < (stage->runs_code ? 1 : COUNT(shapes)) && !ran; tries++) {
                char text[1024];
                vary_example(stage, (sl_type)type, shape++ % COUNT(shapes), batch, text,
                             sizeof text);
                ran = verify(stage, text, sets, device, batches[batch].text);
            }
            accepted += ran;
        }
    }
    return accepted;
}

static void test_stage(const sl_stage *stage, const char *device)
{
    if (!SL_HAVE_FFTW &&
        (strstr(stage->example, "[fft]") || strstr(stage->example, "[channelize]")))
        return;
    /* compute-sanitizer, which runs the quick form, misjudges addresses in a conditional node. */
    static const char *const from_the_host[] = {"loop.readback=4", NULL};
    const char *const *sets =
        test_is_quick() && strcmp(stage->name, "loop") == 0 ? from_the_host : NULL;
    ck_assert_msg(verify(stage, stage->example, sets, device, "auto"), "%s: its example is refused",
                  stage->name);
    ck_assert_msg(sweep(stage, sets, device) > 0, "%s takes nothing", stage->name);
    const size_t length = strlen(stage->name);
    for (int v = 0; v < COUNT(variants); v++) {
        if (strncmp(variants[v][0], stage->name, length) == 0 && variants[v][0][length] == '.')
            ck_assert_msg(sweep(stage, variants[v], device) > 0, "%s is refused", variants[v][0]);
    }
}

START_TEST(every_stage_agrees_with_its_twin_and_stays_in_its_buffers)
{
    const sl_stage *stage = sl_instance_stages()[_i];
    ck_assert_ptr_nonnull(stage->example);
    const char *only = getenv("SLIPSTREAM_STAGE"); /* so that slow checks can run side by side */
    if (only && strcmp(only, stage->name) != 0)
        return;
    for (const char *const *device = test_devices(); *device && (stage->ops || stage->fusion);
         device++)
        test_stage(stage, *device);
}
END_TEST

static void overrun_cpu(const sl_work *work)
{
    memset(work->out[0].data, 0, (size_t)work->steps * sl_edge_bytes(work->node->in[0]) + 1);
}

START_TEST(the_guards_catch_one_byte_too_many)
{
    const sl_stage overrun = {.name = "overrun",
                              .options = (const sl_option[]){{0}},
                              .shape = take_any_shape,
                              .ops = (const sl_op[]){{"", .cpu = overrun_cpu}, {0}}};
    const sl_instance_params params = {
        .path = "overrun.ini",
        .text = "[pipeline]\ndevice = sim\n[generate]\nframes = 7\n[overrun]\n[discard]\n",
        .stages = stages_with(&overrun)};
    sl_verification found;
    sl_error err = {0};
    ck_assert_int_eq(sl_verify(&params, NULL, &found, &err), SL_FAILED);
    ck_assert_ptr_nonnull(strstr(err.message, "wrote past the frames of overrun"));
    sl_verification_release(&found);
}
END_TEST

void add_tests(TCase *tests)
{
    int stages = 0;
    while (sl_instance_stages()[stages])
        stages++;
    tcase_add_loop_test(tests, every_stage_agrees_with_its_twin_and_stays_in_its_buffers, 0,
                        stages);
    tcase_add_test(tests, the_guards_catch_one_byte_too_many);
}
