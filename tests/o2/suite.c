#include "o2/frames.h"

Suite *make_suite(void)
{
    Suite *suite = suite_create("o2");
    add_table_tests(suite);
    add_format_tests(suite);
    add_round_trip_tests(suite);
    add_fault_tests(suite);
    add_memory_tests(suite);
    add_found_track_tests(suite);
    return suite;
}
