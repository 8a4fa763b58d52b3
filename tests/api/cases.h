#ifndef TPCGPU_TESTS_API_CASES_H
#define TPCGPU_TESTS_API_CASES_H

#include "support/inputs.h"

void add_buffer_tests(Suite *suite);
void add_description_tests(Suite *suite);
void add_call_tests(Suite *suite);
void add_archive_head_tests(Suite *suite);
void add_archive_call_tests(Suite *suite);

#endif
