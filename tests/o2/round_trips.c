/* Nothing is lost, whatever the clusters and the tracks. */
#include "o2/frames.h"

START_TEST(random_frames)
{
    static const double fields[] = {-5.00668, 2, 0, 1000, -1e-30},
                        last_bins[] = {-1, 0, 500, 262143};
    Random random = {100 + (uint64_t)_i};
    Frame frame = random_frame(&random, _i < 2 ? 50 : 1 + random_below(&random, 1500), 6000);
    if (random_below(&random, 2)) add_words(&frame);
    const bool has_model = _i % 7 != 3;
    const tpcgpu_o2_header header = round_trip(
        &frame, SETTINGS({"bz_kilogauss", fields[_i % 5]}, {"last_time_bin", last_bins[_i % 4]},
                         {"differences", _i % 3 != 2}, {"track_model", has_model},
                         {"sort_order", random_below(&random, 5)}));
    ck_assert_uint_eq(header.mask, (_i % 3 != 2) * 2u + has_model * 4u);
    ck_assert((header.attached > 0) == has_model);
    free_frame(&frame);
}
END_TEST

START_TEST(lossy_settings_give_the_same_bytes_everywhere)
{
    Random random = {200 + (uint64_t)_i};
    Frame frame = random_frame(&random, 40, 500);
    const Flat flat = compress_frame(
        &frame, SETTINGS({"charge_bits", 1 + random_below(&random, 16)},
                         {"width_bits", random_below(&random, 9)}, {"reject", _i % 3},
                         {"differences", _i & 1}, {"track_model", _i >> 1 & 1}));
    ck_assert_uint_eq(header_of(flat)->mask, 1 + 2 * (_i & 3u));
    Frame decoded = decompress_flat(flat, NULL);
    ck_assert((decoded.cluster_count < frame.cluster_count) == (_i % 3 > 0));
    free_frame(&decoded);
    free(flat.bytes);
    free_frame(&frame);
}
END_TEST

/* Without tracks, and with an empty one. */
START_TEST(no_clusters)
{
    Frame frame = sketch_frame(NULL, 0, (uint32_t[]){0}, (uint32_t)_i, 0);
    const tpcgpu_o2_header header = round_trip(&frame, NULL);
    ck_assert(header.tracks == 0 && header.unattached == 0 && header.last_time_bin == 1);
    free_frame(&frame);
}
END_TEST

/* Rows of every length around a wave, a block and a chunk, and one beyond 16 bits. */
START_TEST(rows_of_any_length)
{
    static const uint32_t lengths[] = {1,   31,   32,   33,   63,   64,   65,   255,  256,
                                       257, 1023, 1024, 1025, 2049, 4096, 4097, 65537};
    const size_t rows = COUNT(lengths) - (_i == 0);
    Random random = {7};
    Sketch *sketches = allocate_zeroed(80000, sizeof *sketches);
    uint32_t count = 0;
    for (size_t row = 0; row < rows; row++)
        for (uint32_t i = 0; i < lengths[row]; i++)
            sketches[count++] = (Sketch){35, (uint8_t)(151 - row), .pad = (uint16_t)i,
                                         .time = random_below(&random, 1 << 24)};
    Frame frame = sketch_frame(sketches, count, NULL, 0, 0);
    ck_assert_uint_eq(round_trip(&frame, NULL).unattached, count);
    free_frame(&frame);
    free(sketches);
}
END_TEST

/* A straight line through every row of a sector. */
static void draw_line(Sketch *line, uint8_t sector, uint16_t pad, uint32_t time, int32_t time_step)
{
    for (int row = 0; row < O2_SECTOR_ROWS; row++)
        line[row] =
            (Sketch){sector, (uint8_t)row, .pad = pad, .time = time + (uint32_t)(row * time_step)};
}

/* Along both edges of a sector, and heading for the time before 0. */
START_TEST(every_cluster_is_attached)
{
    Sketch lines[3][O2_SECTOR_ROWS];
    draw_line(lines[0], 0, 0, 0, 0);
    draw_line(lines[1], 35, 66 * 64 - 1, 151 * 64, -64);
    draw_line(lines[2], 17, 2000, 16000000, 1000);
    Frame frame = sketch_frame(lines[0], 3 * 152, (uint32_t[]){152, 152, 152}, 3, 0);
    ck_assert_uint_eq(round_trip(&frame, SETTINGS({"bz_kilogauss", 0})).unattached, 0);
    free_frame(&frame);
}
END_TEST

/* At 50 MeV/c the model's circle turns back after 33 cm, which is row 44. */
START_TEST(a_looper_ends_early_and_spoils_no_later_track)
{
    Sketch lines[2][O2_SECTOR_ROWS];
    draw_line(lines[0], 4, 2000, 6400, 10);
    draw_line(lines[1], 4, 2100, 6400, 10);
    Frame frame = sketch_frame(lines[0], 2 * 152, (uint32_t[]){152, 152}, 2, 0.1f);
    frame.tracks[0].q_pt = 19.9f;
    const tpcgpu_o2_header header = round_trip(&frame, NULL);
    ck_assert_uint_eq(header.tracks, 2);
    ck_assert(header.attached > 152 + 30 && header.attached <= 152 + 45);
    free_frame(&frame);
}
END_TEST

START_TEST(what_the_decoder_would_clamp_stays_unattached)
{
    static const struct {
        uint32_t entry, pad, time;
        double last_time_bin;
        uint32_t unattached;
    } cases[] = {{1, 66 * 64 - 1, 703, 10, 0}, {1, 66 * 64, 0, 10, 1}, {1, 0, 704, 10, 1},
                 {0, 65535, 704, 10, 0},       {1, 0, 0xFFFFFF, 0, 0}, {1, 0, 0xFFFFFF, -1, 1},
                 {1, 0, 16232447, 253631, 1},  {1, 0, 16232446, -1, 0}};
    Sketch track[] = {{.row = 0}, {.row = 1}, {.row = 2}};
    track[cases[_i].entry].pad = (uint16_t)cases[_i].pad;
    track[cases[_i].entry].time = cases[_i].time;
    Frame frame = sketch_frame(track, 3, (uint32_t[]){3}, 1, 0);
    ck_assert_uint_eq(
        round_trip(&frame, SETTINGS({"last_time_bin", cases[_i].last_time_bin})).unattached,
        cases[_i].unattached);
    free_frame(&frame);
}
END_TEST

START_TEST(the_longest_track)
{
    Sketch *track = allocate_zeroed(O2_MAX_TRACK_LENGTH, sizeof *track);
    for (uint32_t i = 0; i < O2_MAX_TRACK_LENGTH; i++)
        track[i] = (Sketch){20, (uint8_t)(151 - i % 2), .pad = 4000, .time = 999};
    Frame frame = sketch_frame(track, O2_MAX_TRACK_LENGTH, (uint32_t[]){O2_MAX_TRACK_LENGTH}, 1, 0);
    ck_assert_uint_eq(round_trip(&frame, NULL).attached, O2_MAX_TRACK_LENGTH);
    free_frame(&frame);
    free(track);
}
END_TEST

void add_round_trip_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "round trips", ""),
          *large = add_case(suite, "long round trips", "large");
    add_shared_test(tests, random_frames, 0, 2);
    add_shared_test(large, random_frames, 2, 40);
    add_shared_test(tests, lossy_settings_give_the_same_bytes_everywhere, 0, 1);
    add_shared_test(large, lossy_settings_give_the_same_bytes_everywhere, 1, 24);
    add_shared_test(tests, no_clusters, 0, 2);
    add_shared_test(tests, rows_of_any_length, 0, 1);
    add_shared_test(large, rows_of_any_length, 1, 2);
    tcase_add_test(tests, every_cluster_is_attached);
    tcase_add_test(tests, a_looper_ends_early_and_spoils_no_later_track);
    add_shared_test(tests, what_the_decoder_would_clamp_stays_unattached, 0, 4);
    add_shared_test(large, what_the_decoder_would_clamp_stays_unattached, 4, 8);
    tcase_add_test(large, the_longest_track);
}
