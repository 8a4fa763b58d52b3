/* An output is whole or absent, and nothing else is harmed. */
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

START_TEST(a_failed_write_keeps_the_old_output)
{
    simulate_frame();
    SUCCEEDS("tpcgpu clusterize frame a/b/out && cp -r a/b/out copy");
    FAILS("cannot write a/b/out/cluster",
          "ulimit -f 16; tpcgpu clusterize frame a/b/out --set peak_cut=50");
    FAILS("cannot write", "ulimit -f 16; tpcgpu simulate its small a/b/out");
    FAILS("cannot write", "ulimit -f 16; tpcgpu simulate tpc small a/b/out");
    FAILS("no particle reaches", "tpcgpu simulate its small a/b/out --pt 0.05 --bz 20");
    SUCCEEDS("diff -r a/b/out copy");
}
END_TEST

START_TEST(a_killed_run_leaves_nothing)
{
    simulate_frame();
    SUCCEEDS("cp -r frame copy; start simulate tpc bench frame --sectors 0 --time-bins 200000 &\n"
             "until ls -l /proc/$!/fd | grep -q deleted; do kill -0 $! || exit; sleep 0.01; done\n"
             "kill -%s $!; ! wait $! && diff -r frame copy",
             _i ? "KILL" : "TERM");
}
END_TEST

void add_output_tests(Suite *suite)
{
    TCase *outputs = add_shell_case(suite, "outputs");
    tcase_add_test(outputs, other_files_stay_and_stale_ones_are_named);
    tcase_add_test(outputs, an_input_is_never_replaced);
    tcase_add_test(outputs, other_kinds_of_data_are_never_replaced);
    tcase_add_test(outputs, both_detectors_share_a_data_set);
    tcase_add_test(outputs, a_failed_write_keeps_the_old_output);
    tcase_add_loop_test(outputs, a_killed_run_leaves_nothing, 0, 2);
}
