/* Inputs and outputs of more than 2^32 bytes. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "raw/regions.h"
#include "raw_judge/judge.h"
#include "support/inputs.h"

enum { ALL_ROWS = SECTORS * ROWS };

/* Its allocator is the library's, which leaves unused memory untouched. */
static tpcgpu_context *context;

static void open_plain_context(void)
{
    const tpcgpu_context_options options = {.struct_size = sizeof options, .backend = test_backend};
    ASSERT_OK(tpcgpu_context_create(&options, &context));
}

static void close_plain_context(void) { tpcgpu_context_destroy(context); }

static void assert_huge(const tpcgpu_buffer *buffer)
{
    const tpcgpu_buffer_info info = buffer_info(buffer);
    ck_assert_uint_gt(info.length * info.record_bytes, UINT32_MAX);
}

static tpcgpu_buffer *wrapped(tpcgpu_record record, void *records, uint64_t length)
{
    tpcgpu_buffer *buffer;
    ASSERT_OK(
        tpcgpu_buffer_wrap(context, record, TPCGPU_MEMORY_HOST, records, length, length, &buffer));
    return buffer;
}

/* ---- Pages and digits: every pad of a sector is lit, and one has a peak in each period. ---- */

enum { PERIOD_BINS = 891, PERIODS = 28, PEAK_BIN = 800, PEAK_ROW = 151, PEAK_PAD = 100 };

/* Two orbits. */
static DigitList lit_period(void)
{
    DigitList digits = {0};
    for (uint32_t time = 0; time < PERIOD_BINS; time++)
        for (uint32_t row = 0; row < ROWS; row++)
            for (uint32_t pad = 0; pad < row_pads(row); pad++) {
                const bool is_peak = time == PEAK_BIN && row == PEAK_ROW && pad == PEAK_PAD;
                push_digit(&digits, (tpcgpu_digit){time, is_peak ? 900 : 1, 35, row, pad});
            }
    return digits;
}

static void assert_a_peak_in_each_period(const tpcgpu_clusters *found)
{
    uint64_t count;
    tpcgpu_cluster *clusters = buffer_records(found->clusters, &count);
    ck_assert_uint_eq(count, PERIODS);
    for (uint32_t i = 0; i < PERIODS; i++)
        ck_assert(clusters[i].time_flags == 64 * (i * PERIOD_BINS + PEAK_BIN) &&
                  clusters[i].pad == 64 * PEAK_PAD && clusters[i].q_tot == 900 + 24);
    free(clusters);
}

START_TEST(digits_of_one_sector)
{
    Judge *judge = open_judge(context, NULL, NULL);
    Reader *reader = &judge->tested;
    const DigitList period = lit_period();
    Frame frame = encode_frame((RawFormat){4, 0, NULL, judge->channel_map}, period, false);
    const uint32_t period_pages = frame.count;
    for (uint32_t page = 0; page < (PERIODS - 1) * period_pages; page++)
        set_field(&frame, push_page(&frame, &frame.pages[page]), RDH_ORBIT,
                  get_field(&frame, page, RDH_ORBIT) + 2);
    tpcgpu_pages pages = upload_frame(context, &frame);
    free(frame.pages);

    ASSERT_OK(tpcgpu_decoder_run(reader->decoder, &pages, &reader->digits));
    assert_huge(reader->digits.digits);
    ck_assert_uint_eq(buffer_info(reader->digits.digits).length, PERIODS * period.count);
    const DigitList decoded = {allocate_zeroed(period.count, sizeof *period.at), period.count, 0};
    for (uint32_t i = 0; i < PERIODS; i++) {
        ASSERT_OK(
            tpcgpu_buffer_read(reader->digits.digits, i * period.count, period.count, decoded.at));
        ASSERT_DONE(same_digits(decoded, period));
        for (uint64_t k = 0; k < period.count; k++) period.at[k].time += PERIOD_BINS;
    }
    ASSERT_OK(tpcgpu_clusterizer_run(reader->finder, &reader->digits, &reader->clusters));
    assert_a_peak_in_each_period(&reader->clusters);

    close_reader(reader);
    *reader = open_reader(context, judge->detector);
    ASSERT_OK(tpcgpu_clusterizer_run_pages(reader->finder, &pages, &reader->clusters));
    assert_a_peak_in_each_period(&reader->clusters);
    free_upload(&pages);
    close_judge(judge);
    free(decoded.at);
    free(period.at);
}
END_TEST

/* ---- Clusters that are so random that even their archive is huge ---- */

enum { ROW_CLUSTERS = 5 << 14, TIME_STEP = 200 };
static const size_t SECTOR_BYTES = sizeof(tpcgpu_cluster) * ROWS * ROW_CLUSTERS;

static void fill_row(tpcgpu_cluster *clusters, uint32_t row)
{
    Random random = {row % ROWS};
    for (uint32_t i = 0; i < ROW_CLUSTERS; i++) {
        const uint64_t bits[] = {random_bits(&random), random_bits(&random)};
        memcpy(&clusters[i], bits, sizeof *clusters);
        clusters[i].time_flags &= 0xFF000000;
        clusters[i].time_flags |= TIME_STEP * i + random_below(&random, TIME_STEP);
    }
}

/* To save memory, all sectors are mappings of one file. */
static tpcgpu_cluster *map_sectors(void)
{
    FILE *file = tmpfile();
    ck_assert(file && !ftruncate(fileno(file), (off_t)SECTOR_BYTES));
    char *all = mmap(NULL, SECTORS * SECTOR_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ck_assert_ptr_ne(all, MAP_FAILED);
    for (size_t sector = 0; sector < SECTORS; sector++)
        ck_assert_ptr_ne(mmap(all + sector * SECTOR_BYTES, SECTOR_BYTES, PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_FIXED, fileno(file), 0),
                         MAP_FAILED);
    fclose(file);
    tpcgpu_cluster *clusters = (tpcgpu_cluster *)all;
    for (uint32_t row = 0; row < ROWS; row++) fill_row(clusters + (size_t)row * ROW_CLUSTERS, row);
    return clusters;
}

/* In O2's format, or else as an archive. */
static tpcgpu_buffer *compress_rows(bool is_o2)
{
    tpcgpu_cluster *clusters = map_sectors();
    uint32_t counts[ALL_ROWS];
    for (uint32_t row = 0; row < ALL_ROWS; row++) counts[row] = ROW_CLUSTERS;
    const tpcgpu_clusters input = {
        sizeof input,
        .clusters = wrapped(TPCGPU_RECORD_CLUSTER, clusters, (uint64_t)ALL_ROWS * ROW_CLUSTERS),
        .counts = wrapped(TPCGPU_RECORD_U32, counts, ALL_ROWS)};
    tpcgpu_buffer *packed = new_buffer(context, TPCGPU_RECORD_BYTE, TPCGPU_MEMORY_HOST);
    if (is_o2) {
        tpcgpu_o2_compressor *compressor;
        ASSERT_OK(tpcgpu_o2_compressor_create(context, NULL, &compressor));
        ASSERT_OK(tpcgpu_o2_compressor_run(compressor, &input, NULL, packed));
        tpcgpu_o2_compressor_destroy(compressor);
    } else {
        tpcgpu_compressor *compressor;
        ASSERT_OK(tpcgpu_compressor_create(context, NULL, &compressor));
        ASSERT_OK(tpcgpu_compressor_set(compressor, "find_tracks", 0));
        ASSERT_OK(tpcgpu_compressor_run(compressor, &input, NULL, packed));
        tpcgpu_compressor_destroy(compressor);
    }
    destroy_clusters(input);
    munmap(clusters, SECTORS * SECTOR_BYTES);
    return packed;
}

START_TEST(clusters_in_either_format)
{
    tpcgpu_buffer *packed = compress_rows(_i);
    assert_huge(packed);
    const tpcgpu_clusters output = empty_clusters(context, TPCGPU_MEMORY_HOST);
    if (_i) {
        tpcgpu_o2_decompressor *decompressor;
        ASSERT_OK(tpcgpu_o2_decompressor_create(context, NULL, &decompressor));
        ASSERT_OK(tpcgpu_o2_decompressor_run(decompressor, packed, &output));
        tpcgpu_o2_decompressor_destroy(decompressor);
    } else {
        tpcgpu_decompressor *decompressor;
        ASSERT_OK(tpcgpu_decompressor_create(context, &decompressor));
        ASSERT_OK(tpcgpu_decompressor_run(decompressor, packed, &output));
        tpcgpu_decompressor_destroy(decompressor);
    }
    ck_assert_uint_eq(buffer_info(output.clusters).length, (uint64_t)ALL_ROWS * ROW_CLUSTERS);
    const tpcgpu_cluster *clusters = buffer_info(output.clusters).data;
    const uint32_t *counts = buffer_info(output.counts).data;
    tpcgpu_cluster *expected = allocate_zeroed(ROW_CLUSTERS, sizeof *expected);
    for (uint32_t row = 0; row < ALL_ROWS; clusters += counts[row++]) {
        fill_row(expected, row);
        ck_assert_msg(counts[row] == ROW_CLUSTERS &&
                          !memcmp(clusters, expected, ROW_CLUSTERS * sizeof *expected),
                      "row %u differs", row);
    }
    free(expected);
    destroy_clusters(output);
    tpcgpu_buffer_destroy(packed);
}
END_TEST

/* ---- A track is fitted alike behind any number of other records. ---- */

static tpcgpu_track fit_line_behind(uint32_t others)
{
    tpcgpu_cluster *clusters = allocate_zeroed((size_t)others + ROWS, sizeof *clusters);
    uint32_t counts[ALL_ROWS] = {others};
    tpcgpu_track_hit hits[ROWS];
    for (uint32_t row = 0; row < ROWS; row++) {
        counts[ALL_ROWS - ROWS + row] = 1;
        clusters[others + row] = (tpcgpu_cluster){20000, 32 * (row_pads(row) - 1), 16, 16, 20, 60};
        hits[ROWS - 1 - row] = (tpcgpu_track_hit){others + row, SECTORS - 1, .row = row};
    }
    tpcgpu_track track = {.n_hits = ROWS};
    const tpcgpu_clusters input = {
        sizeof input, .clusters = wrapped(TPCGPU_RECORD_CLUSTER, clusters, others + ROWS),
        .counts = wrapped(TPCGPU_RECORD_U32, counts, ALL_ROWS)};
    const tpcgpu_tracks candidates = {sizeof candidates,
                                      .tracks = wrapped(TPCGPU_RECORD_TRACK, &track, 1),
                                      .hits = wrapped(TPCGPU_RECORD_TRACK_HIT, hits, ROWS)};
    const tpcgpu_tracks output = {
        sizeof output, .tracks = new_buffer(context, TPCGPU_RECORD_TRACK, TPCGPU_MEMORY_DEVICE),
        .hits = new_buffer(context, TPCGPU_RECORD_TRACK_HIT, TPCGPU_MEMORY_DEVICE)};
    tpcgpu_tpc_fitter *fitter;
    ASSERT_OK(tpcgpu_tpc_fitter_create(context, NULL, &fitter));
    ASSERT_OK(tpcgpu_tpc_fitter_run(fitter, &input, &candidates, &output));
    ASSERT_OK(tpcgpu_buffer_read(output.tracks, 0, 1, &track));
    tpcgpu_tpc_fitter_destroy(fitter);
    destroy_tracks(output);
    destroy_tracks(candidates);
    destroy_clusters(input);
    free(clusters);
    return track;
}

START_TEST(clusters_for_the_tpc_fit)
{
    const tpcgpu_track alone = fit_line_behind(0),
                       behind = fit_line_behind(UINT32_MAX / sizeof(tpcgpu_cluster) + 1);
    ck_assert_uint_eq(alone.n_fitted, ROWS);
    ck_assert_mem_eq(&behind, &alone, sizeof alone);
}
END_TEST

/* The first roads and hits come again as the last. Between them, roads are empty. */
START_TEST(hits_and_tracks_of_the_its_fit)
{
    enum { LAYERS = ITS_SIMULATION_LAYERS, ROADS = 100 };
    const uint64_t last_roads = UINT32_MAX / sizeof(tpcgpu_its_track) + 1,
                   last_hits = UINT32_MAX / sizeof(tpcgpu_its_hit) + 1;
    ItsSimulation simulation = its_preset("small");
    simulation.roads = ROADS;
    SimulatedRoads made = simulated_roads(simulation);
    const uint64_t hit_count = last_hits + made.hit_count, indices = (last_roads + ROADS) * LAYERS;
    tpcgpu_its_hit *hits = allocate_zeroed(hit_count, sizeof *hits);
    int32_t *roads = memset(allocate_zeroed(indices, sizeof *roads), 0xFF, indices * sizeof *roads);
    for (uint64_t i = 0; i < made.hit_count; i++) hits[i] = hits[last_hits + i] = made.hits[i];
    for (uint64_t i = 0; i < made.road_count * LAYERS; i++) {
        roads[i] = made.roads[i];
        if (roads[i] >= 0) roads[last_roads * LAYERS + i] = roads[i] + (int32_t)last_hits;
    }
    const tpcgpu_its_roads input = {sizeof input, wrapped(TPCGPU_RECORD_ITS_HIT, hits, hit_count),
                                    wrapped(TPCGPU_RECORD_I32, roads, indices)};
    tpcgpu_buffer *output = new_buffer(context, TPCGPU_RECORD_ITS_TRACK, TPCGPU_MEMORY_HOST);
    tpcgpu_its_fitter *fitter;
    ASSERT_OK(tpcgpu_its_fitter_create(context, NULL, &fitter));
    ASSERT_OK(tpcgpu_its_fitter_run(fitter, &input, output));

    const tpcgpu_its_track *tracks = buffer_info(output).data;
    uint64_t fitted = 0, empty = 0;
    for (uint64_t i = 0; i < last_roads; i++) {
        fitted += tracks[i].status == TPCGPU_FIT_OK;
        empty += i >= ROADS && tracks[i].status == TPCGPU_FIT_TOO_FEW_HITS;
    }
    ck_assert(fitted > ROADS / 2 && empty == last_roads - ROADS);
    ck_assert_mem_eq(tracks + last_roads, tracks, ROADS * sizeof *tracks);
    tpcgpu_its_fitter_destroy(fitter);
    tpcgpu_buffer_destroy(output);
    tpcgpu_buffer_destroy(input.hits);
    tpcgpu_buffer_destroy(input.roads);
    free_simulated_roads(&made);
    free(roads);
    free(hits);
}
END_TEST

static TCase *add_huge_case(Suite *suite, const char *name)
{
    TCase *test_case = add_case(suite, name, "");
    tcase_add_checked_fixture(test_case, open_plain_context, close_plain_context);
    return test_case;
}

Suite *make_suite(void)
{
    Suite *suite = suite_create("huge");
    tcase_add_test(add_huge_case(suite, "digits"), digits_of_one_sector);
    tcase_add_loop_test(add_huge_case(suite, "archive"), clusters_in_either_format, 0, 1);
    tcase_add_loop_test(add_huge_case(suite, "o2"), clusters_in_either_format, 1, 2);
    TCase *fits = add_huge_case(suite, "fits");
    tcase_add_test(fits, clusters_for_the_tpc_fit);
    tcase_add_test(fits, hits_and_tracks_of_the_its_fit);
    return suite;
}
