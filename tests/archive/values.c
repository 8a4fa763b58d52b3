/* Any 12 bytes are a cluster, and only the settings lose anything. */
#include "archive/samples.h"

static Frame frame_in_rows(uint32_t clusters, uint32_t rows)
{
    Frame frame = blank_frame(NULL, clusters);
    spread_clusters(&frame, clusters, O2_ROWS - rows, rows);
    return frame;
}

START_TEST(random_bits_grow_by_2_percent_at_most)
{
    static const uint32_t clusters[] = {20000, 20000, 20000, 300000},
                          rows[] = {O2_SECTOR_ROWS, O2_ROWS, 1, O2_ROWS};
    Frame frame = frame_in_rows(clusters[_i / 2], rows[_i / 2]);
    randomise_clusters(&frame, &(Random){(uint64_t)_i});
    ck_assert_uint_le(check_frame(NULL, &frame, SETTINGS({"find_tracks", _i % 2})).archive_bytes,
                      frame.cluster_count * sizeof(tpcgpu_cluster) * 102 / 100);
    free_frame(&frame);
}
END_TEST

/* As the clusters of tracks, and alone. */
START_TEST(every_field_at_its_ends)
{
    Random random = {400 + (uint64_t)_i};
    Tpc storage;
    const tpcgpu_geometry *tpc = make_tpc(&storage, (TpcShape){2, _i < 2 ? 60 : 256, 138, true});
    Frame frame = line_frame(tpc, 2, _i < 2 ? 10 : 40);
    for (uint64_t i = 0; i < frame.cluster_count; i++) frame.clusters[i] = extreme_cluster(&random);
    if (_i % 2) forget_tracks(&frame);
    check_frame(tpc, &frame, SETTINGS({"find_tracks", _i % 3 != 1}));
    free_frame(&frame);
}
END_TEST

/* Each bit of _i keeps a field random. The others are constant, and not 0. */
START_TEST(constant_fields)
{
    static const uint8_t field_of_byte[] = {0, 0, 0, 1, 2, 2, 3, 4, 5, 5, 6, 6};
    Frame frame = frame_in_rows(1500, 3);
    randomise_clusters(&frame, &(Random){(uint64_t)_i});
    uint8_t *bytes = (uint8_t *)frame.clusters;
    for (size_t i = 0; i < frame.cluster_count * sizeof field_of_byte; i++)
        if (!(_i >> field_of_byte[i % sizeof field_of_byte] & 1))
            bytes[i] = bytes[i % sizeof field_of_byte] | 1;
    check_frame(NULL, &frame, SETTINGS({"find_tracks", _i % 3 == 1}));
    free_frame(&frame);
}
END_TEST

START_TEST(one_outlier_among_equal_clusters)
{
    static const uint32_t clusters[] = {3001, 1000001, 50001}, rows[] = {1, 1, O2_SECTOR_ROWS};
    Frame frame = frame_in_rows(clusters[_i], rows[_i]);
    for (uint64_t i = 0; i < frame.cluster_count; i++)
        frame.clusters[i] = (tpcgpu_cluster){6400, 2048, 0, 0, 7, 7};
    memset(&frame.clusters[frame.cluster_count / 3], 0xFF, sizeof *frame.clusters);
    const tpcgpu_archive_info info = check_frame(NULL, &frame, NULL);
    ck_assert_uint_lt(info.archive_bytes - info.head_bytes, frame.cluster_count);
    free_frame(&frame);
}
END_TEST

/* The first is O2's choice. The first 17 have each number of bits, and 153 have every pair. */
START_TEST(charges_and_widths_are_rounded)
{
    Random random = {500 + (uint64_t)_i};
    Tpc storage;
    const tpcgpu_geometry *tpc = make_tpc(&storage, (TpcShape){1, 16, 50, true});
    Frame frame = line_frame(tpc, 1, 64);
    frame.track_count /= 2;
    for (uint64_t i = 0; i < frame.cluster_count; i++) {
        tpcgpu_cluster *cluster = &frame.clusters[i];
        cluster->sigma_pad = (uint8_t)i;
        cluster->sigma_time = (uint8_t)(i / 4);
        cluster->q_max = critical_charge(&random);
        cluster->q_tot = critical_charge(&random);
        if (i % 64 >= 48) cluster->time_flags = cluster->pad = 0; /* rounding decides their order */
    }
    if (_i % 2) forget_tracks(&frame);
    check_frame(
        tpc, &frame,
        SETTINGS({"charge_bits", (4 + _i) % 17}, {"width_bits", (3 + _i) % 9}, {"find_tracks", 0}));
    free_frame(&frame);
}
END_TEST

START_TEST(every_charge_is_rounded)
{
    Frame frame = frame_in_rows(1 << 16, 64);
    for (uint32_t i = 0; i < frame.cluster_count; i++)
        frame.clusters[i] = (tpcgpu_cluster){i, .q_max = (uint16_t)i, .q_tot = (uint16_t)(i * 77)};
    check_frame(NULL, &frame, SETTINGS({"charge_bits", _i}, {"find_tracks", 0}));
    free_frame(&frame);
}
END_TEST

START_TEST(rejection_keeps_what_o2s_format_keeps)
{
    Frame frame = _i < 8 ? random_frame(&(Random){600 + (uint64_t)_i}, 25, 300) : pbpb_frame();
    if (_i < 8 && _i % 4 % 3) add_words(&frame);
    const Setting *settings =
        SETTINGS({"reject", 1 + _i % 2}, {"charge_bits", _i % 3 ? 0 : 4},
                 {"reject_q_pt", _i % 5 < 2 ? 20 : 1.5},
                 {"bz_kilogauss", _i % 5 == 3 ? 2 : -5.00668}, {"find_tracks", _i / 4 % 2});
    Archiver archiver = open_archiver(test_context, TPCGPU_MEMORY_DEVICE, NULL, settings);
    const tpcgpu_archive_info info = check_archiver(&archiver, &frame);
    ck_assert(info.rejected_clusters > 0 && info.clusters > 0);

    Codec o2 = open_codec(reference_context, TPCGPU_MEMORY_HOST, settings);
    ASSERT_OK(run_compressor(&o2, &frame));
    ASSERT_OK(tpcgpu_o2_decompressor_run(o2.decompressor, o2.flat, &o2.output));
    Frame kept = decoded_frame(&o2);
    sort_canonically(kept.clusters, kept.counts, O2_ROWS);
    assert_output_is(&archiver.output, &kept, O2_ROWS);
    close_codec(&o2);
    close_archiver(&archiver);
    free_frame(&kept);
    free_frame(&frame);
}
END_TEST

START_TEST(every_cluster_is_rejected)
{
    Frame frame = random_frame(&(Random){7}, 5, 100);
    for (uint64_t i = 0; i < frame.track_count; i++) frame.tracks[i].merged_looper = 1;
    ck_assert_uint_eq(check_frame(NULL, &frame, SETTINGS({"reject", 2})).chunks, 0);
    free_frame(&frame);
}
END_TEST

void add_value_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "values", ""), *large = add_case(suite, "more values", "large");
    add_shared_test(tests, random_bits_grow_by_2_percent_at_most, 0, 1);
    add_shared_test(large, random_bits_grow_by_2_percent_at_most, 1, 8);
    add_shared_test(tests, every_field_at_its_ends, 0, 2);
    add_shared_test(large, every_field_at_its_ends, 2, 6);
    add_shared_test(tests, constant_fields, 0, 1);
    add_shared_test(large, constant_fields, 1, 128);
    add_shared_test(tests, one_outlier_among_equal_clusters, 0, 1);
    add_shared_test(large, one_outlier_among_equal_clusters, 1, 3);
    add_shared_test(tests, charges_and_widths_are_rounded, 0, 2);
    add_shared_test(large, charges_and_widths_are_rounded, 2, 17 * 9);
    add_shared_test(large, every_charge_is_rounded, 1, 17);
    add_shared_test(tests, rejection_keeps_what_o2s_format_keeps, 0, 2);
    add_shared_test(large, rejection_keeps_what_o2s_format_keeps, 2, 10);
    add_shared_test(tests, every_cluster_is_rejected, 0, 1);
}
