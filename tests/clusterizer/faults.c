/* Bad digits are named, and leave the finder as it was. */
#include <math.h>

#include "clusterizer/fixture.h"

enum { GOOD_DIGITS = 9000 };

static Digits good_digits(void)
{
    Digits digits = {0};
    for (uint32_t i = 0; i < GOOD_DIGITS; i++)
        add_digit(&digits, 2, i / 20 % 10, 3 * (i % 20), i / 200, (float)(5 + i % 53));
    return digits;
}

static const struct {
    uint32_t index;
    tpcgpu_digit digit;
    const char *message;
} FAULTS[] = {
    {GOOD_DIGITS - 1, {44, 9, 36, 9, 57}, "digit 8999: sector is 36"},
    {0, {0, 9, 255, 0, 0}, "digit 0: sector is 255"},
    {0, {UINT32_MAX, 9, 2, 0, 0}, "digit 0: time is 4294967295"},
    {199, {0, 9, 2, 152, 0}, "digit 199: row is 152"},
    {19, {0, 9, 2, 0, 66}, "digit 19: pad is 66"},
    {19, {0, 9, 2, 0, 65535}, "digit 19: pad is 65535"},
    {GOOD_DIGITS - 1, {TPCGPU_MAX_TIME_BINS, 9, 2, 9, 57}, "digit 8999: time is 262144"},
    {4001, {UINT32_MAX, 9, 2, 0, 3}, "digit 4001: time is 4294967295"},
    {4001, {20, -1e-3f, 2, 0, 3}, "digit 4001: charge is -0.001"},
    {7676, {38, NAN, 2, 3, 48}, "digit 7676: charge is nan"},
    {4001, {20, INFINITY, 2, 0, 3}, "digit 4001: charge is inf"},
    {4001, {20, 100, 2, 0, 0}, "digit 4001: duplicate"},
    {7676, {38, 4, 2, 3, 45}, "digit 7676: duplicate"},
    {3, {20, 4, 2, 0, 0}, "digit 4000: duplicate"},
};

START_TEST(a_fault_is_named)
{
    Digits digits = good_digits();
    Finder finder = open_finder(test_context, NULL, NULL);
    finder.input_memory = _i % 3;
    const tpcgpu_digit good = digits.at[FAULTS[_i].index];
    digits.at[FAULTS[_i].index] = FAULTS[_i].digit;
    ASSERT_FAILS(run_finder(&finder, digits), TPCGPU_ERROR_DATA, FAULTS[_i].message);
    ck_assert_uint_eq(buffer_info(finder.output.clusters).length, 0);
    digits.at[FAULTS[_i].index] = good;
    assert_matches_oracle(&finder, digits, NULL);
    close_finder(&finder);
    free(digits.at);
}
END_TEST

START_TEST(the_first_fault_is_named_before_any_duplicate)
{
    Digits digits = good_digits();
    digits.at[1] = digits.at[0];
    for (uint32_t i = 5000; i < GOOD_DIGITS; i += 7) digits.at[i].charge = -1;
    Finder finder = open_finder(test_context, NULL, NULL);
    const tpcgpu_digits input = {.struct_size = sizeof input,
                                 .digits =
                                     filled_buffer(test_context, TPCGPU_RECORD_DIGIT,
                                                   TPCGPU_MEMORY_DEVICE, digits.at, digits.count),
                                 .first_index = UINT64_C(10000000000)};
    ASSERT_FAILS(tpcgpu_clusterizer_run(finder.handle, &input, &finder.output), TPCGPU_ERROR_DATA,
                 "digit 10000005000: charge");
    tpcgpu_buffer_destroy(input.digits);
    close_finder(&finder);
    free(digits.at);
}
END_TEST

START_TEST(a_cell_comes_twice_with_the_larger_charge_first_or_last)
{
    tpcgpu_digit twice[] = {{7, _i ? 4 : 100, 1, 2, 30}, {7, _i ? 100 : 4, 1, 2, 30}};
    Finder finder = open_finder(test_context, NULL, NULL);
    ASSERT_FAILS(run_finder(&finder, (Digits){twice, 2, 2}), TPCGPU_ERROR_DATA,
                 "digit 1: duplicate");
    ck_assert_uint_eq(assert_matches_oracle(&finder, (Digits){twice + _i, 1, 1}, NULL), 1);
    close_finder(&finder);
}
END_TEST

START_TEST(a_late_digit_is_an_error)
{
    Digits digits = good_digits();
    Finder finder =
        open_finder(test_context, NULL, (const Setting[]){{"last_time_bin", 43}, {NULL, 0}});
    ASSERT_FAILS(run_finder(&finder, digits), TPCGPU_ERROR_DATA, "digit 8800: time is 44");
    ASSERT_OK(tpcgpu_clusterizer_set(finder.handle, "last_time_bin", 44));
    assert_matches_oracle(&finder, digits, NULL);

    add_digit(&digits, 2, 0, 0, TPCGPU_MAX_TIME_BINS - 1, 50);
    ASSERT_OK(tpcgpu_clusterizer_set(finder.handle, "last_time_bin", -1));
    ASSERT_OK(tpcgpu_clusterizer_set(finder.handle, "time_shift", -1));
    ASSERT_FAILS(run_finder(&finder, digits), TPCGPU_ERROR_DATA,
                 "time is 262143, but the last that a cluster can hold is 262142");
    close_finder(&finder);
    free(digits.at);
}
END_TEST

START_TEST(random_bytes_are_an_error)
{
    Random random = {(uint64_t)_i};
    Digits digits = good_digits();
    for (size_t i = 0; i < digits.count * sizeof *digits.at; i++)
        ((uint8_t *)digits.at)[i] = (uint8_t)random_bits(&random);
    Finder finder = open_finder(test_context, NULL, NULL);
    ASSERT_FAILS(run_finder(&finder, digits), TPCGPU_ERROR_DATA, "digit 0: ");
    close_finder(&finder);
    free(digits.at);
}
END_TEST

START_TEST(any_order_gives_the_same_clusters)
{
    Random random = {5};
    Digits digits = good_digits();
    Finder finder = open_finder(test_context, NULL, NULL);
    add_digit(&digits, 1, 0, 0, 0, 50);
    assert_matches_oracle(&finder, digits, NULL);
    shuffle_digits(&digits, &random);
    assert_matches_oracle(&finder, digits, NULL);
    close_finder(&finder);
    free(digits.at);
}
END_TEST

void add_fault_tests(Suite *suite)
{
    TCase *faults = add_case(suite, "faults", "");
    add_shared_test(faults, a_fault_is_named, 0, COUNT(FAULTS));
    tcase_add_test(faults, the_first_fault_is_named_before_any_duplicate);
    add_shared_test(faults, a_cell_comes_twice_with_the_larger_charge_first_or_last, 0, 2);
    tcase_add_test(faults, a_late_digit_is_an_error);
    add_shared_test(faults, random_bytes_are_an_error, 0, 2);
    tcase_add_test(faults, any_order_gives_the_same_clusters);
}
