/* Frames of low occupancy, for which GPUs use sparse tiles, and the limits of such a tile. */
#include "clusterizer/labelled.h"

static uint16_t pads[] = {66, 138, 1, 1024, 300, 1000, 1000, 1000};

static void assert_frame_matches_oracle(uint32_t rows, Digits digits, const Setting *settings)
{
    const tpcgpu_geometry geometry = {
        .struct_size = sizeof geometry, .sectors = 1, .rows = rows, .pads_per_row = pads};
    Finder finder = open_finder(test_context, &geometry, settings);
    put_in_order(&digits);
    ck_assert_uint_gt(assert_matches_oracle(&finder, digits, NULL), 0);

    Random random = {digits.count};
    Lists labels = random_lists(&random, digits.count, 2, 1 << 30);
    ask_for_labels(&finder);
    assert_labels_match_oracle(&finder, digits, &labels, NULL);
    free_labelled(&finder, &digits, &labels);
}

/* Patches of up to 12 x 12 cells with holes, which often touch the next, or an end of their row. */
static void add_patches(Digits *digits, Random *random, uint32_t row, uint32_t end, uint32_t gaps)
{
    for (uint32_t time = 0; time < end; time += random_below(random, gaps)) {
        const uint32_t width = 1 + random_below(random, 12),
                       percent = 20 + random_below(random, 90);
        const uint32_t first = random_below(random, pads[row] + width) - width + 1;
        for (uint32_t bins = 1 + random_below(random, 12); bins; bins--, time++)
            for (uint32_t pad = first; pad != first + width; pad++)
                if (pad < pads[row] && random_below(random, 100) < percent)
                    add_digit(digits, 0, row, pad, time, (float)(4 * random_below(random, 12)));
    }
}

START_TEST(patches_match_the_oracle)
{
    static const Setting SETTINGS[][4] = {
        {{NULL, 0}},
        {{"inner_threshold", 5}, {"noisy_run", 9}, {NULL, 0}},
        {{"noisy_first_only", 0}, {"fragment_length", 304}, {"noisy_run", 9}, {NULL, 0}},
    };
    Random random = {(uint64_t)_i};
    const uint32_t rows = _i % 2 ? 5 : 3;
    Digits digits = {0};
    for (uint32_t row = 0; row < rows; row++)
        add_patches(&digits, &random, row, is_short_run() ? 1000 : 2500, _i < 3 ? 4 : 150);
    assert_frame_matches_oracle(rows, digits, SETTINGS[_i % 3]);
}
END_TEST

/* In a short stretch of one row. Each kind exhausts another part of a tile's room first: its cells,
 * its list of maxima, or its records. */
static const struct {
    uint32_t pad_step, line_step, digits;
} CROWDS[] = {{5, 1, 768}, {2, 2, 768}, {1, 1, 1536}};

START_TEST(a_crowd_fills_a_tile)
{
    const uint32_t kind = (uint32_t)_i / 3, per_line = 130 / CROWDS[kind].pad_step;
    Digits digits = {0};
    for (uint32_t i = 0; i < CROWDS[kind].digits + (uint32_t)_i % 3 - 1; i++)
        add_digit(&digits, 0, 1, i % per_line * CROWDS[kind].pad_step,
                  i / per_line * CROWDS[kind].line_step, (float)(10 + i % per_line % 7));
    add_digit(&digits, 0, 0, 0, 100, 50);
    assert_frame_matches_oracle(COUNT(pads), digits, NULL);
}
END_TEST

/* Their claims on the empty lines around them add up to more than a byte holds. */
START_TEST(many_peaks_beside_empty_lines)
{
    Digits digits = {0};
    for (uint32_t pad = 0; pad < 1024; pad += 4) {
        add_digit(&digits, 0, 3, pad, 10, 50);
        add_digit(&digits, 0, 3, pad + 1, 12, 2);
    }
    add_digit(&digits, 0, 0, 0, 100, 50);
    assert_frame_matches_oracle(COUNT(pads), digits, NULL);
}
END_TEST

void add_sparse_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "sparse", "");
    add_shared_test(tests, patches_match_the_oracle, 0, 6);
    add_shared_test(tests, a_crowd_fills_a_tile, 0, 3 * COUNT(CROWDS));
    tcase_add_test(tests, many_peaks_beside_empty_lines);
}
