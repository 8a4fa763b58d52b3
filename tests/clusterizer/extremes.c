/* Frames that are empty, sparse, crowded, or that sit on the boundaries of blocks and tiles. */
#include "clusterizer/fixture.h"

static const Setting NO_NOISE_TEST[] = {{"noisy_per_1000", 0}, {"noisy_run", 0}, {NULL, 0}};

/* Its charge is 162, with first moments of 11 in pad and 23 in time, and second ones of 63 and 65.
 * The cluster is that of a blob from pad 0 and bin 0 on. */
static const float CHARGES[3][3] = {{4, 11, 6}, {15, 60, 22}, {7, 28, 9}};
static const tpcgpu_cluster BLOB = {64 + 9, 64 + 4, 20, 20, 60, 162};

static void add_blob(Digits *digits, uint32_t sector, uint32_t row, uint32_t pad, uint32_t time)
{
    for (uint32_t i = 0; i < 9; i++)
        add_digit(digits, sector, row, pad + i % 3, time + i / 3, CHARGES[i / 3][i % 3]);
}

START_TEST(nothing_and_nearly_nothing)
{
    Digits digits = {0};
    ck_assert_uint_eq(count_clusters(&digits, NULL), 0);
    add_digit(&digits, 35, 151, 137, TPCGPU_MAX_TIME_BINS - 1, 50);
    ck_assert_uint_eq(count_clusters(&digits, NULL), 1);
    add_blob(&digits, 3, 7, 0, 0);
    add_blob(&digits, 3, 7, 0, 20000);
    add_blob(&digits, 3, 8, 9, TPCGPU_MAX_TIME_BINS - 3);
    ck_assert_uint_eq(count_clusters(&digits, NULL), 3);
}
END_TEST

START_TEST(rows_and_sectors_do_not_touch)
{
    Digits digits = {0};
    add_digit(&digits, 0, 0, 65, 9, 50);
    add_digit(&digits, 0, 0, 0, 10, 40);
    add_digit(&digits, 0, 1, 0, 9, 30);
    add_digit(&digits, 0, 151, 137, 10, 50);
    add_digit(&digits, 1, 0, 0, 10, 40);
    ck_assert_uint_eq(count_clusters(&digits, NULL), 5);
}
END_TEST

static const uint32_t PEAK_COUNTS[] = {1,    31,   32,    33,    63,    64,   65,
                                       255,  256,  257,   1023,  1024,  1025, 7675,
                                       7676, 7677, 32768, 32769, 65535, 65537};
enum { SMALL_PEAK_COUNTS = 16 };

START_TEST(every_isolated_peak_is_a_cluster)
{
    Digits digits = {0};
    for (uint32_t i = 0; i < PEAK_COUNTS[_i]; i++)
        add_digit(&digits, 7, 0, 2 * (i % 33), 2 * (i / 33), 50);
    ck_assert_uint_eq(count_clusters(&digits, NULL), PEAK_COUNTS[_i]);
}
END_TEST

/* In all rows of a sector, or one row after the other in the first. */
START_TEST(every_digit_of_a_sector_is_a_cluster)
{
    Digits digits = {0};
    for (uint32_t time = 4; time <= 892; time += 8)
        for (uint32_t row = 0; row < ALICE_ROWS; row++)
            for (uint32_t pad = 4; pad <= 60; pad += 4)
                add_digit(&digits, 0, _i ? 0 : row, pad, _i ? 896 * row + time : time, 50);
    ck_assert_uint_eq(count_clusters(&digits, NULL), 255360);
}
END_TEST

/* With 152 rows lit, a tile needs more batches than a block has threads. */
START_TEST(fully_lit_rows)
{
    Random random = {1};
    Digits digits = {0};
    for (uint32_t time = 0; time < (_i ? 230 : 150); time++)
        for (uint32_t row = _i ? 0 : 151; row < ALICE_ROWS; row++)
            for (uint32_t pad = 0; pad < (row == 151 ? 138 : 66); pad++)
                add_digit(&digits, 20, row, pad, time, (float)(900 * random_uniform(&random)));
    ck_assert_uint_gt(count_clusters(&digits, NO_NOISE_TEST), 1500);
}
END_TEST

/* With 11 bins from blob to blob and a different start on each of 11 pads, one sits on
 * every bin. */
START_TEST(a_blob_is_the_same_in_every_bin)
{
    static const struct {
        uint32_t first, bins;
    } STRETCHES[] = {{0, 4100},   {7950, 70},   {32750, 40},
                     {65520, 40}, {131050, 40}, {TPCGPU_MAX_TIME_BINS - 42, 40}};
    Digits digits = {0};
    tpcgpu_cluster *expected = allocate_zeroed(5000, sizeof *expected), *next = expected;
    for (size_t i = 0; i < COUNT(STRETCHES); i++)
        for (uint32_t bin = 0; bin < STRETCHES[i].bins; bin++, next++) {
            const uint32_t time = STRETCHES[i].first + bin, pad = 2 + 12 * (time % 11);
            add_blob(&digits, 0, 150, pad, time);
            *next = BLOB;
            next->time_flags += 64 * time;
            next->pad += 64 * pad;
        }
    uint64_t count;
    tpcgpu_cluster *clusters = clusters_of(&digits, SETTINGS({"noisy_first_only", _i}), &count);
    ck_assert_uint_eq(count, next - expected);
    ck_assert(!memcmp(clusters, expected, count * sizeof *clusters));
    free(clusters);
    free(expected);
}
END_TEST

START_TEST(a_blob_is_cut_by_either_end_of_time)
{
    const uint32_t last = TPCGPU_MAX_TIME_BINS - 1;
    Digits digits = {0};
    for (uint32_t i = 0; i < 6; i++) {
        add_digit(&digits, 0, 0, 10 + i % 3, i / 3, CHARGES[1 + i / 3][i % 3]);
        add_digit(&digits, 0, 0, 10 + i % 3, last - 1 + i / 3, CHARGES[i / 3][i % 3]);
    }
    uint64_t count;
    tpcgpu_cluster *clusters = clusters_of(&digits, NULL, &count);
    ck_assert_uint_eq(count, 2);
    ck_assert(clusters[0].q_tot == 141 && clusters[0].time_flags == 20);
    ck_assert(clusters[1].q_tot == 118 && clusters[1].time_flags == 64 * last - 11);
    free(clusters);
}
END_TEST

/* Alone in its sector, a pad fires more often than a byte counts. */
START_TEST(a_sector_of_nothing_but_a_noisy_pad)
{
    Digits digits = {0};
    for (uint32_t time = 0; time < 256; time++)
        add_digit(&digits, 35, 0, 9, time, (float)(10 + time % 2 * 50));
    for (uint32_t time = 0; time < 3992; time += 2) add_digit(&digits, 4, 0, 9, time, 50);
    ck_assert_uint_eq(count_clusters(&digits, NULL), 0);
}
END_TEST

/* Far more rows are suspect than there is room for their summaries. */
START_TEST(noisy_pads_in_many_rows_and_fragments)
{
    static const Setting SETTINGS[] = {
        {"noisy_first_only", 0}, {"fragment_length", 64}, {"noisy_run", 30}, {NULL, 0}};
    Digits digits = {0};
    for (uint32_t row = 0; row < 20; row++)
        for (uint32_t bin = 0; bin < 40; bin++)
            add_digit(&digits, 1, row, 9, 7 * row + bin, (float)(bin % 5 ? 2 : 50));
    const uint64_t count = count_clusters(&digits, SETTINGS);
    ck_assert(count > 0 && count < UINT64_C(20) * 8);
}
END_TEST

START_TEST(the_largest_detector)
{
    uint16_t pads[TPCGPU_MAX_ROWS];
    for (size_t row = 0; row < COUNT(pads); row++) pads[row] = TPCGPU_MAX_PADS;
    const tpcgpu_geometry geometry = {.struct_size = sizeof geometry,
                                      .sectors = TPCGPU_MAX_SECTORS,
                                      .rows = TPCGPU_MAX_ROWS,
                                      .pads_per_row = pads};
    Finder finder = open_finder(test_context, &geometry, NULL);
    Digits digits = {0};
    add_blob(&digits, 0, 0, 0, 0);
    add_blob(&digits, 255, 255, TPCGPU_MAX_PADS - 3, TPCGPU_MAX_TIME_BINS - 3);
    ck_assert_uint_eq(assert_matches_oracle(&finder, digits, NULL), 2);
    close_finder(&finder);
    free(digits.at);
}
END_TEST

START_TEST(a_digit_every_few_hundred_bins)
{
    Digits digits = {0};
    for (uint32_t i = 0; i < 400; i++) add_digit(&digits, i % 3, i % ALICE_ROWS, 20, 641 * i, 50);
    ck_assert_uint_eq(count_clusters(&digits, NULL), 400);
}
END_TEST

void add_extreme_tests(Suite *suite)
{
    TCase *small = add_case(suite, "extremes", ""),
          *large = add_case(suite, "large extremes", "large");
    tcase_add_test(small, nothing_and_nearly_nothing);
    tcase_add_test(small, rows_and_sectors_do_not_touch);
    add_shared_test(small, every_isolated_peak_is_a_cluster, 0, SMALL_PEAK_COUNTS);
    add_shared_test(large, every_isolated_peak_is_a_cluster, SMALL_PEAK_COUNTS, COUNT(PEAK_COUNTS));
    add_shared_test(large, every_digit_of_a_sector_is_a_cluster, 0, 2);
    add_shared_test(small, fully_lit_rows, 0, 1);
    add_shared_test(large, fully_lit_rows, 1, 2);
    add_shared_test(small, a_blob_is_the_same_in_every_bin, 0, 2);
    tcase_add_test(small, a_blob_is_cut_by_either_end_of_time);
    tcase_add_test(small, a_sector_of_nothing_but_a_noisy_pad);
    tcase_add_test(small, noisy_pads_in_many_rows_and_fragments);
    tcase_add_test(large, the_largest_detector);
    tcase_add_test(large, a_digit_every_few_hundred_bins);
}
