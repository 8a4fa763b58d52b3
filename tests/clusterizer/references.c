/* O2's clusters, as hashes of their canonical order: see tests/data/README.md. */
#include "clusterizer/fixture.h"

static const Setting CUTS[] = {
    {"peak_cut", 5},        {"total_cut", 20}, {"single_time_cut", 8}, {"single_pad_cut", 11},
    {"inner_threshold", 3}, {"min_split", 2},  {"dip_abs", 5},         {"dip_rel", 40},
    {"time_shift", 2.5},    {NULL, 0}};

static const struct {
    const char *clusters_sha256, *counts_sha256;
    const char *digits_file; /* or else a preset, whole if the next two are 0 */
    const char *preset;
    uint64_t sectors;
    int time_bins;
    const Setting *settings;
    const char *gain_file;
} CASES[] = {
    {"f52419ee85b693928abaea4432cc2194", "967886dbfae16cd21e28ddcb976df349",
     .digits_file = "clusterizer/noisy_digits.npy"},
    {"49d998ee67b54658d3cda9154ac32ddd", "29c97fe35b352a7d4233eab606fc6565", .preset = "pbpb",
     .sectors = 1 << 8, .time_bins = 100, .gain_file = "clusterizer/gain.npy"},
    {"06542c53cccf2f56baf2ce16e14af4b3", "15d01d7225b2422ea7323b84bece1033", .preset = "pbpb",
     .sectors = 1 << 30, .time_bins = 100, .settings = CUTS},
    {"50a43d0c2d8263c3dc15ff9157eb0996", "ac413dd38a4c49c69d21d36ddec3d802",
     .digits_file = "clusterizer/edges_digits.npy"},
    {"08ce0c823268032f5af23f5b085686af", "1a8cc365ce5f501e56c9a2b92f196973", .preset = "pp",
     .sectors = 1 << 3 | 1 << 21},
    {"3555544ffee505e768a6150f403c9ac3", "0cbef856b98d7e75665b023886017cad", .preset = "pbpb",
     .sectors = 1 | 1 << 19, .time_bins = 250},
    {"44558ec42f145c67e082b103ba548972", "1603d10d53233e1555fd160ad47b6bcc", .preset = "small"},
    {"a1e94404bfc67db364f78f35a5431a59", "4c2e2d5d0f52823d46d1a65e565fd370", .preset = "pp"},
    {"f610e25c2c687e92bc301467c4d830c2", "e405ad16f94a9fb46be3291394fe3cea", .preset = "pbpb"},
};
enum { SMALL_CASES = 3, ORACLE_CASES = 4 };

static Digits digits_of(int index)
{
    Digits digits = {0};
    if (CASES[index].digits_file) {
        digits.at = load_records(data_path(CASES[index].digits_file), &NPY_DIGIT, &digits.count);
        return digits;
    }
    TpcSimulation simulation = tpc_preset(CASES[index].preset);
    if (CASES[index].sectors) simulation.sectors = CASES[index].sectors;
    if (CASES[index].time_bins) simulation.time_bins = CASES[index].time_bins;
    digits.at = simulated_digits(simulation, &digits.count);
    return digits;
}

START_TEST(clusters_equal_o2s)
{
    const Digits digits = digits_of(_i);
    Finder finder = open_finder(test_context, NULL, CASES[_i].settings);
    finder.input_memory = _i % 2 ? TPCGPU_MEMORY_DEVICE : TPCGPU_MEMORY_PINNED;
    uint64_t pads = 0, count, rows;
    float *gain =
        CASES[_i].gain_file ? load_records(data_path(CASES[_i].gain_file), &NPY_F32, &pads) : NULL;
    ASSERT_OK(tpcgpu_detector_set_gain(finder.detector, gain, pads));
    if (_i < ORACLE_CASES) {
        assert_matches_oracle(&finder, digits, gain);
    } else {
        Finder reference = open_finder(reference_context, NULL, CASES[_i].settings);
        ASSERT_OK(run_finder(&reference, digits));
        ASSERT_OK(run_finder(&finder, digits));
        assert_same_bytes(finder.output.clusters, reference.output.clusters);
        close_finder(&reference);
    }

    tpcgpu_cluster *clusters = buffer_records(finder.output.clusters, &count);
    uint32_t *counts = buffer_records(finder.output.counts, &rows);
    assert_sha256(counts, rows * sizeof *counts, CASES[_i].counts_sha256);
    sort_canonically(clusters, counts, rows);
    assert_sha256(clusters, count * sizeof *clusters, CASES[_i].clusters_sha256);
    close_finder(&finder);
    free(clusters);
    free(counts);
    free(gain);
    free(digits.at);
}
END_TEST

void add_reference_tests(Suite *suite)
{
    add_shared_test(add_case(suite, "references", ""), clusters_equal_o2s, 0, SMALL_CASES);
    add_shared_test(add_case(suite, "large references", "large"), clusters_equal_o2s, SMALL_CASES,
                    COUNT(CASES));
}
