/* Gain maps: masked pads, rounding, and maps that change. */
#include <pthread.h>

#include "clusterizer/labelled.h"

enum { ALL_PADS = ALICE_SECTORS * ALICE_PADS };

/* Gives the finder a map in which even and odd pads alternate between two gains. To be freed. */
static float *set_striped_gain(Finder *finder, float even, float odd)
{
    float *gain = allocate_zeroed(ALL_PADS, sizeof *gain);
    for (size_t i = 0; i < ALL_PADS; i++) gain[i] = i % 2 ? odd : even;
    ASSERT_OK(tpcgpu_detector_set_gain(finder->detector, gain, ALL_PADS));
    return gain;
}

/* Pairs in each direction, and a plateau. With these gains 20.03 is rounded down, or up, or differs
 * from its neighbour only until it is rounded; and 1023 saturates or not. */
START_TEST(equal_neighbours_give_one_cluster)
{
    static const float GAINS[][2] = {{1, 1}, {0.7f, 0.7f}, {1.3f, 1.3f}, {1.1001f, 1.1f}};
    Digits digits = {0};
    for (uint32_t direction = 0; direction < 4; direction++) {
        add_digit(&digits, 0, direction, 20, 50, 20.03f);
        add_digit(&digits, 0, direction, direction ? 18 + direction : 21, direction ? 51 : 50,
                  20.03f);
    }
    for (uint32_t i = 0; i < 25; i++) add_digit(&digits, 0, 4, 20 + i % 5, 50 + i / 5, 1023);
    put_in_order(&digits);
    Finder finder = open_finder(test_context, NULL, NULL);
    float *gain = _i ? set_striped_gain(&finder, GAINS[_i][0], GAINS[_i][1]) : NULL;
    assert_matches_oracle(&finder, digits, gain);
    static const uint32_t ONE_EACH[ALICE_SECTORS * ALICE_ROWS] = {1, 1, 1, 1, 1};
    assert_holds(finder.output.counts, ONE_EACH, COUNT(ONE_EACH));
    close_finder(&finder);
    free(gain);
    free(digits.at);
}
END_TEST

/* Sectors 4 and 35 are masked, between live ones or alone. Each digit's label is its sector. */
START_TEST(every_digit_of_a_sector_is_on_a_masked_pad)
{
    static const uint32_t SECTORS[] = {3, 4, 5, 35};
    const bool has_live = _i % 2, has_labels = _i / 2;
    Finder finder = open_finder(test_context, NULL, NULL);
    float *gain = allocate_zeroed(ALL_PADS, sizeof *gain);
    for (size_t i = 0; i < ALICE_PADS; i++) gain[3 * ALICE_PADS + i] = gain[5 * ALICE_PADS + i] = 1;
    ASSERT_OK(tpcgpu_detector_set_gain(finder.detector, gain, ALL_PADS));
    Digits digits = {0};
    Lists labels = new_lists();
    for (size_t i = !has_live; i < COUNT(SECTORS); i += 1 + !has_live) {
        add_digit(&digits, SECTORS[i], 7, 20, 50, 100);
        add_label(&labels, SECTORS[i]);
        end_list(&labels);
    }
    if (has_labels) {
        ask_for_labels(&finder);
        assert_labels_match_oracle(&finder, digits, &labels, gain);
        assert_holds(finder.output.labels, (uint64_t[]){3, 5}, has_live ? 2 : 0);
    } else {
        ck_assert_uint_eq(assert_matches_oracle(&finder, digits, gain), has_live ? 2 : 0);
    }
    free(gain);
    free_labelled(&finder, &digits, &labels);
}
END_TEST

START_TEST(gain_maps_change_between_frames)
{
    Digits digits = noise_digits(4, 30);
    Finder finder = open_finder(test_context, NULL, NULL);
    float *gain = allocate_zeroed(ALL_PADS, sizeof *gain);
    for (size_t map = 1; map <= 2; map++) {
        for (size_t i = 0; i < ALL_PADS; i++) gain[i] = 0.25f * (float)(i * map % 7);
        ASSERT_OK(tpcgpu_detector_set_gain(finder.detector, gain, ALL_PADS));
        assert_matches_oracle(&finder, digits, gain);
    }

    /* A started call keeps its map, and its input outlives its handle. */
    tpcgpu_buffer *expected = new_buffer(test_context, TPCGPU_RECORD_CLUSTER, TPCGPU_MEMORY_HOST);
    ASSERT_OK(tpcgpu_buffer_copy(expected, finder.output.clusters));
    const tpcgpu_digits input = {.struct_size = sizeof input,
                                 .digits =
                                     filled_buffer(test_context, TPCGPU_RECORD_DIGIT,
                                                   TPCGPU_MEMORY_PINNED, digits.at, digits.count)};
    ASSERT_OK(tpcgpu_clusterizer_start(finder.handle, &input, &finder.output));
    ASSERT_OK(tpcgpu_detector_set_gain(finder.detector, NULL, 0));
    ASSERT_OK(tpcgpu_buffer_destroy(input.digits));
    ASSERT_OK(tpcgpu_clusterizer_wait(finder.handle));
    assert_same_bytes(finder.output.clusters, expected);

    assert_matches_oracle(&finder, digits, NULL);
    tpcgpu_buffer_destroy(expected);
    close_finder(&finder);
    free(gain);
    free(digits.at);
}
END_TEST

typedef struct Lane {
    Finder finder;
    tpcgpu_digits input;
    tpcgpu_status status;
} Lane;

static void *run_lane(void *argument)
{
    Lane *lane = argument;
    for (int repeat = 0; repeat < (is_short_run() ? 1 : 20) && !lane->status; repeat++)
        lane->status =
            tpcgpu_clusterizer_run(lane->finder.handle, &lane->input, &lane->finder.output);
    return NULL;
}

START_TEST(two_contexts_run_with_their_own_maps_at_once)
{
    const Digits digits = noise_digits(6, 20);
    Lane lanes[2];
    for (int i = 0; i < 2; i++) {
        tpcgpu_context *context = open_context(test_backend, 2);
        Lane *lane = &lanes[i];
        *lane = (Lane){open_finder(context, NULL, NULL),
                       {sizeof lane->input,
                        .digits = filled_buffer(context, TPCGPU_RECORD_DIGIT, TPCGPU_MEMORY_DEVICE,
                                                digits.at, digits.count)},
                       .status = TPCGPU_OK};
        free(set_striped_gain(&lane->finder, i ? 0.5f : 1.5f, i ? 1.5f : 0.5f));
        tpcgpu_context_destroy(context);
    }
    pthread_t other;
    ck_assert_int_eq(pthread_create(&other, NULL, run_lane, &lanes[1]), 0);
    run_lane(&lanes[0]);
    pthread_join(other, NULL);

    Finder reference = open_finder(reference_context, NULL, NULL);
    for (int i = 0; i < 2; i++) {
        free(set_striped_gain(&reference, i ? 0.5f : 1.5f, i ? 1.5f : 0.5f));
        ASSERT_OK(run_finder(&reference, digits));
        ck_assert_int_eq(lanes[i].status, TPCGPU_OK);
        assert_same_bytes(lanes[i].finder.output.clusters, reference.output.clusters);
        destroy_input(&lanes[i].input);
        close_finder(&lanes[i].finder);
    }
    close_finder(&reference);
    free(digits.at);
}
END_TEST

void add_gain_tests(Suite *suite)
{
    TCase *gains = add_case(suite, "gains", "");
    add_shared_test(gains, equal_neighbours_give_one_cluster, 0, 4);
    add_shared_test(gains, every_digit_of_a_sector_is_on_a_masked_pad, 0, 4);
    tcase_add_test(gains, gain_maps_change_between_frames);
    tcase_add_test(gains, two_contexts_run_with_their_own_maps_at_once);
}
