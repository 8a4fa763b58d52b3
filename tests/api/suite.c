#include "api/cases.h"

Suite *make_suite(void)
{
    Suite *suite = suite_create("api");
    add_buffer_tests(suite);
    add_description_tests(suite);
    add_call_tests(suite);
    add_archive_head_tests(suite);
    add_archive_call_tests(suite);
    return suite;
}
