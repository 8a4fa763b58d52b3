#include "its/sample.h"

Suite *make_suite(void)
{
    Suite *suite = suite_create("its");
    add_maths_tests(suite);
    add_acceptance_tests(suite);
    add_geometry_tests(suite);
    add_failure_tests(suite);
    add_call_tests(suite);
    return suite;
}
