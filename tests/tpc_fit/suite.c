#include "tpc_fit/sample.h"

Suite *make_suite(void)
{
    Suite *suite = suite_create("tpc_fit");
    add_truth_tests(suite);
    add_field_tests(suite);
    add_reference_tests(suite);
    add_hazard_tests(suite);
    add_call_tests(suite);
    return suite;
}
