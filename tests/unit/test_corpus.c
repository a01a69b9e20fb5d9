/* Replays the fuzzers' corpus. A file whose name starts with "bad" is refused, and no other is. */
#include "suite.h"
#include "targets.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool replay(const fuzz_target *target, const char *path)
{
    struct stat facts;
    FILE *file = fopen(path, "rbe");
    ck_assert(file && fstat(fileno(file), &facts) == 0);
    char *data = malloc((size_t)facts.st_size); /* no longer, so that a sanitizer sees an overrun */
    const bool accepted = target->accepts(data, fread(data, 1, (size_t)facts.st_size, file));
    free(data);
    fclose(file);
    return accepted;
}

START_TEST(each_file_is_accepted_or_refused_as_its_name_says)
{
    const fuzz_target *target = &fuzz_targets[_i];
    char pattern[64];
    snprintf(pattern, sizeof pattern, "tests/fuzz/corpus/%s/*", target->name);
    glob_t files;
    ck_assert_msg(glob(pattern, 0, NULL, &files) == 0, "no file matches %s", pattern);
    for (char **path = files.gl_pathv; *path; path++)
        ck_assert_msg(replay(target, *path) == !strstr(*path, "/bad"), "%s", *path);
    globfree(&files);
}
END_TEST

static bool runs(const char *config)
{
    return fuzz_run(config, strlen(config));
}

START_TEST(a_fuzzed_config_stays_in_its_folder_and_runs_no_code)
{
    ck_assert(runs("[read]\npath = a.cu8\n[discard]\n"));
    ck_assert(!runs("[read]\npath = ./a.cu8\n[discard]\n"));
    ck_assert(!runs("[read]\npath = LICENSE\nformat = u8\n[discard]\n"));
    ck_assert(!runs("[generate]\nframes = 9\n[map]\nexpr = x + 1\n[discard]\n"));
    ck_assert(runs("[generate]\nframes = 9\n[write]\npath = fuzzed.npy\n"));
    ck_assert_int_ne(access("fuzzed.npy", F_OK), 0);
}
END_TEST

void add_tests(TCase *tests)
{
    int count = 0;
    while (fuzz_targets[count].name)
        count++;
    tcase_add_unchecked_fixture(tests, scratch_create, scratch_destroy);
    tcase_add_loop_test(tests, each_file_is_accepted_or_refused_as_its_name_says, 0, count);
    tcase_add_test(tests, a_fuzzed_config_stays_in_its_folder_and_runs_no_code);
}
