/* Whatever ends a run, its outputs are whole or absent, and old ones stay. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shell.h"

START_TEST(a_failed_write_keeps_the_old_output)
{
    static const char *const RUNS[] = {"clusterize frame a/out",
                                       "clusterize frame/zs_pages.npy a/out",
                                       "decode frame a/out",
                                       "encode frame a/out --page-version 1",
                                       "track frame a/out",
                                       "fit-tpc frame a/out",
                                       "compress frame a/out/archive",
                                       "compress frame a/out/archive --format o2",
                                       "decompress archive a/out",
                                       "reconstruct frame a/out/archive --tracks a/new",
                                       "fit-its its a/new",
                                       "simulate its small a/out",
                                       "simulate tpc small a/out --sectors 0 --time-bins 20"};
    simulate_frame();
    SUCCEEDS("tpcgpu reconstruct frame archive --tracks frame && tpcgpu encode frame frame "
             "--page-version 2 && "
             "tpcgpu simulate its small its --roads 20 && "
             "mkdir a && cp -r frame a/out && cp archive a/out && cp -r a copy");
    for (size_t i = 0; i < COUNT(RUNS); i++) {
        FAILS("cannot write a/", "ulimit -f 2; tpcgpu %s", RUNS[i]);
        assert_printed("File too large");
    }
    FAILS("no particle reaches", "tpcgpu simulate its small a/out --pt 0.05 --bz 20");
    SUCCEEDS("diff -r a copy");
}
END_TEST

START_TEST(a_killed_run_leaves_nothing)
{
    static const int SIGNALS[] = {SIGINT, SIGTERM, SIGHUP, SIGKILL};
    signal(SIGINT, SIG_DFL); /* the suite may have been started in the background, or by nohup */
    signal(SIGHUP, SIG_DFL);
    simulate_frame();
    shell(128 + SIGNALS[_i],
          "cp -r frame copy; (read -r self rest </proc/self/stat\n"
          "(until ls -l /proc/$self/fd | grep -q deleted; do kill -0 $self || exit; sleep 0.01; "
          "done\n"
          "kill -%d $self) &\n"
          "start simulate tpc bench frame --sectors 0 --time-bins 200000); exit $?",
          SIGNALS[_i]);
    SUCCEEDS("diff -r frame copy");
}
END_TEST

START_TEST(a_closed_stream_does_not_spoil_an_output)
{
    simulate_frame();
    SUCCEEDS("tpcgpu clusterize frame a && tpcgpu track a a");
    SUCCEEDS("mkdir b && touch b/cluster_labels.npy && tpcgpu track a b <&- 2>&- && "
             "rm b/cluster_labels.npy && diff -r a b");
    FAILS("cannot write the summary", "tpcgpu track a c >&-");
    FAILS("cannot write the summary", "tpcgpu track a d >/dev/full");
    SUCCEEDS("diff -r a c && diff -r a d");
}
END_TEST

static int renames_left = -1, signal_at_rename;

/* Takes the C library's place in this program, so that a signal comes at a chosen moment.
 * Without a signal, the call is refused. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int rename(const char *from, const char *to)
{
    const bool is_chosen = renames_left >= 0 && !renames_left--;
    if (is_chosen && !signal_at_rename) {
        errno = EPERM;
        return -1;
    }
    if (is_chosen) raise(signal_at_rename);
    return renameat(AT_FDCWD, from, AT_FDCWD, to);
}

static const char *const NAMES[] = {"d/clusters.npy", "d/cluster_counts.npy"};

static bool commit_texts(const char *text)
{
    Output output = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < COUNT(NAMES); i++) {
        const File *file = output_add(&output, NAMES[i]);
        ok = file && file_write(file, 0, text, strlen(text));
    }
    ok = ok && output_commit(&output);
    output_close(&output);
    return ok;
}

static void commit_until_signal(int number, int renames)
{
    ASSERT_DONE(commit_texts("old"));
    const pid_t child = fork();
    if (!child) {
        signal(SIGTERM, SIG_DFL);
        signal_at_rename = number;
        renames_left = renames;
        _exit(commit_texts("new"));
    }
    int status;
    ck_assert(waitpid(child, &status, 0) == child && WIFSIGNALED(status));
    ck_assert_int_eq(WTERMSIG(status), number);
}

START_TEST(a_signal_waits_until_all_files_are_replaced)
{
    commit_until_signal(SIGTERM, _i);
    ck_assert_str_eq(SUCCEEDS("cat d/*"), "newnew");
}
END_TEST

START_TEST(a_kill_between_two_files_is_noticed)
{
    commit_until_signal(SIGKILL, 2 * COUNT(NAMES) - 1);
    ck_assert_str_eq(SUCCEEDS("cat %s %s", NAMES[0], NAMES[1]), "newold");
    write_array("d", "clusters.npy", &NPY_CLUSTER, 0, NULL, 0);
    FAILS("d/cluster_counts.npy.pending is from a run that was killed",
          "tpcgpu compress d archive");
    FAILS("a.pending is from a run", "touch a a.pending && tpcgpu verify a");
    FAILS("a.pending is from a run", "tpcgpu compress d archive --detector a");
    simulate_frame();
    SUCCEEDS("tpcgpu clusterize frame d && tpcgpu compress d archive");
    ck_assert_str_eq(SUCCEEDS("LC_ALL=C ls -A d"), "cluster_counts.npy\nclusters.npy\n");
}
END_TEST

/* As another user's file in a shared directory is. */
START_TEST(a_file_that_cannot_be_replaced_stays_readable)
{
    ASSERT_DONE(commit_texts("old"));
    renames_left = _i;
    ck_assert(!commit_texts("new"));
    ck_assert_str_eq(SUCCEEDS("cat d/*"), "oldold");
}
END_TEST

void add_interruption_tests(Suite *suite)
{
    TCase *tests = add_shell_case(suite, "interruptions");
    tcase_add_test(tests, a_failed_write_keeps_the_old_output);
    tcase_add_loop_test(tests, a_killed_run_leaves_nothing, 0, 4);
    tcase_add_test(tests, a_closed_stream_does_not_spoil_an_output);
    tcase_add_loop_test(tests, a_signal_waits_until_all_files_are_replaced, 0, 2 * COUNT(NAMES));
    tcase_add_loop_test(tests, a_file_that_cannot_be_replaced_stays_readable, 1, COUNT(NAMES) + 1);
    tcase_add_test(tests, a_kill_between_two_files_is_noticed);
}
