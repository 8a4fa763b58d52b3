/* The commands that write TPC tracks. */
#include "shell.h"

static void make_clusters(void)
{
    SUCCEEDS("tpcgpu simulate tpc small frame --sectors 1 --time-bins 400 && "
             "tpcgpu clusterize frame frame --backend cpu");
}

START_TEST(tracks_and_fits_are_those_of_the_cpu)
{
    make_clusters();
    SUCCEEDS("tpcgpu track frame found --json");
    ck_assert_double_ge(printed_number("tracks_ok"), 5);
    ck_assert_double_ge(printed_number("fitted_hits"), 500);
    SUCCEEDS("tpcgpu track frame cpu --backend cpu && diff -r found cpu && "
             "cmp frame/clusters.npy found/clusters.npy");
    SUCCEEDS("tpcgpu fit-tpc found a --set mass_gev=1 && ! cmp a/tracks.npy found/tracks.npy && "
             "tpcgpu fit-tpc found b --set mass_gev=1 --backend cpu && diff -r a b");
}
END_TEST

START_TEST(reconstruct_equals_the_three_steps)
{
    static const char *const INPUTS[] = {"frame --piece-mb 0", "raw --mapping made-up"};
    const char *settings = "--bz -4.9 --set reject=2 --set outlier_chi2=9";
    make_clusters();
    SUCCEEDS("TPCGPU_BACKEND=cpu; tpcgpu encode frame raw --mapping made-up && "
             "tpcgpu track frame steps %s && tpcgpu compress steps a %s",
             settings, settings);
    const char *printed = SUCCEEDS("tpcgpu reconstruct %s b --tracks out %s --json && cmp a b && "
                                   "diff -r steps out",
                                   INPUTS[_i], settings);
    ck_assert(!strstr(printed, "warning"));
    ck_assert(printed_number("rejected_clusters") > 0 && printed_number("tracks_ok") > 0);
}
END_TEST

START_TEST(bench_gives_the_hash_of_the_step)
{
    static const char *const STEPS[] = {"track frame", "fit-tpc frame",
                                        "reconstruct frame --tracks t"};
    make_clusters();
    SUCCEEDS("tpcgpu track frame frame");
    char *hash = printed_hash(SUCCEEDS("tpcgpu %s out --json", STEPS[_i]));
    SUCCEEDS("tpcgpu bench %s --runs 1 --json", STEPS[_i]);
    assert_printed(hash);
    free(hash);
}
END_TEST

START_TEST(the_field_map_scales_the_field)
{
    make_clusters();
    write_text("half.json", "{\"field_map\": [[0,0,0,0,0,0,0,0,0,0], [0,0,0,0,0,0,0,0,0,0], "
                            "[0.5,0,0,0,0,0,0,0,0,0]]}");
    SUCCEEDS("tpcgpu track frame frame && tpcgpu fit-tpc frame uniform && "
             "tpcgpu fit-tpc frame half --detector half.json --bz -10.01336");
    uint64_t count;
    tpcgpu_track *uniform = load_records("uniform/tracks.npy", &NPY_TRACK, &count),
                 *half = load_records("half/tracks.npy", &NPY_TRACK, NULL);
    const tpcgpu_track *longest = uniform;
    for (uint64_t i = 0; i < count; i++)
        if (uniform[i].ok && uniform[i].n_fitted > longest->n_fitted) longest = &uniform[i];
    ck_assert_float_eq_tol(half[longest - uniform].q_pt / longest->q_pt, 1, 0.01f);
    free(uniform);
    free(half);
}
END_TEST

START_TEST(no_other_data_is_replaced)
{
    make_clusters();
    FAILS("has no TPC tracks", "tpcgpu fit-tpc frame out");
    ck_assert(!strstr(SUCCEEDS("tpcgpu track frame frame"), "warning"));
    IS_MISUSE("would replace an input", "tpcgpu fit-tpc frame frame");
    SUCCEEDS("tpcgpu simulate its small its --roads 9 && tpcgpu fit-its its its");
    IS_MISUSE("would replace silicon tracks", "tpcgpu track frame its");
    IS_MISUSE("would replace silicon tracks", "tpcgpu reconstruct frame a --tracks its");
    IS_MISUSE("add --tracks", "tpcgpu reconstruct frame a --set reject=1");
    write_text("pads.json", "{\"pads_per_row\": [5]}");
    FAILS("row_x_cm", "tpcgpu track frame out --detector pads.json");
    SUCCEEDS("test ! -e a && test ! -e out && test ! -e its/clusters.npy");
}
END_TEST

START_TEST(no_clusters_give_empty_files)
{
    write_array("none", "digits.npy", &NPY_DIGIT, 0, NULL, 0);
    SUCCEEDS("tpcgpu reconstruct none a --tracks out && tpcgpu track out again && "
             "diff -r out again && tpcgpu fit-tpc out fitted --json");
    ck_assert_double_eq(printed_number("tracks"), 0);
}
END_TEST

void add_track_step_tests(Suite *suite)
{
    TCase *steps = add_shell_case(suite, "track steps");
    add_shared_test(steps, tracks_and_fits_are_those_of_the_cpu, 0, 1);
    add_shared_test(steps, reconstruct_equals_the_three_steps, 0, 2);
}

void add_track_file_tests(Suite *suite)
{
    TCase *files = add_shell_case(suite, "track files");
    tcase_add_loop_test(files, bench_gives_the_hash_of_the_step, 0, 3);
    tcase_add_test(files, the_field_map_scales_the_field);
    tcase_add_test(files, no_other_data_is_replaced);
    tcase_add_test(files, no_clusters_give_empty_files);
}
