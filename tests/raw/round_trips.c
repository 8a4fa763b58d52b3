/* Digits through the encoder and back. The loop's index is the version unless a test says so. */
#include "raw/fixture.h"

/* Frees the digits. */
static void assert_round_trip(uint32_t version, uint32_t first_orbit, DigitList digits)
{
    const Frame frame =
        encode_frame((RawFormat){version, first_orbit, NULL, alice->channel_map}, digits, true);
    assert_gives(&frame, digits);
    ck_assert_uint_eq(alice->strict.report.version, digits.count ? version : 0);
    free(frame.pages);
    free(digits.at);
}

START_TEST(no_pages) { assert_round_trip(4, 0, (DigitList){0}); }
END_TEST

START_TEST(one_digit_in_the_last_cell)
{
    DigitList digits = {0};
    push_digit(&digits, (tpcgpu_digit){TPCGPU_MAX_TIME_BINS - 1, 1023, 35, 151, 137});
    assert_round_trip(_i, 0, digits);
}
END_TEST

START_TEST(blobs_far_apart_after_an_empty_first_orbit)
{
    Random random = {1};
    DigitList digits = {0};
    light_box(&digits, (Box){17, 500, 3, 62, 2, 0.3, true}, &random);
    light_box(&digits, (Box){17, 20500, 3, 62, 2, 0.3, true}, &random);
    assert_round_trip(_i, 0, digits);
}
END_TEST

/* Gaps around the longest spans that a descriptor can announce, with and without its flag. */
START_TEST(long_gaps_within_an_orbit)
{
    static const uint32_t GAPS[] = {253, 254, 255, 256, 257, 445};
    DigitList digits = {0};
    for (uint32_t i = 0; i < COUNT(GAPS); i++) {
        push_digit(&digits, (tpcgpu_digit){0, 50, i, 0, 5});
        push_digit(&digits, (tpcgpu_digit){GAPS[i], 60, i, 0, 5});
    }
    assert_round_trip(_i, 0, digits);
}
END_TEST

START_TEST(every_pad_of_a_sector)
{
    Random random = {2};
    DigitList digits = {0};
    light_box(&digits, (Box){35, 445, 1, 0, ROWS, 1, _i == 1}, &random);
    ck_assert_uint_eq(digits.count, PADS_PER_SECTOR);
    assert_round_trip(_i, 0, digits);
}
END_TEST

/* The last of the first orbits wraps to 0 within the frame. */
START_TEST(any_first_orbit)
{
    static const uint32_t FIRST_ORBITS[] = {0, 1000, 1001, UINT32_MAX};
    Random random = {3};
    DigitList digits = {0};
    light_box(&digits, (Box){1, 444, 4, 0, 2, 0.2, true}, &random);
    light_box(&digits, (Box){1, 889, 4, 0, 2, 0.2, true}, &random);
    assert_round_trip(1 + _i % 4, FIRST_ORBITS[_i / 4], digits);
}
END_TEST

START_TEST(several_pages_of_a_link) { assert_round_trip(_i, 0, busy_digits(_i)); }
END_TEST

/* The loop's index is the seed. */
START_TEST(random_frames)
{
    static const double SHARES[] = {0.0005, 0.005, 0.05, 0.3, 0.9, 1};
    const uint32_t version = 1 + _i % 4, scale = _i < 8 ? 1 : 12;
    Random random = {100 + _i};
    DigitList digits = {0};
    for (uint32_t sector = random_below(&random, 12); sector < SECTORS;
         sector += 1 + random_below(&random, 30)) {
        Box box = {.sector = sector, .whole_charges = version == 1};
        for (int i = 0; i < 2; i++) {
            box.first_bin += box.bins + random_below(&random, 600);
            box.first_row = random_below(&random, ROWS);
            box.rows = 1 + random_below(&random, ROWS - box.first_row) / 4;
            box.share = SHARES[random_below(&random, COUNT(SHARES))];
            const double bins = 20.0 * scale / box.rows / box.share;
            box.bins = 1 + random_below(&random, bins < 60 * scale ? (uint32_t)bins : 60 * scale);
            light_box(&digits, box, &random);
        }
    }
    assert_round_trip(version, (uint32_t)random_bits(&random), digits);
}
END_TEST

/* More pages on one link than its packet counter has values, which wraps inside a record. */
START_TEST(a_region_lit_for_five_orbits)
{
    DigitList digits = {0};
    light_box(&digits, (Box){9, 0, 2000, 140, 12, 0.97, false}, &(Random){4});
    const Frame frame = alice_frame(4, digits);
    uint32_t on_link = 0, wraps = 0;
    for (uint32_t page = 0; page < frame.count; page++) {
        on_link += get_field(&frame, page, RDH_ENDPOINT);
        wraps += get_field(&frame, page, RDH_PACKET) == 255 &&
                 get_field(&frame, page, ZS_FLAGS) & CONTINUES;
    }
    ck_assert(on_link >= 300 && wraps > 0);
    assert_gives(&frame, digits);
    free(frame.pages);
    free(digits.at);
}
END_TEST

/* The cluster finder reads the pages itself. Frees the digits. */
static void assert_cluster_count(uint32_t version, DigitList digits, uint64_t clusters)
{
    sort_digits(&digits);
    const Frame frame = alice_frame(version, digits);
    assert_gives_clusters(alice, &frame, digits);
    ck_assert_uint_eq(buffer_info(alice->tested.clusters.clusters).length, clusters);
    free(frame.pages);
    free(digits.at);
}

/* Blobs in every bin around the ends of an even and an odd orbit, and charge on either side of the
 * ends of a row, a region and a sector. */
START_TEST(clusters_cross_orbits_but_not_rows)
{
    enum { BLOBS = 22 };
    static const tpcgpu_digit LAST_PADS[] = {
        {9, 50, 0, 0, 65}, {9, 50, 0, 16, 75}, {9, 50, 0, 151, 137}};
    DigitList digits = {0};
    for (uint32_t blob = 0; blob < BLOBS; blob++)
        for (uint32_t i = 0; i < 9; i++)
            push_digit(&digits, (tpcgpu_digit){(blob < 11 ? 439 : 874) + blob + i / 3,
                                               i == 4 ? 60 : 9, 0, 150, 12 * (blob % 11) + i % 3});
    for (size_t i = 0; i < COUNT(LAST_PADS); i++) {
        const uint32_t next = LAST_PADS[i].row + 1u;
        push_digit(&digits, LAST_PADS[i]);
        push_digit(&digits, (tpcgpu_digit){9, 40, next / ROWS, next % ROWS, 0});
    }
    assert_cluster_count(_i, digits, BLOBS + 2 * COUNT(LAST_PADS));
}
END_TEST

/* In all rows of a sector, or one row after the other in the first. */
START_TEST(every_sample_is_a_cluster)
{
    DigitList digits = {0};
    for (uint32_t time = 4; time <= 892; time += 8)
        for (uint32_t row = 0; row < ROWS; row++)
            for (uint32_t pad = 4; pad <= 60; pad += 4)
                push_digit(&digits, _i ? (tpcgpu_digit){896 * row + time, 50, 0, 0, pad}
                                       : (tpcgpu_digit){time, 50, 0, row, pad});
    assert_cluster_count(4, digits, 255360);
}
END_TEST

START_TEST(simulated_collisions)
{
    TpcSimulation simulation = tpc_preset("pp");
    simulation.sectors = 1 << 2 | 1 << 29;
    simulation.time_bins = 500;
    DigitList digits = {0};
    digits.at = simulated_digits(simulation, &digits.count);
    assert_round_trip(_i, 0, digits);
}
END_TEST

void add_round_trip_tests(Suite *suite)
{
    TCase *trips = add_raw_case(suite, "round trips", "");
    tcase_add_test(trips, no_pages);
    add_shared_test(trips, one_digit_in_the_last_cell, is_short_run() ? 4 : 1, 5);
    add_shared_test(trips, blobs_far_apart_after_an_empty_first_orbit, 1, 5);
    add_shared_test(trips, long_gaps_within_an_orbit, 1, 5);
    tcase_add_loop_test(trips, every_pad_of_a_sector, 1, 5);
    add_shared_test(trips, any_first_orbit, is_short_run() ? 12 : 0, 16);
    tcase_add_loop_test(trips, several_pages_of_a_link, 1, 5);
    add_shared_test(trips, random_frames, 0, 8);
    add_shared_test(trips, clusters_cross_orbits_but_not_rows, is_short_run() ? 3 : 1, 5);

    TCase *large = add_raw_case(suite, "large round trips", "large");
    tcase_add_loop_test(large, random_frames, 8, 32);
    tcase_add_test(large, a_region_lit_for_five_orbits);
    tcase_add_loop_test(large, every_sample_is_a_cluster, 0, 2);
    tcase_add_loop_test(large, simulated_collisions, 2, 5);
}
