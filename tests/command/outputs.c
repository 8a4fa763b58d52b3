/* An output replaces earlier results, and nothing else. */
#include "shell.h"

START_TEST(other_files_stay_and_stale_ones_are_named)
{
    simulate_frame();
    SUCCEEDS("cd frame && touch notes tracks.npy cluster_labels.npy && tpcgpu "
             "clusterize . ./ 2>&1 >../summary");
    assert_printed("cluster_labels.npy, tracks.npy: kept from before");
    ck_assert_str_eq(SUCCEEDS("LC_ALL=C ls -A frame | tr '\\n' ' '"),
                     "cluster_counts.npy cluster_labels.npy clusters.npy "
                     "digits.npy notes tracks.npy ");
    SUCCEEDS("tpcgpu clusterize frame 'caf\xE9' --json");
    assert_printed("\"output\": \"caf?\"");
}
END_TEST

START_TEST(an_input_is_never_replaced)
{
    simulate_frame();
    SUCCEEDS("tpcgpu clusterize frame frame && cp -r frame copy");
    IS_MISUSE("would replace an input",
              "tpcgpu compress frame frame/../frame/clusters.npy --format o2");
    FAILS("not a regular file", "tpcgpu compress frame frame --format o2");
    FAILS("Not a directory", "tpcgpu clusterize frame frame/digits.npy");
    FAILS("cannot write both", "tpcgpu reconstruct frame frame/a --tracks ./frame/a/");
    FAILS("cannot write both", "tpcgpu reconstruct frame frame/a/tracks.npy --tracks frame/b/../a");
    SUCCEEDS("diff -r frame copy");
}
END_TEST

START_TEST(other_kinds_of_data_are_never_replaced)
{
    simulate_frame();
    SUCCEEDS("tpcgpu clusterize frame frame && tpcgpu simulate its small frame --roads 9");
    write_array("frame", "tracks.npy", &NPY_TRACK, 0, NULL, 0);
    write_array("frame", "track_hits.npy", &NPY_TRACK_HIT, 0, NULL, 0);
    SUCCEEDS("cp -r frame copy");
    IS_MISUSE("would replace TPC tracks", "tpcgpu fit-its frame frame");
    IS_MISUSE("would replace a .npy file", "tpcgpu compress frame frame/digits.npy --format o2");
    SUCCEEDS("diff -r frame copy");
}
END_TEST

START_TEST(raw_pages_are_never_replaced)
{
    simulate_frame();
    IS_MISUSE("b.raw would replace raw pages",
              "tpcgpu encode frame raw --page-version 2 && tail -c +129 raw/zs_pages.npy >a.raw && "
              "cp a.raw b.raw && tpcgpu reconstruct *.raw");
}
END_TEST

START_TEST(both_detectors_share_a_data_set)
{
    simulate_frame();
    SUCCEEDS("tpcgpu clusterize frame frame && tpcgpu compress frame before --format o2");
    SUCCEEDS("tpcgpu simulate its small frame --roads 9 && tpcgpu fit-its frame frame && "
             "tpcgpu fit-its frame frame");
    SUCCEEDS("touch after && ln -s after link && tpcgpu compress frame link --format o2 2>&1");
    assert_printed("tracks.npy is not read: it holds silicon tracks");
    SUCCEEDS("test -L link && cmp before after");
}
END_TEST

void add_output_tests(Suite *suite)
{
    TCase *outputs = add_shell_case(suite, "outputs");
    tcase_add_test(outputs, other_files_stay_and_stale_ones_are_named);
    tcase_add_test(outputs, an_input_is_never_replaced);
    tcase_add_test(outputs, other_kinds_of_data_are_never_replaced);
    tcase_add_test(outputs, raw_pages_are_never_replaced);
    tcase_add_test(outputs, both_detectors_share_a_data_set);
}
