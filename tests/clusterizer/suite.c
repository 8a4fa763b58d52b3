#include "clusterizer/fixture.h"

Suite *make_suite(void)
{
    Suite *suite = suite_create("clusterizer");
    add_reference_tests(suite);
    add_rule_tests(suite);
    add_random_tests(suite);
    add_extreme_tests(suite);
    add_sparse_tests(suite);
    add_fault_tests(suite);
    add_call_tests(suite);
    add_gain_tests(suite);
    add_label_tests(suite);
    add_label_call_tests(suite);
    add_label_list_tests(suite);
    return suite;
}
