/* Every kind of memory, the caller's own too, and processors that are used again and again. */
#include "archive/samples.h"

static void check_random_frame(Archiver *archiver, uint32_t tracks, uint32_t free_clusters)
{
    Frame frame = random_frame(&(Random){tracks}, tracks, free_clusters);
    check_archiver(archiver, &frame);
    free_frame(&frame);
}

/* The compressor fails at a hit in the wrong row, and the decompressor at a damaged last chunk. */
static void fail_both(Archiver *archiver)
{
    Frame frame = random_frame(&(Random){3}, 12, 200);
    const Flat archive = reference_archive(NULL, &frame, NULL);
    archive.bytes[archive.length - 5] ^= 1;
    ASSERT_FAILS(read_archive(archiver, archive), TPCGPU_ERROR_DATA, "checksum");
    for (uint64_t i = frame.hit_count / 2; i < frame.hit_count; i++) frame.hits[i].row ^= 1;
    ASSERT_FAILS(write_archive(archiver, &frame), TPCGPU_ERROR_DATA, "track");
    free(archive.bytes);
    free_frame(&frame);
}

START_TEST(a_large_frame_a_small_one_a_failed_one_and_the_small_one_again)
{
    const uint32_t scale = _i < 3 ? 100 : 1;
    Archiver archiver = open_archiver(test_context, (_i + 2) % 3, NULL, NULL);
    check_random_frame(&archiver, 30 * scale, 1000 * scale);
    check_random_frame(&archiver, 4, 50);
    fail_both(&archiver);
    check_random_frame(&archiver, 4, 50);
    close_archiver(&archiver);
}
END_TEST

/* With chains and without, and with other numbers of rows and sectors. */
START_TEST(one_decompressor_reads_any_archives)
{
    Archiver tested = open_archiver(test_context, TPCGPU_MEMORY_DEVICE, NULL, NULL);
    for (uint32_t i = 0; i <= SAMPLE_ARCHIVES; i++) {
        Archiver fresh = open_archiver(reference_context, TPCGPU_MEMORY_HOST, NULL, NULL);
        const Flat archive = sample_archive(i % SAMPLE_ARCHIVES);
        ASSERT_OK(read_archive(&tested, archive));
        ASSERT_OK(read_archive(&fresh, archive));
        assert_same_bytes(tested.output.counts, fresh.output.counts);
        assert_same_bytes(tested.output.clusters, fresh.output.clusters);
        close_archiver(&fresh);
        free(archive.bytes);
    }
    close_archiver(&tested);
}
END_TEST

START_TEST(one_compressor_takes_any_settings)
{
    const Setting *turns[] = {SETTINGS({"find_tracks", 1}, {"charge_bits", 3}, {"reject", 2}),
                              SETTINGS({"find_tracks", 0}, {"charge_bits", 0}, {"reject", 0}),
                              SETTINGS({"find_tracks", 1}, {"charge_bits", 0}, {"reject", 0})};
    Archiver archiver = open_archiver(test_context, TPCGPU_MEMORY_DEVICE, NULL, NULL);
    for (size_t i = 0; i < 2 * COUNT(turns); i++) {
        archiver.settings = turns[i % COUNT(turns)];
        for (const Setting *setting = archiver.settings; setting->name; setting++)
            ASSERT_OK(tpcgpu_compressor_set(archiver.compressor, setting->name, setting->value));
        check_random_frame(&archiver, i == 1 || i == 5 ? 0 : 20, 700);
    }
    close_archiver(&archiver);
}
END_TEST

/* Each buffer ends where its records do. */
START_TEST(wrapped_memory_needs_only_its_records_alignment)
{
    Frame frame = random_frame(&(Random){10}, 20, 700);
    add_words(&frame);
    const Flat archive = reference_archive(NULL, &frame, NULL);
    Archiver archiver = open_archiver(test_context, (_i + 2) % 3, NULL, NULL);
    tpcgpu_buffer *owners[FRAME_BUFFERS + 1];
    misalign_buffers(&frame, &archiver.input, &archiver.output, &archiver.tracks, owners);
    owners[FRAME_BUFFERS] = rewrap(&archiver.archive, 1 + _i % 4, archive.length);
    check_archiver(&archiver, &frame);
    close_archiver(&archiver);
    for (size_t i = 0; i < COUNT(owners); i++) tpcgpu_buffer_destroy(owners[i]);
    free(archive.bytes);
    free_frame(&frame);
}
END_TEST

START_TEST(an_output_one_record_short_says_what_it_needs)
{
    Frame frame = random_frame(&(Random){11}, 10, 100);
    const Flat archive = reference_archive(NULL, &frame, NULL);
    Archiver archiver = open_archiver(test_context, (_i + 2) % 3, NULL, NULL);
    tpcgpu_buffer *owners[4];
    owners[0] = rewrap(&archiver.output.clusters, 0, frame.cluster_count - 1);
    ASSERT_FAILS(read_archive(&archiver, archive), TPCGPU_ERROR_CAPACITY, "needed");
    ck_assert_uint_eq(buffer_info(archiver.output.clusters).needed, frame.cluster_count);
    owners[1] = rewrap(&archiver.archive, 0, archive.length - 1);
    ASSERT_FAILS(write_archive(&archiver, &frame), TPCGPU_ERROR_CAPACITY, "needed");
    ck_assert_uint_eq(buffer_info(archiver.archive).needed, archive.length);

    owners[2] = rewrap(&archiver.output.clusters, 0, frame.cluster_count);
    owners[3] = rewrap(&archiver.archive, 0, archive.length);
    check_archiver(&archiver, &frame);
    close_archiver(&archiver);
    for (size_t i = 0; i < COUNT(owners); i++) tpcgpu_buffer_destroy(owners[i]);
    free(archive.bytes);
    free_frame(&frame);
}
END_TEST

START_TEST(many_threads_keep_the_decompressors_memory_limit)
{
    enum { CLUSTERS = 1 << 14 };
    Frame frame = blank_frame(NULL, CLUSTERS);
    frame.counts[0] = CLUSTERS;
    const Flat archive = reference_archive(NULL, &frame, NULL);
    tpcgpu_context *context = open_context(test_backend, 128);
    Archiver archiver = open_archiver(context, TPCGPU_MEMORY_DEVICE, NULL, NULL);
    ASSERT_OK(read_archive(&archiver, archive));
    ck_assert_uint_le(bytes_held(context),
                      (16 << 20) + (12 + 64) * CLUSTERS + (1 + 16) * archive.length);
    close_archiver(&archiver);
    tpcgpu_context_destroy(context);
    free(archive.bytes);
    free_frame(&frame);
}
END_TEST

void add_handle_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "handles", ""),
          *large = add_case(suite, "busy handles", "large");
    add_shared_test(large, a_large_frame_a_small_one_a_failed_one_and_the_small_one_again, 0, 3);
    add_shared_test(tests, a_large_frame_a_small_one_a_failed_one_and_the_small_one_again, 3, 4);
    add_shared_test(tests, one_decompressor_reads_any_archives, 0, 1);
    add_shared_test(large, many_threads_keep_the_decompressors_memory_limit, 0, 1);
    add_shared_test(large, one_compressor_takes_any_settings, 0, 1);
    add_shared_test(tests, wrapped_memory_needs_only_its_records_alignment, 0, 3);
    add_shared_test(large, wrapped_memory_needs_only_its_records_alignment, 3, 12);
    add_shared_test(tests, an_output_one_record_short_says_what_it_needs, 0, 1);
    add_shared_test(large, an_output_one_record_short_says_what_it_needs, 1, 3);
}
