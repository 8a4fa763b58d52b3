/* Runs a suite on the back end that the argument names, or reports a skip if it is not usable. */
#include <stdio.h>

#include "support/support.h"

enum { EXIT_SKIPPED = 77 };

const char *test_backend;
tpcgpu_context *test_context, *reference_context;

TCase *add_case(Suite *suite, const char *name, const char *tags)
{
    TCase *test_case = tcase_create(name);
    tcase_set_tags(test_case, tags);
    suite_add_tcase(suite, test_case);
    return test_case;
}

bool is_short_run(void) { return !strncmp(test_backend, "emu", 3) && getenv("CK_EXCLUDE_TAGS"); }

void add_shared_test(TCase *test_case, const TTest *test, int begin, int end)
{
    static unsigned turn;
    const char *seed = getenv("TPCGPU_EMULATOR_SEED");
    const bool is_swapped = seed && strtoul(seed, NULL, 10) % 2 == 0;
    const bool takes_odd_turns = is_swapped == !strcmp(test_backend, "emu32");
    for (int i = begin; i < end; i++)
        if (!is_short_run() || turn++ % 2 == takes_odd_turns)
            tcase_add_loop_test(test_case, test, i, i + 1);
}

static tpcgpu_context *open_reference(void)
{
    const char *isa = getenv("TPCGPU_CPU_ISA");
    char *saved = strdup(isa ? isa : "");
    setenv("TPCGPU_CPU_ISA", "baseline", 1);
    tpcgpu_context *context = open_context("cpu", 1);
    setenv("TPCGPU_CPU_ISA", saved, 1);
    free(saved);
    return context;
}

int main(int argc, char **argv)
{
    test_backend = argc > 1 ? argv[1] : "cpu";
    reference_context = open_reference();
    if (!reference_context) {
        printf("%s\n", tpcgpu_last_error());
        return EXIT_FAILURE;
    }
    test_context = open_context(test_backend, 3);
    if (!test_context) {
        printf("skipped: %s\n", tpcgpu_last_error());
        tpcgpu_context_destroy(reference_context);
        return EXIT_SKIPPED;
    }

    SRunner *runner = srunner_create(make_suite());
    srunner_set_fork_status(runner, CK_NOFORK); /* GPU runtimes and thread pools die in a fork */
    srunner_run_all(runner, CK_ENV);
    const bool passed =
        srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0 && broken_bounds == 0;
    srunner_free(runner);
    tpcgpu_context_destroy(test_context);
    tpcgpu_context_destroy(reference_context);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
