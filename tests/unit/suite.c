#include "suite.h"

#include <stdbool.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    (void)argc;
    setenv("SLIPSTREAM_CACHE", SL_BUILD_FOLDER "/cache", 0);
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
