/* Parts of an archive: those that are asked for, and those that damage has left. */
#include <stdio.h>

#include "archive/samples.h"
#include "fuzz/archive/input.h"

/* The last CHUNKS sectors have STREAMS streams each. */
enum { SECTORS = 5, ROWS = 20, CHUNKS = 4, LINES = 60, STREAMS = 3, ALL = (1 << SECTORS) - 1 };

static Tpc tpc;
static Frame frame;
static Flat archive;
static Archiver archiver;

static void set_up(bool has_chains)
{
    frame = line_frame(make_tpc(&tpc, (TpcShape){SECTORS, ROWS, 70, true}), CHUNKS, LINES);
    if (!has_chains) forget_tracks(&frame);
    archive = reference_archive(&tpc.geometry, &frame, SETTINGS({"find_tracks", 0}));
    archiver = open_archiver(test_context, TPCGPU_MEMORY_DEVICE, &tpc.geometry, NULL);
}

static void tear_down(void)
{
    close_archiver(&archiver);
    free(archive.bytes);
    free_frame(&frame);
}

static void set(const char *name, double value)
{
    ASSERT_OK(tpcgpu_decompressor_set(archiver.decompressor, name, value));
}

/* `sectors` has a bit for each. */
static void assert_decodes_to(uint32_t sectors)
{
    Frame expected = expected_frame(&archiver, &frame);
    const tpcgpu_cluster *next = expected.clusters;
    expected.cluster_count = 0;
    for (uint32_t row = 0; row < SECTORS * ROWS; next += frame.counts[row++]) {
        if (!(sectors >> row / ROWS & 1)) expected.counts[row] = 0;
        memmove(expected.clusters + expected.cluster_count, next,
                expected.counts[row] * sizeof *next);
        expected.cluster_count += expected.counts[row];
    }
    ASSERT_OK(read_archive(&archiver, archive));
    assert_output_is(&archiver.output, &expected, SECTORS * ROWS);
    free_frame(&expected);
}

static tpcgpu_chunk_info chunk_info(uint32_t index)
{
    tpcgpu_buffer *buffer = filled_buffer(reference_context, TPCGPU_RECORD_BYTE, TPCGPU_MEMORY_HOST,
                                          archive.bytes, archive.length);
    tpcgpu_chunk_info info = {.struct_size = sizeof info};
    ASSERT_OK(tpcgpu_archive_describe_chunk(buffer, index, &info));
    tpcgpu_buffer_destroy(buffer);
    return info;
}

static void assert_fault(uint32_t index, tpcgpu_chunk_fault fault)
{
    tpcgpu_chunk_info info = {.struct_size = sizeof info};
    ASSERT_OK(tpcgpu_decompressor_report_chunk(archiver.decompressor, index, &info));
    ck_assert_str_eq(tpcgpu_chunk_fault_name(info.fault), tpcgpu_chunk_fault_name(fault));
}

static void assert_only_this_chunk_is_lost(uint32_t index, tpcgpu_chunk_fault fault)
{
    const uint32_t sector = chunk_info(index).sector;
    char name[40];
    snprintf(name, sizeof name, "chunk %u (sector %u,", index, sector);
    ASSERT_FAILS(read_archive(&archiver, archive), TPCGPU_ERROR_DATA, name);
    ck_assert_uint_eq(buffer_info(archiver.output.clusters).length, 0);
    set("skip_bad_chunks", 1);
    assert_decodes_to(ALL & ~(1u << sector));
    for (uint32_t i = 0; i < CHUNKS; i++) assert_fault(i, i == index ? fault : TPCGPU_CHUNK_WHOLE);
}

START_TEST(a_range_of_sectors_within_the_limit)
{
    const uint32_t first = (2 + _i) % SECTORS, last = (3 + _i / SECTORS) % SECTORS;
    const uint32_t low = min_u32(first, last), high = max_u32(first, last);
    const uint32_t clusters = (high + 1 - max_u32(low, SECTORS - CHUNKS)) * ROWS * LINES;
    set_up(_i % 2 == 0);
    set("first_sector", low);
    set("last_sector", high);
    set("max_clusters", clusters);
    assert_decodes_to((2u << high) - (1u << low));
    if (clusters) {
        set("max_clusters", clusters - 1);
        ASSERT_FAILS(read_archive(&archiver, archive), TPCGPU_ERROR_DATA, "max_clusters");
    }
}
END_TEST

/* In its first byte, its last, or any. */
START_TEST(a_flipped_bit_costs_one_chunk)
{
    Random random = {(uint64_t)_i};
    set_up(_i % 2);
    const tpcgpu_chunk_info chunk = chunk_info(_i % CHUNKS);
    const uint64_t places[] = {0, chunk.size_bytes - 1,
                               random_below(&random, (uint32_t)chunk.size_bytes)};
    archive.bytes[chunk.offset_bytes + places[_i % 3]] ^= 1 << random_below(&random, 8);
    assert_only_this_chunk_is_lost(_i % CHUNKS, TPCGPU_CHUNK_CHECKSUM);
}
END_TEST

typedef struct Stream {
    uint16_t clusters, words;
} Stream;

/* Gives the fault that the change must cause. */
static tpcgpu_chunk_fault forge(uint8_t *chunk, int kind)
{
    Stream *streams = (Stream *)chunk;
    uint16_t *words = (uint16_t *)(streams + STREAMS);
    ck_assert_uint_eq(streams[0].clusters + streams[1].clusters + streams[2].clusters,
                      (uint64_t)ROWS * LINES);
    const Stream first = streams[0];
    switch (kind) {
    case 0: memset(words, 0, 2 * (size_t)first.words); return TPCGPU_CHUNK_STREAM;
    case 1: streams[2].words = UINT16_MAX; return TPCGPU_CHUNK_DIRECTORY;
    case 2: streams[0].clusters--, streams[1].clusters++; return TPCGPU_CHUNK_STREAM;
    case 3: streams[1].clusters++; return TPCGPU_CHUNK_DIRECTORY;
    case 4: memset(words + first.words, 0xFF, 2 * (size_t)streams[1].words); break;
    case 5: streams[1].words--, streams[2].words++; break;
    case 6: streams[0].words = 2, streams[1].words += first.words - 2; break;
    case 7: streams[0].clusters = 0, streams[2].clusters += first.clusters; break;
    case 8: words[0] ^= 0x8000; break;
    case 9: streams[2].clusters--; return TPCGPU_CHUNK_DIRECTORY;
    case 10: streams[0].words -= 2; return TPCGPU_CHUNK_DIRECTORY;
    case 11:
        streams[0].words = 1, streams[1].words += first.words - 1;
        return TPCGPU_CHUNK_DIRECTORY;
    default:
        streams[0].clusters = 1025, streams[1].clusters = ROWS * LINES - 1025;
        streams[2].clusters = 0;
        return TPCGPU_CHUNK_DIRECTORY;
    }
    return TPCGPU_CHUNK_STREAM;
}

enum { FORGERIES = 13 };

START_TEST(a_checksum_does_not_make_a_bad_chunk_good)
{
    set_up(_i % 2 == 0);
    const uint32_t index = (_i + 1) % CHUNKS;
    const tpcgpu_chunk_fault fault =
        forge(archive.bytes + chunk_info(index).offset_bytes, _i % FORGERIES);
    repair_checksums(archive.bytes, archive.length);
    assert_only_this_chunk_is_lost(index, fault);
}
END_TEST

START_TEST(each_kind_of_damage_at_once)
{
    set_up(true);
    const tpcgpu_chunk_fault stream = forge(archive.bytes + chunk_info(0).offset_bytes, 0),
                             directory = forge(archive.bytes + chunk_info(1).offset_bytes, 1);
    repair_checksums(archive.bytes, archive.length);
    archive.bytes[archive.length - 9] ^= 1;
    ASSERT_FAILS(read_archive(&archiver, archive), TPCGPU_ERROR_DATA, "chunk 0 ");
    set("skip_bad_chunks", 1);
    assert_decodes_to(1u << chunk_info(2).sector);
    assert_fault(0, stream);
    assert_fault(1, directory);
    assert_fault(3, TPCGPU_CHUNK_CHECKSUM);
}
END_TEST

void add_damage_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "damage", ""), *large = add_case(suite, "more damage", "large");
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_checked_fixture(large, NULL, tear_down);
    add_shared_test(tests, a_range_of_sectors_within_the_limit, 0, 2);
    add_shared_test(large, a_range_of_sectors_within_the_limit, 2, SECTORS * SECTORS);
    add_shared_test(tests, a_flipped_bit_costs_one_chunk, 0, CHUNKS);
    add_shared_test(large, a_flipped_bit_costs_one_chunk, CHUNKS, 3 * CHUNKS);
    add_shared_test(tests, a_checksum_does_not_make_a_bad_chunk_good, 0, 4);
    add_shared_test(large, a_checksum_does_not_make_a_bad_chunk_good, 4, 2 * FORGERIES);
    add_shared_test(tests, each_kind_of_damage_at_once, 0, 1);
}
