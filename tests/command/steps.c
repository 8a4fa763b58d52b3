/* The commands that run a processor give what the CPU gives. */
#include "shell.h"

enum { ALICE_ROWS = 36 * 152 };

static void assert_file_holds(const char *path, const NpyType *type, const tpcgpu_buffer *expected)
{
    uint64_t length;
    void *records = load_records(path, type, &length);
    tpcgpu_buffer *actual = filled_buffer(reference_context, buffer_info(expected).record,
                                          TPCGPU_MEMORY_HOST, records, length);
    assert_same_bytes(actual, expected);
    tpcgpu_buffer_destroy(actual);
    free(records);
}

START_TEST(clusterize_writes_what_the_library_finds)
{
    simulate_frame();
    uint64_t length;
    tpcgpu_digit *digits = load_records("frame/digits.npy", &NPY_DIGIT, &length);
    const tpcgpu_digits in = {.struct_size = sizeof in,
                              .digits = filled_buffer(reference_context, TPCGPU_RECORD_DIGIT,
                                                      TPCGPU_MEMORY_HOST, digits, length)};
    const tpcgpu_clusters out = {
        .struct_size = sizeof out,
        .clusters = new_buffer(reference_context, TPCGPU_RECORD_CLUSTER, TPCGPU_MEMORY_HOST),
        .counts = new_buffer(reference_context, TPCGPU_RECORD_U32, TPCGPU_MEMORY_HOST)};
    tpcgpu_clusterizer *clusterizer;
    ASSERT_OK(tpcgpu_clusterizer_create(reference_context, NULL, &clusterizer));
    ASSERT_OK(tpcgpu_clusterizer_set(clusterizer, "peak_cut", 9));
    ASSERT_OK(tpcgpu_clusterizer_run(clusterizer, &in, &out));
    ck_assert_uint_gt(buffer_info(out.clusters).length, 100);

    const char *const piece_mb[] = {"512", "0", "0.08"};
    SUCCEEDS("tpcgpu --json clusterize frame --set peak_cut=9 out --piece-mb %s", piece_mb[_i]);
    ck_assert_double_eq(printed_number("digits"), length);
    ck_assert_double_eq(printed_number("clusters"), buffer_info(out.clusters).length);
    assert_file_holds("out/clusters.npy", &NPY_CLUSTER, out.clusters);
    assert_file_holds("out/cluster_counts.npy", &NPY_U32, out.counts);
    SUCCEEDS("grep -q \"'shape': (36, 152)\" out/cluster_counts.npy");

    tpcgpu_clusterizer_destroy(clusterizer);
    tpcgpu_buffer_destroy(in.digits);
    tpcgpu_buffer_destroy(out.clusters);
    tpcgpu_buffer_destroy(out.counts);
    free(digits);
}
END_TEST

static tpcgpu_cluster *load_canonically(const char *clusters_path, const char *counts_path,
                                        uint64_t *length)
{
    tpcgpu_cluster *clusters = load_records(clusters_path, &NPY_CLUSTER, length);
    uint32_t *counts = load_records(counts_path, &NPY_U32, NULL);
    sort_canonically(clusters, counts, ALICE_ROWS);
    free(counts);
    return clusters;
}

START_TEST(compression_round_trip)
{
    simulate_frame();
    SUCCEEDS("tpcgpu clusterize frame frame --backend cpu");
    SUCCEEDS("tpcgpu compress frame flat --format o2 --bz 2 --json");
    ck_assert_double_eq(printed_number("bz_kilogauss"), 2);
    ck_assert_double_eq(printed_number("rejected_clusters"), 0);
    SUCCEEDS("tpcgpu compress frame cpu --format o2 --bz 2 --backend cpu && cmp flat cpu");
    SUCCEEDS("tpcgpu decompress flat back --format o2");
    assert_printed(" 2 kG");
    SUCCEEDS("tpcgpu decompress flat back --format o2 --bz 3 --set last_time_bin=0 2>&1");
    assert_printed("flat records bz_kilogauss=2");
    assert_printed("flat records last_time_bin=");

    SUCCEEDS("cmp frame/cluster_counts.npy back/cluster_counts.npy");
    uint64_t length, length_back;
    tpcgpu_cluster *before =
        load_canonically("frame/clusters.npy", "frame/cluster_counts.npy", &length);
    tpcgpu_cluster *after =
        load_canonically("back/clusters.npy", "back/cluster_counts.npy", &length_back);
    ck_assert(length && length == length_back && !memcmp(before, after, length * sizeof *before));
    free(before);
    free(after);
}
END_TEST

START_TEST(fit_uses_the_field)
{
    SUCCEEDS("tpcgpu simulate its small its --roads 100 --bz 5 --pt 1 --wrong 0");
    SUCCEEDS("tpcgpu fit-its its out --bz 5 --json");
    ck_assert_double_eq(printed_number("bz_kilogauss"), 5);
    ck_assert_double_ge(printed_number("tracks_ok"), 98);
    SUCCEEDS("tpcgpu fit-its its cpu --bz 5 --backend cpu && cmp out/tracks.npy cpu/tracks.npy");

    uint64_t length;
    tpcgpu_its_track *tracks = load_records("out/tracks.npy", &NPY_ITS_TRACK, &length);
    ItsTruth *truth = load_records("its/truth.npy", &NPY_ITS_TRUTH, NULL);
    ck_assert_uint_eq(length, 100);
    for (uint64_t i = 0; i < length; i++)
        if (tracks[i].status == TPCGPU_FIT_OK && tracks[i].n_hits == ITS_SIMULATION_LAYERS)
            ck_assert_float_eq_tol(tracks[i].inner.par[4], truth[i].inner.par[4], 0.2f);
    free(tracks);
    free(truth);
}
END_TEST

static char *bench_hash(const char *arguments, const char *options)
{
    return printed_hash(SUCCEEDS("tpcgpu bench %s --runs 1 --json %s", arguments, options));
}

START_TEST(bench_times_and_hashes)
{
    static const char *const STEPS[][3] = {
        /* the input, the step, and a setting that changes its result */
        {"true", "clusterize frame", "peak_cut=9"},
        {"tpcgpu clusterize frame frame", "compress frame --format o2", "charge_bits=3"},
        {"tpcgpu clusterize frame frame && tpcgpu compress frame flat --format o2",
         "decompress flat --format o2", "decoded_time_shift=1"},
        {"tpcgpu simulate its small its --roads 100", "fit-its its", "bz_kilogauss=5"},
        {"tpcgpu clusterize frame frame", "compress frame", "find_tracks=0"},
        {"tpcgpu reconstruct frame archive", "decompress archive", "last_sector=7"},
        {"true", "reconstruct frame", "peak_cut=9"}};
    simulate_frame();
    SUCCEEDS("TPCGPU_BACKEND=cpu; %s", STEPS[_i][0]);
    char *ours = bench_hash(STEPS[_i][1], "");
    ck_assert(printed_number("device_ms") > 0 && printed_number("host_ms") > 0);
    ck_assert(printed_number("peak_bytes") > printed_number("extra_bytes"));
    ck_assert(printed_number("bound_bytes") >= printed_number("peak_bytes"));
    ck_assert(printed_number("extra_bytes") >= printed_number("scratch_bytes"));

    char *options = must_format("--backend cpu --set %s", STEPS[_i][2]);
    char *cpu = bench_hash(STEPS[_i][1], "--backend cpu"),
         *other = bench_hash(STEPS[_i][1], options);
    ck_assert_str_eq(ours, cpu);
    ck_assert_str_ne(ours, other);
    SUCCEEDS("tpcgpu %s out --json", STEPS[_i][1]);
    assert_printed(ours);
    free(ours);
    free(cpu);
    free(other);
    free(options);
}
END_TEST

START_TEST(bench_measures_one_placement)
{
    SUCCEEDS("tpcgpu simulate its small its --roads 10");
    ck_assert(!strstr(SUCCEEDS("tpcgpu bench fit-its its --json --only device"), "host_ms"));
    ck_assert(printed_number("device_ms") > 0 && printed_number("roads") == 10);
    ck_assert(!strstr(SUCCEEDS("tpcgpu bench fit-its its --json --only host"), "device_ms"));
    ck_assert(printed_number("host_ms") > 0 && printed_number("roads") == 10);
}
END_TEST

START_TEST(nothing_goes_through_every_step)
{
    write_array("none", "digits.npy", &NPY_DIGIT, 0, NULL, 0);
    SUCCEEDS(
        "tpcgpu clusterize none none && tpcgpu compress none flat --format o2 && "
        "tpcgpu decompress flat back --format o2 && cmp none/clusters.npy back/clusters.npy && "
        "cmp none/cluster_counts.npy back/cluster_counts.npy");
    SUCCEEDS("tpcgpu simulate its small its --roads 0 >log && tpcgpu fit-its its its --json");
    ck_assert_double_eq(printed_number("roads"), 0);
}
END_TEST

void add_step_tests(Suite *suite)
{
    TCase *steps = add_shell_case(suite, "steps");
    tcase_add_loop_test(steps, clusterize_writes_what_the_library_finds, 0, 3);
    tcase_add_test(steps, compression_round_trip);
    tcase_add_test(steps, fit_uses_the_field);
    add_shared_test(steps, bench_times_and_hashes, 0, 7);
    tcase_add_test(steps, bench_measures_one_placement);
    tcase_add_test(steps, nothing_goes_through_every_step);
}
