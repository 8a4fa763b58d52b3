/* The library reads what docs/archive-format.md says, and old files as it always did. */
#include <stdio.h>

#include "archive/kinds.h"
#include "archive_oracle/decoder.h"
#include "fuzz/archive/input.h"

/* Demands the same of the back end under test. The frame is in canonical order, and to be freed. */
static Frame decode_both_ways(Flat archive)
{
    PlainFrame plain;
    const char *fault = decode_plainly(archive.bytes, archive.length, &plain);
    ck_assert_msg(!fault, "the plain decoder refuses the %s", fault);
    sort_canonically(plain.clusters, plain.counts, plain.rows);
    const Frame frame = {plain.clusters, plain.counts, .cluster_count = plain.cluster_count};

    Archiver archiver = open_archiver(test_context, TPCGPU_MEMORY_DEVICE, NULL, NULL);
    ASSERT_OK(read_archive(&archiver, archive));
    assert_output_is(&archiver.output, &frame, plain.rows);
    close_archiver(&archiver);
    return frame;
}

static void assert_decoders_agree(Flat archive)
{
    Frame frame = decode_both_ways(archive);
    free_frame(&frame);
    free(archive.bytes);
}

START_TEST(a_plain_decoder_reads_what_is_written)
{
    assert_decoders_agree(written_archive((Kind)(_i % KINDS), (uint64_t)_i / KINDS));
}
END_TEST

/* Enough for large tables, in each mode. */
START_TEST(a_plain_decoder_reads_real_clusters)
{
    Frame frame = pbpb_frame();
    if (_i < 2) forget_tracks(&frame);
    assert_decoders_agree(reference_archive(
        NULL, &frame,
        SETTINGS({"find_tracks", _i % 2}, {"charge_bits", _i == 3 ? 4 : 0}, {"reject", _i == 3})));
    free_frame(&frame);
}
END_TEST

START_TEST(any_valid_archive_is_read_alike)
{
    assert_decoders_agree(forged_archive(100 + (uint64_t)_i, is_short_run() ? 1000 : 4000));
}
END_TEST

/* One bit of the head is flipped, and the checksum repaired. */
START_TEST(both_decoders_refuse_the_same_heads)
{
    Random random = {1000 + (uint64_t)_i};
    const Flat archive = sample_archive((uint32_t)_i);
    Flat changed = {allocate_zeroed(archive.length, 1), archive.length};
    uint64_t head_bytes;
    ASSERT_OK(tpcgpu_archive_measure_head(archive.bytes, archive.length, &head_bytes));
    Archiver archiver = open_archiver(test_context, TPCGPU_MEMORY_DEVICE, NULL, NULL);
    for (uint64_t byte = 0; byte < head_bytes; byte += byte < 60 ? 1 : 7) {
        memcpy(changed.bytes, archive.bytes, archive.length);
        changed.bytes[byte] ^= 1 << random_below(&random, 8);
        repair_checksums(changed.bytes, changed.length);
        PlainFrame plain;
        const char *fault = decode_plainly(changed.bytes, changed.length, &plain);
        const tpcgpu_status status = read_archive(&archiver, changed);
        ck_assert_msg(status == (fault ? TPCGPU_ERROR_DATA : TPCGPU_OK), "byte %u: %s, but %s",
                      (unsigned)byte, fault ? fault : "valid",
                      status ? tpcgpu_last_error() : "read");
        free(plain.clusters);
        free(plain.counts);
    }
    close_archiver(&archiver);
    free(changed.bytes);
    free(archive.bytes);
}
END_TEST

/* Never change these: users have such files. */
static const struct {
    const char *name, *clusters, *counts;
} FROZEN[] = {
    {"fast", "c7c793938a084f8f4f5ce846", "4865953221d3813ccd34b34a"},
    {"found", "985a8eec401918c464363e22", "d994bb7ce3fc6cf35ba1b9ff"},
    {"tracks", "e7b9f97269acf7ea2c213520", "b7135b82b7d98c7cf5cea120"},
    {"rounded", "e562e9c75bea3f531f0d5953", "a20d9a2d78a922329dcf1595"},
    {"rejected", "97c3d303e45bec4b4a71d6ee", "c5f4a4953891b7cc29f97e31"},
    {"empty", "e3b0c44298fc1c149afbf4c8", "754fdbb63ae23175f4263c5f"},
    {"no_places", "c4eddc055a87966934569d30", "6b1458e768b34e86717ee32f"},
    {"odd_clusters", "2bc1c8d9ad2edff6e90e4922", "87f647f645e3beedcbaf7235"},
    {"odd_pads", "18f038238f910dbf8f935b49", "5c9f65a864dfc429341565db"},
    {"forged", "89cd305dcd8ef7e2f8fe2df7", "7026e706737c422823e04d7a"},
    {"forged_extremes", "059bab6eb1c3e32996de53a6", "e64eb076c922eb1b5fe11711"},
    {"forged_extremes_2", "4af7831019d6bab33458a225", "69d26e7f617e0494d6dcae01"},
};

START_TEST(frozen_archives_keep_their_meaning)
{
    enum { ROOM = 1 << 16 };
    char name[64];
    snprintf(name, sizeof name, "archives/%s.tpc", FROZEN[_i].name);
    FILE *file = fopen(data_path(name), "rb");
    ck_assert_msg(file, "%s is missing", name);
    Flat archive = {allocate_zeroed(ROOM, 1), 0};
    archive.length = fread(archive.bytes, 1, ROOM, file);
    fclose(file);

    Frame frame = decode_both_ways(archive);
    uint16_t sectors_and_rows[2];
    memcpy(sectors_and_rows, archive.bytes + 54, sizeof sectors_and_rows);
    assert_sha256(frame.clusters, frame.cluster_count * sizeof *frame.clusters,
                  FROZEN[_i].clusters);
    assert_sha256(frame.counts, sizeof *frame.counts * sectors_and_rows[0] * sectors_and_rows[1],
                  FROZEN[_i].counts);
    free_frame(&frame);
    free(archive.bytes);
}
END_TEST

void add_document_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "document", ""),
          *large = add_case(suite, "more document", "large");
    tcase_add_loop_test(tests, frozen_archives_keep_their_meaning, 0, COUNT(FROZEN));
    add_shared_test(tests, any_valid_archive_is_read_alike, 0, 4);
    add_shared_test(large, any_valid_archive_is_read_alike, 4, 48);
    add_shared_test(large, a_plain_decoder_reads_what_is_written, 0, 3 * KINDS);
    add_shared_test(large, a_plain_decoder_reads_real_clusters, 0, 4);
    add_shared_test(large, both_decoders_refuse_the_same_heads, 0, SAMPLE_ARCHIVES);
}
