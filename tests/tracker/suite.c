#include "tracker/tracking.h"

Suite *make_suite(void)
{
    Suite *suite = suite_create("tracker");
    add_helix_tests(suite);
    add_collision_tests(suite);
    add_extreme_tests(suite);
    add_call_tests(suite);
    return suite;
}
