#include "shell.h"

Suite *make_suite(void)
{
    Suite *suite = suite_create("command");
    add_step_tests(suite);
    add_page_step_tests(suite);
    add_archive_step_tests(suite);
    add_track_step_tests(suite);

    /* The rest does not depend on the back end, so one run is enough. */
    const char *isa = getenv("TPCGPU_CPU_ISA");
    if (strcmp(test_backend, "cpu") != 0 || (isa && *isa)) return suite;
    add_usage_tests(suite);
    add_input_tests(suite);
    add_label_tests(suite);
    add_page_file_tests(suite);
    add_archive_file_tests(suite);
    add_track_file_tests(suite);
    add_mapping_tests(suite);
    add_output_tests(suite);
    add_interruption_tests(suite);
    add_limit_tests(suite);
    add_detector_tests(suite);
    add_npy_tests(suite);
    add_generator_tests(suite);
    return suite;
}
