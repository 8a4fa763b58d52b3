/* The head is as docs/archive-format.md says, and each fault in it is named. */
#include <zlib.h>

#include "api/small_archive.h"

/* Offsets in the small archive's head. Those of the index are from its start. */
enum { PADS = 60, DRIFT = 68, ROW_X = 76, RUNS = 88, MODEL = 112, ENTRY = 24, INDEX = 1 << 30 };
enum { ONE = 0x3F800000, INFINITE = 0x7F800000, NOT_A_NUMBER = 0x7FC00000 }; /* as floats */

static uint32_t index_offset(Bytes bytes) { return MODEL + word_at(bytes, 48); }

/* Both the description and the decompressor must refuse it. */
static void assert_refused(Bytes bytes, const char *message)
{
    tpcgpu_buffer *archive = uploaded(bytes);
    tpcgpu_archive_info info = {.struct_size = sizeof info};
    ASSERT_FAILS(tpcgpu_archive_describe(archive, &info), TPCGPU_ERROR_DATA, message);

    tpcgpu_decompressor *decompressor;
    const tpcgpu_clusters output = small_clusters(test_context, ALL_SECTORS);
    ASSERT_OK(tpcgpu_decompressor_create(test_context, &decompressor));
    ASSERT_OK(tpcgpu_decompressor_set(decompressor, "skip_bad_chunks", 1));
    ASSERT_FAILS(tpcgpu_decompressor_run(decompressor, archive, &output), TPCGPU_ERROR_DATA,
                 message);
    ck_assert(!buffer_info(output.clusters).length && !buffer_info(output.counts).length);
    tpcgpu_decompressor_destroy(decompressor);
    destroy_clusters(output);
    tpcgpu_buffer_destroy(archive);
}

START_TEST(the_layout_is_the_documented_one)
{
    const Bytes bytes = small_archive();
    const uint32_t index = index_offset(bytes), head_bytes = index + CHUNKS * ENTRY + 4;
    const uint32_t start[] = {0x43505489, 0x0A1A0A0D, 1,          head_bytes,   1 << 24,
                              0x41A00000, 0xC0A036B9, UINT32_MAX, ALL_CLUSTERS, 0};
    const uint16_t shape[] = {CHUNKS, SECTORS, ROWS, 2, 10, 12, 1024, 0};
    const float lengths[] = {100, 0.25f, 50, 51, 53};
    const uint32_t runs[] = {2, 0x3F000000, ONE, 1, 0x3F000000, 0x40000000};
    ck_assert_mem_eq(bytes.data, start, sizeof start);
    ck_assert_mem_eq(bytes.data + 52, shape, sizeof shape);
    ck_assert_mem_eq(bytes.data + DRIFT, lengths, sizeof lengths);
    ck_assert_mem_eq(bytes.data + RUNS, runs, sizeof runs);
    ck_assert_uint_eq(word_at(bytes, head_bytes - 4), crc32(0, bytes.data, head_bytes - 4));

    uint32_t offset = head_bytes;
    for (uint32_t i = 0, entry = index; i < CHUNKS; i++, entry += ENTRY) {
        const uint32_t length = word_at(bytes, entry + 16);
        ck_assert_uint_eq(word_at(bytes, entry), i ? i + 1 : 0);
        ck_assert_uint_eq(word_at(bytes, entry + 4), CHUNK_CLUSTERS);
        ck_assert_uint_eq(word_at(bytes, entry + 12), crc32(0, bytes.data + offset, length));
        offset += length;
    }
    ck_assert_uint_eq(offset, bytes.length);
    free(bytes.data);
}
END_TEST

START_TEST(a_flipped_bit_is_noticed_in_every_byte)
{
    const Bytes bytes = small_archive();
    const uint32_t head_bytes = word_at(bytes, 12), index = index_offset(bytes);
    for (uint32_t at = 0; at < head_bytes; at += at < MODEL || at + 61 > index ? 1 : 61) {
        bytes.data[at] ^= 1 << at % 8;
        assert_refused(bytes, at < 8    ? "magic"
                              : at < 12 ? "version"
                              : at < 16 ? "damaged"
                                        : "checksum");
        bytes.data[at] ^= 1 << at % 8;
    }
    free(bytes.data);
}
END_TEST

START_TEST(a_cut_head_is_named)
{
    const Bytes bytes = small_archive();
    const uint64_t lengths[] = {1, 8, 15, 16, 59, word_at(bytes, 12) - 1};
    for (size_t i = 0; i < COUNT(lengths); i++)
        assert_refused((Bytes){bytes.data, lengths[i]}, "cut off");
    assert_refused((Bytes){bytes.data, 0}, "empty");
    free(bytes.data);
}
END_TEST

START_TEST(other_files_are_named)
{
    uint32_t flat[58] = {[4] = 36 * 152};
    assert_refused((Bytes){(uint8_t *)flat, sizeof flat}, "O2's flat buffer");
    assert_refused((Bytes){(uint8_t *)flat, 3}, "not an archive");
    flat[4] = 0;
    assert_refused((Bytes){(uint8_t *)flat, sizeof flat}, "magic");
}
END_TEST

static const struct {
    uint32_t offset, bytes;
    uint64_t value;
    const char *message;
} LIES[] = {
    {8, 4, 2, "format version 2"},
    {8, 4, 0, "format version 0"},
    {12, 4, 64, "but its parts have"},
    {12, 4, 60, "cannot have 60 bytes"},
    {12, 4, 114, "cannot have 114 bytes"},
    {16, 1, 17, "charge_bits is 17"},
    {17, 1, 9, "width_bits is 9"},
    {18, 1, 3, "reject is 3"},
    {19, 1, 4, "reserved bits"},
    {20, 4, INFINITE, "reject_q_pt is inf"},
    {24, 4, NOT_A_NUMBER, "bz_kilogauss is nan"},
    {28, 4, UINT32_MAX - 1, "last_time_bin is -2"},
    {32, 4, ALL_CLUSTERS + 1, "but its chunks have 90"},
    {32, 4, 1u << 31, "counts 2147483648 clusters"},
    {36, 4, 1, "1 rejected ones with reject=0"},
    {40, 4, ALL_CLUSTERS + 1, "91 chains"},
    {44, 4, ALL_CLUSTERS + 1, "91 of 90 clusters"},
    {48, 4, 2, "model cannot have 2 bytes"},
    {48, 4, UINT32_MAX - 3, "model cannot have"},
    {52, 2, 257, "257 chunks"},
    {52, 2, CHUNKS + 1, "but its parts have"},
    {54, 2, 0, "0 sectors"},
    {54, 2, 257, "257 sectors"},
    {54, 2, 3, "chunk 2 is of sector 3, but the detector has 3"},
    {56, 2, 0, "0 rows"},
    {56, 2, 257, "257 rows"},
    {58, 2, ROWS + 1, "in 4 runs"},
    {PADS, 2, 0, "pads_per_row[0] is 0"},
    {PADS + 4, 2, 1025, "pads_per_row[2] is 1025"},
    {PADS + 6, 2, 1, "padding"},
    {DRIFT, 4, 0, "drift_length_cm"},
    {DRIFT, 8, 0, "drift_length_cm"},
    {DRIFT + 4, 4, NOT_A_NUMBER, "drift_cm_per_bin"},
    {ROW_X + 4, 4, ONE, "does not ascend at row 1"},
    {RUNS, 4, 0, "run 0"},
    {RUNS, 4, 1, "cover 2 of 3 rows"},
    {RUNS + 12, 4, UINT32_MAX, "run 1"},
    {RUNS + 4, 4, INFINITE, "pad_width_cm[0]"},
    {RUNS + 20, 4, 1u << 31 | ONE, "pad_length_cm[2]"},
    {INDEX + ENTRY, 4, 0, "chunk 1 is of sector 0, after one of sector 0"},
    {INDEX + 4, 4, 0, "chunk 0 (sector 0) cannot have 0 clusters"},
    {INDEX + 4, 4, 1 << 30, "cannot have 1073741824 clusters"},
    {INDEX + 8, 4, 0, "in 0 streams"},
    {INDEX + 8, 4, UINT32_MAX, "in 4294967295 streams"},
    {INDEX + ENTRY + 16, 8, 1002, "chunk 1 (sector 2) cannot"},
    {INDEX + 16, 8, UINT64_MAX - 3, "chunk 0 (sector 0) cannot"},
};

START_TEST(a_checksum_does_not_make_a_lie_true)
{
    const Bytes bytes = small_archive();
    const uint32_t offset = LIES[_i].offset;
    memcpy(bytes.data + (offset < INDEX ? offset : offset - INDEX + index_offset(bytes)),
           &LIES[_i].value, LIES[_i].bytes);
    repair_head(bytes);
    assert_refused(bytes, LIES[_i].message);
    free(bytes.data);
}
END_TEST

/* Each entry is possible, but plugins number all streams in 32 bits. */
START_TEST(too_many_streams_are_refused)
{
    const Bytes bytes = small_archive();
    for (size_t chunk = 0; chunk < 2; chunk++) {
        uint8_t *entry = bytes.data + index_offset(bytes) + chunk * ENTRY;
        memcpy(entry + 8, &(uint32_t){1u << 31}, 4);
        memcpy(entry + 16, &(uint64_t){UINT64_C(8) << 31}, 8);
    }
    repair_head(bytes);
    assert_refused(bytes, "have 4294967297 streams");
    free(bytes.data);
}
END_TEST

/* The library first copies only so much as most heads need. */
START_TEST(the_longest_model_is_read)
{
    enum { MODEL_BYTES = 1 << 20, TAIL = CHUNKS * ENTRY + 4, LENGTH = MODEL + MODEL_BYTES + TAIL };
    const Bytes small = small_archive(), large = {allocate_zeroed(LENGTH, 1), LENGTH};
    memcpy(large.data, small.data, MODEL);
    memcpy(large.data + MODEL + MODEL_BYTES, small.data + index_offset(small), TAIL);
    memcpy(large.data + 12, &(uint32_t){LENGTH}, 4);
    memcpy(large.data + 48, &(uint32_t){MODEL_BYTES}, 4);
    repair_head(large);
    tpcgpu_buffer *archive = uploaded(large);
    tpcgpu_archive_info info = {.struct_size = sizeof info};
    ASSERT_OK(tpcgpu_archive_describe(archive, &info));
    ck_assert(info.model_bytes == MODEL_BYTES && info.clusters == ALL_CLUSTERS);
    tpcgpu_buffer_destroy(archive);
    free(small.data);
    free(large.data);
}
END_TEST

START_TEST(the_head_alone_describes_the_archive)
{
    const Bytes bytes = small_archive();
    uint64_t head_bytes;
    ASSERT_OK(tpcgpu_archive_measure_head(bytes.data, bytes.length, &head_bytes));
    tpcgpu_buffer *head = uploaded((Bytes){bytes.data, head_bytes});
    tpcgpu_archive_info info = {.struct_size = sizeof info};
    ASSERT_OK(tpcgpu_archive_describe(head, &info));
    ck_assert(info.version == 1 && info.chunks == CHUNKS && info.clusters == ALL_CLUSTERS);
    ck_assert(info.archive_bytes == bytes.length && info.head_bytes == head_bytes);

    tpcgpu_chunk_info chunk = {.struct_size = sizeof chunk};
    ASSERT_OK(tpcgpu_archive_describe_chunk(head, CHUNKS - 1, &chunk));
    ck_assert(chunk.sector == 3 && chunk.clusters == CHUNK_CLUSTERS);
    ck_assert_uint_eq(chunk.offset_bytes + chunk.size_bytes, bytes.length);
    ASSERT_FAILS(tpcgpu_archive_describe_chunk(head, CHUNKS, &chunk), TPCGPU_ERROR_ARGUMENT,
                 "no chunk 3");

    tpcgpu_detector *detector;
    tpcgpu_geometry tpc = {.struct_size = sizeof tpc};
    ASSERT_OK(tpcgpu_archive_create_detector(head, &detector));
    ASSERT_OK(tpcgpu_detector_describe(detector, &tpc));
    ck_assert(tpc.sectors == SECTORS && tpc.rows == ROWS && tpc.drift_cm_per_bin == 0.25f);
    ck_assert_mem_eq(tpc.pads_per_row, SMALL_TPC.pads_per_row, ROWS * sizeof(uint16_t));
    ck_assert_mem_eq(tpc.row_x_cm, SMALL_TPC.row_x_cm, ROWS * sizeof(float));
    ck_assert_mem_eq(tpc.pad_width_cm, SMALL_TPC.pad_width_cm, ROWS * sizeof(float));
    ck_assert_mem_eq(tpc.pad_length_cm, SMALL_TPC.pad_length_cm, ROWS * sizeof(float));
    tpcgpu_detector_destroy(detector);
    tpcgpu_buffer_destroy(head);
    free(bytes.data);
}
END_TEST

void add_archive_head_tests(Suite *suite)
{
    TCase *head = add_case(suite, "archive head", "");
    tcase_add_test(head, the_layout_is_the_documented_one);
    tcase_add_test(head, a_flipped_bit_is_noticed_in_every_byte);
    tcase_add_test(head, a_cut_head_is_named);
    tcase_add_test(head, other_files_are_named);
    tcase_add_loop_test(head, a_checksum_does_not_make_a_lie_true, 0, COUNT(LIES));
    tcase_add_test(head, too_many_streams_are_refused);
    tcase_add_test(head, the_longest_model_is_read);
    tcase_add_test(head, the_head_alone_describes_the_archive);
}
