/* Small images whose clusters are known without the oracle. */
#include "clusterizer/fixture.h"

static void assert_cluster(tpcgpu_cluster actual, tpcgpu_cluster expected)
{
    ck_assert_mem_eq(&actual, &expected, sizeof actual);
}

static void add_line(Digits *digits, uint32_t first_pad, uint32_t time, const float *charges,
                     uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        if (charges[i] > 0) add_digit(digits, 0, 0, first_pad + i, time, charges[i]);
}

START_TEST(two_peaks_share_charge)
{
    static const float IMAGE[4][5] = {
        {0, 8, 5, 0, 0}, {6, 40, 17, 12, 0}, {4, 21, 15.25f, 30, 7}, {0, 3, 4, 9, 0}};
    Digits digits = {0};
    for (uint32_t bin = 0; bin < 4; bin++) add_line(&digits, 10, 100 + bin, IMAGE[bin], 5);
    uint64_t count;
    tpcgpu_cluster *clusters = clusters_of(&digits, NULL, &count);
    ck_assert_uint_eq(count, 2);
    assert_cluster(clusters[0], (tpcgpu_cluster){3u << 24 | 6478, 711, 22, 17, 40, 102});
    assert_cluster(clusters[1], (tpcgpu_cluster){3u << 24 | 6523, 819, 21, 20, 30, 80});
    free(clusters);
}
END_TEST

START_TEST(the_variance_is_not_fused)
{
    Digits digits = {0};
    add_digit(&digits, 0, 0, 30, 10, 117.5f);
    add_digit(&digits, 0, 0, 30, 11, 132.25f);
    add_digit(&digits, 0, 0, 30, 12, 46);
    tpcgpu_cluster *clusters = clusters_of(&digits, NULL, NULL);
    ck_assert_uint_eq(clusters[0].sigma_time, 22);
    free(clusters);
}
END_TEST

START_TEST(the_peak_counts_once_in_the_centroid)
{
    Digits digits = {0};
    add_line(&digits, 20, 5, (const float[]){60, 20}, 2);
    tpcgpu_cluster *clusters = clusters_of(&digits, NULL, NULL);
    assert_cluster(clusters[0], (tpcgpu_cluster){8u << 24 | 5 * 64, 20 * 64 + 16, 0, 14, 60, 80});
    free(clusters);
}
END_TEST

START_TEST(a_noisy_pad_is_not_open)
{
    Digits digits = {0};
    add_line(&digits, 17, 300, (const float[]){50, 20, 10, 20, 50}, 5);
    for (uint32_t time = 0; _i && time < 200; time++) add_digit(&digits, 0, 0, 20, time, 1);
    uint64_t count;
    tpcgpu_cluster *clusters = clusters_of(&digits, NULL, &count);
    ck_assert_uint_eq(count, 2);
    ck_assert_uint_eq(clusters[0].q_tot, _i ? 80 : 75);
    ck_assert_uint_eq(clusters[1].q_tot, _i ? 80 : 75);
    free(clusters);
}
END_TEST

START_TEST(large_charges_saturate)
{
    Digits digits = {0};
    add_digit(&digits, 0, 0, 20, 50, 3e38f);
    add_digit(&digits, 0, 0, 40, 50, -0.0f);
    tpcgpu_cluster *clusters = clusters_of(&digits, NULL, NULL);
    assert_cluster(clusters[0], (tpcgpu_cluster){8u << 24 | 50 * 64, 20 * 64, 0, 0, 1023, 1024});
    free(clusters);
}
END_TEST

/* Every divisor, at charges where an inexact reciprocal would show. */
START_TEST(up_to_eight_peaks_share_a_cell)
{
    static const uint32_t RING[8][2] = {{0, 0}, {2, 0}, {4, 0}, {4, 2},
                                        {4, 4}, {2, 4}, {0, 4}, {0, 2}};
    Digits digits = {0};
    for (uint32_t peaks = 1; peaks <= 8; peaks++)
        for (uint32_t step = 0; step < 16; step++) {
            const uint32_t time = 10 * step;
            for (uint32_t i = 0; i < 9; i++)
                add_digit(&digits, 0, peaks, 21 + i % 3, time + 1 + i / 3,
                          (float)(16300 + step) / 16);
            for (uint32_t i = 0; i < peaks; i++)
                add_digit(&digits, 0, peaks, 20 + RING[i][0], time + RING[i][1], 1023);
        }
    ck_assert_uint_ge(count_clusters(&digits, NULL), UINT64_C(36) * 16);
}
END_TEST

/* Peaks of 20 and 50 with 12 between them, and a noisy-looking run of 10 bins that peaks at 30. */
static uint64_t clusters_with(const Setting *settings)
{
    Digits digits = {0};
    add_line(&digits, 10, 40, (const float[]){20, 12, 50}, 3);
    for (uint32_t bin = 0; bin < 10; bin++) add_digit(&digits, 0, 2, 33, bin, bin == 5 ? 30 : 2);
    return count_clusters(&digits, settings);
}

static const struct {
    const char *name;
    double without_effect, with_effect;
    int change;
    Setting also;
} THRESHOLDS[] = {
    {"peak_cut", 29, 30, -1, {NULL, 0}},
    {"total_cut", 37, 38, -1, {NULL, 0}},
    {"single_pad_cut", 29, 30, -1, {NULL, 0}},
    {"single_time_cut", 49, 50, -1, {NULL, 0}},
    {"time_shift", 5, 5.01, -1, {NULL, 0}},
    {"dip_abs", 8, 7, 1, {NULL, 0}},
    {"dip_rel", 102, 101, 1, {"dip_abs", 0}},
    {"inner_threshold", 2, 1, 1, {"total_cut", 35}},
    {"noisy_run", 11, 10, -1, {NULL, 0}},
    {"noisy_per_1000", 3, 2, -1, {NULL, 0}},
    {"noisy_saturation", 30, 31, -1, {"noisy_run", 10}},
    {"fragment_length", 32, 24, -1, {"noisy_per_1000", 600}},
};

START_TEST(each_setting_acts_at_its_threshold)
{
    const char *name = THRESHOLDS[_i].name;
    const uint64_t before =
        clusters_with(SETTINGS({name, THRESHOLDS[_i].without_effect}, THRESHOLDS[_i].also));
    const uint64_t after =
        clusters_with(SETTINGS({name, THRESHOLDS[_i].with_effect}, THRESHOLDS[_i].also));
    ck_assert_msg((int)after - (int)before == THRESHOLDS[_i].change, "%s: %d clusters, then %d",
                  name, (int)before, (int)after);
}
END_TEST

/* The peak on pad 10 shares two cells with the one on pad 12. */
START_TEST(min_split_acts_at_its_threshold)
{
    Digits digits = {0};
    add_line(&digits, 10, 40, (const float[]){50, 10, 50}, 3);
    add_line(&digits, 11, 41, (const float[]){10}, 1);
    tpcgpu_cluster *clusters = clusters_of(&digits, SETTINGS({"min_split", 2 + _i}), NULL);
    ck_assert_uint_eq(clusters[0].time_flags >> 24, _i ? 0 : TPCGPU_CLUSTER_SPLIT_PAD);
    free(clusters);
}
END_TEST

static uint64_t clusters_on_a_busy_pad(uint32_t row, uint32_t pad, uint32_t begin,
                                       const Setting *settings)
{
    Digits digits = {0};
    for (uint32_t bin = 0; bin < 200; bin++) add_digit(&digits, 35, row, pad, begin + bin, 9);
    return count_clusters(&digits, settings);
}

START_TEST(the_noise_test_has_o2s_blind_spots)
{
    ck_assert_uint_eq(clusters_on_a_busy_pad(2, 8, 3792, NULL), 0);
    ck_assert_uint_eq(clusters_on_a_busy_pad(2, 8, 3793, NULL), 1);
    ck_assert_uint_eq(clusters_on_a_busy_pad(
                          2, 8, 3992, SETTINGS({"noisy_first_only", 0}, {"last_time_bin", 9000})),
                      0);
    ck_assert_uint_eq(clusters_on_a_busy_pad(2, 7, 0, NULL), 1);
    ck_assert_uint_eq(clusters_on_a_busy_pad(151, 136, 0, NULL), 1);
    ck_assert_uint_eq(clusters_on_a_busy_pad(2, 7, 0, SETTINGS({"noisy_all_pads", 1})), 0);
}
END_TEST

void add_rule_tests(Suite *suite)
{
    TCase *rules = add_case(suite, "rules", "");
    tcase_add_test(rules, two_peaks_share_charge);
    tcase_add_test(rules, the_variance_is_not_fused);
    tcase_add_test(rules, the_peak_counts_once_in_the_centroid);
    add_shared_test(rules, a_noisy_pad_is_not_open, 0, 2);
    tcase_add_test(rules, large_charges_saturate);
    tcase_add_test(rules, up_to_eight_peaks_share_a_cell);
    add_shared_test(rules, each_setting_acts_at_its_threshold, 0, COUNT(THRESHOLDS));
    add_shared_test(rules, min_split_acts_at_its_threshold, 0, 2);
    tcase_add_test(rules, the_noise_test_has_o2s_blind_spots);
}
