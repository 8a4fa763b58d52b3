/* The library's share of the archive's calls: settings, ranges, limits and damaged chunks. */
#include "api/small_archive.h"

static tpcgpu_decompressor *decompressor;
static tpcgpu_clusters output;
static Bytes bytes;

static void set_up(void)
{
    ASSERT_OK(tpcgpu_decompressor_create(test_context, &decompressor));
    output = empty_clusters(test_context, TPCGPU_MEMORY_DEVICE);
    bytes = small_archive();
}

static void tear_down(void)
{
    tpcgpu_decompressor_destroy(decompressor);
    destroy_clusters(output);
    free(bytes.data);
}

static void set(const char *name, double value)
{
    ASSERT_OK(tpcgpu_decompressor_set(decompressor, name, value));
}

static tpcgpu_status decode(void)
{
    tpcgpu_buffer *archive = uploaded(bytes);
    const tpcgpu_status status = tpcgpu_decompressor_run(decompressor, archive, &output);
    tpcgpu_buffer_destroy(archive);
    return status;
}

static void assert_decodes_to(uint32_t sectors)
{
    ASSERT_OK(decode());
    const tpcgpu_clusters expected = small_clusters(reference_context, sectors);
    assert_same_bytes(output.clusters, expected.clusters);
    assert_same_bytes(output.counts, expected.counts);
    destroy_clusters(expected);
}

static void assert_fates(const char *first, const char *second, const char *third)
{
    const char *const names[CHUNKS] = {first, second, third};
    for (uint32_t i = 0; i < CHUNKS; i++) {
        tpcgpu_chunk_info chunk = {.struct_size = sizeof chunk};
        ASSERT_OK(tpcgpu_decompressor_report_chunk(decompressor, i, &chunk));
        ck_assert_str_eq(tpcgpu_chunk_fault_name(chunk.fault), names[i]);
    }
}

static void damage_first_chunk(void) { bytes.data[word_at(bytes, 12) + 5] ^= 8; }

START_TEST(a_range_needs_only_its_own_chunks)
{
    damage_first_chunk();
    bytes.length--;
    set("first_sector", 1);
    set("last_sector", 2);
    assert_decodes_to(1 << 2);
    assert_fates("unread", "whole", "unread");
    set("last_sector", 1);
    assert_decodes_to(0);
    set("last_sector", 0);
    ASSERT_FAILS(decode(), TPCGPU_ERROR_SETTING, "above last_sector");
    set("first_sector", SECTORS);
    set("last_sector", SECTORS);
    ASSERT_FAILS(decode(), TPCGPU_ERROR_SETTING, "has 4 sectors");
}
END_TEST

START_TEST(bad_chunks_are_named_or_left_out)
{
    damage_first_chunk();
    ASSERT_FAILS(decode(), TPCGPU_ERROR_DATA, "chunk 0 (sector 0,");
    ck_assert(!buffer_info(output.clusters).length && !buffer_info(output.counts).length);
    assert_fates("checksum", "whole", "whole");
    bytes.length--;
    ASSERT_FAILS(decode(), TPCGPU_ERROR_DATA, "chunk 2 (sector 3,");
    set("skip_bad_chunks", 1);
    assert_decodes_to(1 << 2);
    assert_fates("checksum", "whole", "cut_off");
    bytes.length = word_at(bytes, 12);
    assert_decodes_to(0);
    assert_fates("cut_off", "cut_off", "cut_off");
}
END_TEST

START_TEST(nothing_may_follow_the_last_chunk)
{
    bytes.length++;
    ASSERT_FAILS(decode(), TPCGPU_ERROR_DATA, "1 bytes follow");
    set("skip_bad_chunks", 1);
    assert_decodes_to(ALL_SECTORS);
}
END_TEST

START_TEST(the_limit_comes_before_the_memory)
{
    set("max_clusters", ALL_CLUSTERS - 1);
    ASSERT_FAILS(decode(), TPCGPU_ERROR_DATA, "max_clusters is 89");
    ck_assert_uint_eq(buffer_info(output.clusters).capacity, 0);
    set("max_clusters", CHUNK_CLUSTERS);
    set("first_sector", 3);
    assert_decodes_to(1 << 3);
}
END_TEST

START_TEST(wrapped_outputs_say_what_they_need)
{
    destroy_clusters(output);
    ASSERT_OK(tpcgpu_buffer_wrap(test_context, TPCGPU_RECORD_CLUSTER, TPCGPU_MEMORY_HOST, NULL, 0,
                                 0, &output.clusters));
    ASSERT_OK(tpcgpu_buffer_wrap(test_context, TPCGPU_RECORD_U32, TPCGPU_MEMORY_HOST, NULL, 0, 0,
                                 &output.counts));
    ASSERT_FAILS(decode(), TPCGPU_ERROR_CAPACITY, "90 are needed");
    ck_assert_uint_eq(buffer_info(output.clusters).needed, ALL_CLUSTERS);
    ck_assert_uint_eq(buffer_info(output.counts).needed, (uint64_t)SECTORS * ROWS);
}
END_TEST

static tpcgpu_compressor *small_compressor(void)
{
    tpcgpu_detector *detector;
    tpcgpu_compressor *compressor;
    ASSERT_OK(tpcgpu_detector_create(&SMALL_TPC, &detector));
    ASSERT_OK(tpcgpu_compressor_create(test_context, detector, &compressor));
    tpcgpu_detector_destroy(detector);
    return compressor;
}

/* Bytes need no alignment, and an archive that just fits is enough. */
START_TEST(an_archive_may_lie_at_an_odd_address)
{
    tpcgpu_compressor *compressor = small_compressor();
    const tpcgpu_clusters input = small_clusters(test_context, ALL_SECTORS);
    tpcgpu_buffer *memory = new_buffer(test_context, TPCGPU_RECORD_BYTE, _i), *archive;
    ASSERT_OK(tpcgpu_buffer_resize(memory, bytes.length + 1));
    ASSERT_OK(tpcgpu_buffer_wrap(test_context, TPCGPU_RECORD_BYTE, _i,
                                 (char *)buffer_info(memory).data + 1, 0, bytes.length, &archive));
    ASSERT_OK(tpcgpu_compressor_run(compressor, &input, NULL, archive));
    tpcgpu_buffer *expected = uploaded(bytes);
    assert_same_bytes(archive, expected);
    ASSERT_OK(tpcgpu_decompressor_run(decompressor, archive, &output));
    assert_same_bytes(output.clusters, input.clusters);
    tpcgpu_buffer_destroy(expected);
    tpcgpu_buffer_destroy(archive);
    tpcgpu_buffer_destroy(memory);
    destroy_clusters(input);
    tpcgpu_compressor_destroy(compressor);
}
END_TEST

START_TEST(the_settings_are_recorded)
{
    static const struct {
        const char *name;
        double value;
    } SETTINGS[] = {{"charge_bits", 4}, {"width_bits", 3},   {"find_tracks", 0},
                    {"reject_q_pt", 7}, {"bz_kilogauss", 2}, {"last_time_bin", 500},
                    {"reject", 1}};
    tpcgpu_compressor *compressor = small_compressor();
    for (size_t i = 0; i < COUNT(SETTINGS); i++)
        ASSERT_OK(tpcgpu_compressor_set(compressor, SETTINGS[i].name, SETTINGS[i].value));
    const tpcgpu_clusters input = small_clusters(test_context, ALL_SECTORS);
    const tpcgpu_tracks none = {
        .struct_size = sizeof none,
        .tracks = new_buffer(test_context, TPCGPU_RECORD_TRACK, TPCGPU_MEMORY_HOST),
        .hits = new_buffer(test_context, TPCGPU_RECORD_TRACK_HIT, TPCGPU_MEMORY_HOST)};
    tpcgpu_buffer *archive = new_buffer(test_context, TPCGPU_RECORD_BYTE, TPCGPU_MEMORY_DEVICE);
    ASSERT_FAILS(tpcgpu_compressor_run(compressor, &input, NULL, archive), TPCGPU_ERROR_SETTING,
                 "needs tracks");
    ASSERT_OK(tpcgpu_compressor_run(compressor, &input, &none, archive));

    tpcgpu_archive_info info = {.struct_size = sizeof info};
    ASSERT_OK(tpcgpu_archive_describe(archive, &info));
    const double recorded[] = {info.charge_bits, info.width_bits,   info.find_tracks,
                               info.reject_q_pt, info.bz_kilogauss, info.last_time_bin,
                               info.reject};
    for (size_t i = 0; i < COUNT(SETTINGS); i++)
        ck_assert_double_eq(recorded[i], SETTINGS[i].value);
    ck_assert(info.had_tracks && !info.rejected_clusters && !info.chains);
    tpcgpu_buffer_destroy(archive);
    tpcgpu_buffer_destroy(none.tracks);
    tpcgpu_buffer_destroy(none.hits);
    destroy_clusters(input);
    tpcgpu_compressor_destroy(compressor);
}
END_TEST

START_TEST(only_the_archive_finds_tracks_by_default)
{
    tpcgpu_compressor *ours = small_compressor();
    tpcgpu_o2_compressor *o2;
    double value;
    ASSERT_OK(tpcgpu_o2_compressor_create(test_context, NULL, &o2));
    ASSERT_OK(tpcgpu_compressor_get(ours, "find_tracks", &value));
    ck_assert_double_eq(value, 1);
    ASSERT_OK(tpcgpu_o2_compressor_get(o2, "find_tracks", &value));
    ck_assert_double_eq(value, 0);
    tpcgpu_setting_info info = {.struct_size = sizeof info};
    ASSERT_OK(tpcgpu_setting_find("find_tracks", &info));
    ck_assert_uint_eq(info.processors, TPCGPU_FOR_COMPRESSOR | TPCGPU_FOR_O2_COMPRESSOR);
    tpcgpu_o2_compressor_destroy(o2);
    tpcgpu_compressor_destroy(ours);
}
END_TEST

void add_archive_call_tests(Suite *suite)
{
    TCase *calls = add_case(suite, "archive calls", "");
    tcase_add_checked_fixture(calls, set_up, tear_down);
    tcase_add_test(calls, a_range_needs_only_its_own_chunks);
    tcase_add_test(calls, bad_chunks_are_named_or_left_out);
    tcase_add_test(calls, nothing_may_follow_the_last_chunk);
    tcase_add_test(calls, the_limit_comes_before_the_memory);
    tcase_add_test(calls, wrapped_outputs_say_what_they_need);
    add_shared_test(calls, an_archive_may_lie_at_an_odd_address, 0, 3);
    tcase_add_test(calls, the_settings_are_recorded);
    tcase_add_test(calls, only_the_archive_finds_tracks_by_default);
}
