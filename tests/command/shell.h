/* Each test works in an empty folder of its own, with shell lines as a user types them. In these,
 * `tpcgpu` is the built command on the back end under test. */
#ifndef TPCGPU_TESTS_COMMAND_SHELL_H
#define TPCGPU_TESTS_COMMAND_SHELL_H

#include "support/inputs.h"

/* A group of tests that get such a folder. */
TCase *add_shell_case(Suite *suite, const char *name);

/* Asserts the line's exit status, and returns what it printed, until the next call. */
const char *shell(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Of the latest line. */
void assert_printed(const char *text);

#define SUCCEEDS(...) shell(0, __VA_ARGS__)
#define FAILS(text, ...) (shell(1, __VA_ARGS__), assert_printed(text))
#define IS_MISUSE(text, ...) (shell(2, __VA_ARGS__), assert_printed(text))

/* The number after "key": in what the latest line printed. */
double printed_number(const char *key);

/* The key output_hash and its value in what a line printed, to be freed. */
char *printed_hash(const char *text);

void write_text(const char *path, const char *text);
void write_array(const char *directory, const char *name, const NpyType *type, uint32_t columns,
                 const void *records, uint64_t length);

/* A .npy file of version 1, 2 or 3 with that dictionary for its header. */
void write_raw_npy(const char *path, int version, const char *dictionary, const void *data,
                   size_t bytes);

/* Writes the data set `frame`, of some 9,000 digits in sectors 0, 7 and 35. */
void simulate_frame(void);
tpcgpu_digit *frame_digits(uint64_t *length); /* does that, and gives the digits, to be freed */

void add_step_tests(Suite *suite);
void add_archive_step_tests(Suite *suite);
void add_archive_file_tests(Suite *suite);
void add_track_step_tests(Suite *suite);
void add_track_file_tests(Suite *suite);
void add_label_tests(Suite *suite);
void add_page_step_tests(Suite *suite);
void add_page_file_tests(Suite *suite);
void add_mapping_tests(Suite *suite);
void add_usage_tests(Suite *suite);
void add_input_tests(Suite *suite);
void add_output_tests(Suite *suite);
void add_interruption_tests(Suite *suite);
void add_limit_tests(Suite *suite);
void add_detector_tests(Suite *suite);
void add_npy_tests(Suite *suite);
void add_generator_tests(Suite *suite);

#endif
