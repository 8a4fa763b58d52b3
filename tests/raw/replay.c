/* The inputs that were kept from fuzzing: see fuzz/README.md. */
#include <stdio.h>

#include "fuzz/pages/input.h"
#include "raw/fixture.h"

static size_t decode_hex(char *line)
{
    size_t size = 0;
    for (; line[2 * size] && line[2 * size + 1]; size++)
        line[size] = (char)strtol((char[]){line[2 * size], line[2 * size + 1], 0}, NULL, 16);
    return size;
}

START_TEST(the_fuzzers_inputs_pass)
{
    const uint32_t step = is_short_run() ? 32 : 1;
    FILE *file = fopen(data_path("raw/fuzz_inputs.txt"), "r");
    ck_assert_ptr_nonnull(file);
    char line[4096];
    uint32_t number = 0;
    while (fgets(line, sizeof line, file)) {
        if (number++ % step) continue;
        const Frame frame = frame_of_input(&(Readout){SECTORS, alice->channel_map},
                                           (const uint8_t *)line, decode_hex(line));
        ck_assert_msg((is_short_run() ? judge_digits : judge_clusters)(alice, &frame),
                      "line %u: %s", number, failure_message());
        free(frame.pages);
    }
    fclose(file);
    ck_assert_uint_gt(number, 0);
}
END_TEST

void add_replay_tests(Suite *suite)
{
    tcase_add_test(add_raw_case(suite, "fuzz", ""), the_fuzzers_inputs_pass);
}
