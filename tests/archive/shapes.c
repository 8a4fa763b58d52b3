/* Any number of clusters, anywhere in any detector. */
#include "archive/samples.h"

/* Without tracks and with an empty one, in both modes. */
START_TEST(no_clusters)
{
    Frame frame = sketch_frame(NULL, 0, (uint32_t[]){0}, _i % 2, 0);
    const tpcgpu_archive_info info = check_frame(NULL, &frame, SETTINGS({"find_tracks", _i < 2}));
    ck_assert(info.chunks == 0 && info.archive_bytes == info.head_bytes);
    free_frame(&frame);
}
END_TEST

START_TEST(one_cluster_in_the_last_row_or_the_first)
{
    Frame frame = blank_frame(NULL, 1);
    frame.counts[_i % 2 ? 0 : O2_ROWS - 1] = 1;
    randomise_clusters(&frame, &(Random){(uint64_t)_i});
    ck_assert_uint_eq(check_frame(NULL, &frame, SETTINGS({"find_tracks", _i < 2})).chunks, 1);
    free_frame(&frame);
}
END_TEST

/* In one row of each, or in all. The larger ones end around a vector and a wave of streams. */
START_TEST(sectors_end_around_a_streams_end)
{
    static const uint32_t sizes[] = {511,  512,  513,  0,    1024, 1025,  1,     1023,
                                     4096, 4097, 8192, 8193, 0,    16385, 32769, 65537};
    const uint32_t sectors = _i < 2 ? 8 : COUNT(sizes), rows = _i % 2 ? 1 : O2_SECTOR_ROWS;
    uint32_t clusters = 0;
    for (uint32_t i = 0; i < sectors; i++) clusters += sizes[i];
    Frame frame = blank_frame(NULL, clusters);
    for (uint32_t i = 0; i < sectors; i++)
        spread_clusters(&frame, sizes[i], (2 * i + 1) * O2_SECTOR_ROWS - rows, rows);
    randomise_clusters(&frame, &(Random){(uint64_t)_i});
    ck_assert_uint_eq(check_frame(NULL, &frame, SETTINGS({"find_tracks", _i % 3 == 0})).chunks,
                      sectors - sectors / 8);
    free_frame(&frame);
}
END_TEST

static const struct {
    TpcShape shape;
    uint32_t sectors, lines;
} DETECTORS[] = {
    {{1, 1, 1, true}, 1, 600},      {{256, 4, 1024, true}, 2, 3},      {{3, 7, 1024, false}, 3, 30},
    {{2, 256, 1024, true}, 2, 3},   {{256, 256, 1024, true}, 2, 3},    {{1, 1, 1, false}, 1, 600},
    {{256, 256, 1, true}, 256, 1},  {{256, 256, 1024, false}, 256, 2}, {{256, 1, 2, true}, 256, 3},
    {{1, 256, 1024, true}, 1, 100}, {{5, 2, 65, true}, 4, 700},        {{2, 255, 129, true}, 2, 9}};

START_TEST(tracks_are_chains_wherever_pads_have_places)
{
    Tpc storage;
    const TpcShape shape = DETECTORS[_i].shape;
    const tpcgpu_geometry *tpc = make_tpc(&storage, shape);
    Frame frame = line_frame(tpc, DETECTORS[_i].sectors, DETECTORS[_i].lines);
    const tpcgpu_archive_info info = check_frame(tpc, &frame, NULL);
    const bool has_chains = shape.has_places && shape.rows > 1;
    ck_assert_uint_eq(info.chains, has_chains ? frame.track_count : 0);
    ck_assert_uint_eq(info.chained_clusters, has_chains ? frame.cluster_count : 0);
    free_frame(&frame);
}
END_TEST

/* Lines that the finder must follow itself, and then any bits as tracks and as lone clusters. */
START_TEST(any_detector_takes_any_clusters)
{
    Tpc storage;
    const tpcgpu_geometry *tpc = make_tpc(&storage, DETECTORS[_i].shape);
    for (int turn = 0; turn < 3; turn++) {
        Frame frame = line_frame(tpc, DETECTORS[_i].sectors, DETECTORS[_i].lines);
        if (turn) randomise_clusters(&frame, &(Random){(uint64_t)_i});
        if (turn != 1) forget_tracks(&frame);
        check_frame(tpc, &frame, NULL);
        free_frame(&frame);
    }
}
END_TEST

/* The filter and the finder then meet infinities, NaNs and denormal numbers. */
START_TEST(pads_may_have_any_size)
{
    static const float sizes[] = {1e-45f, 1e-38f, 1e-20f, 1e-3f, 1, 1e3f, 1e20f, 3e38f};
    Random random = {300 + (uint64_t)_i};
    Tpc tpc;
    Frame frame = line_frame(make_tpc(&tpc, (TpcShape){2, 30, 80, true}), 2, 10);
    frame.track_count /= 2;
    const float x_scale = sizes[random_below(&random, COUNT(sizes))] / 256;
    for (uint32_t row = 0; row < tpc.geometry.rows; row++) {
        tpc.x[row] = x_scale > 0 ? tpc.x[row] * x_scale : sizes[0] * (float)(row + 1);
        if (_i % 2 == 0) tpc.width[row] = sizes[random_below(&random, COUNT(sizes))];
        if (_i % 3 == 0) tpc.length[row] = sizes[random_below(&random, COUNT(sizes))];
    }
    tpc.geometry.drift_cm_per_bin = sizes[(_i + 7) % COUNT(sizes)];
    tpc.geometry.drift_length_cm = sizes[random_below(&random, COUNT(sizes))];
    check_frame(&tpc.geometry, &frame, NULL);
    free_frame(&frame);
}
END_TEST

void add_shape_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "shapes", ""), *large = add_case(suite, "more shapes", "large");
    add_shared_test(tests, no_clusters, 0, 4);
    add_shared_test(tests, one_cluster_in_the_last_row_or_the_first, 0, 2);
    add_shared_test(large, one_cluster_in_the_last_row_or_the_first, 2, 4);
    add_shared_test(tests, sectors_end_around_a_streams_end, 0, 2);
    add_shared_test(large, sectors_end_around_a_streams_end, 2, 4);
    add_shared_test(tests, tracks_are_chains_wherever_pads_have_places, 0, 4);
    add_shared_test(large, tracks_are_chains_wherever_pads_have_places, 4, COUNT(DETECTORS));
    add_shared_test(large, any_detector_takes_any_clusters, 0, COUNT(DETECTORS));
    add_shared_test(tests, pads_may_have_any_size, 0, 2);
    add_shared_test(large, pads_may_have_any_size, 2, 48);
}
