#include "suite.h"

#include <libgen.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Run from the top of the repository, where some tests find their files. */
int main(int argc, char **argv)
{
    (void)argc;
    char cache[PATH_MAX];
    snprintf(cache, sizeof cache, "%s/../cache", dirname(strdupa(argv[0])));
    setenv("SLIPSTREAM_CACHE", cache, 0);
    Suite *suite = suite_create(argv[0]);
    TCase *tests = tcase_create("all");
    tcase_set_timeout(tests, 600);
    add_tests(tests);
    suite_add_tcase(suite, tests);

    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    const bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
