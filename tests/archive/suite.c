#include "archive/archiver.h"

Suite *make_suite(void)
{
    Suite *suite = suite_create("archive");
    add_input_tests(suite);
    add_shape_tests(suite);
    add_value_tests(suite);
    add_chain_tests(suite);
    add_both_format_tests(suite);
    add_damage_tests(suite);
    add_hostile_tests(suite);
    add_handle_tests(suite);
    add_document_tests(suite);
    add_estimate_tests(suite);
    return suite;
}
