/* Limits are enforced before anything large is allocated. */
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shell.h"

/* An allocation for any of these inputs would end in this limit's message, not the one expected. */
#define IN_LITTLE_MEMORY " --memory-limit 8M"

#define PLACE "('sector', '|u1'), ('row', '|u1')"
#define DIGIT "[('time', '<u4'), ('charge', '<f4'), " PLACE ", ('pad', '<u2')]"
#define CLUSTER                                                                             \
    "[('time_flags', '|u1'), ('pad', '|u1'), ('sigma_time', '|u1'), ('sigma_pad', '|u1'), " \
    "('q_max', '|u1'), ('q_tot', '|u1')]"
#define TRACK                                                                                      \
    "[('first_hit', '|u1'), ('n_hits', '|u1'), ('ok', '|u1'), ('merged_looper', '|u1'), ('q_pt', " \
    "'|u1')]"

/* The records are a hole in the file, which takes no room on the disk. */
static void write_hollow_npy(const char *path, const char *type, uint64_t length,
                             uint64_t record_bytes)
{
    char *header =
        must_format("{'descr': %s, 'fortran_order': False, 'shape': (%" PRIu64 ",)}", type, length);
    write_raw_npy(path, 1, header, "", 0);
    free(header);
    struct stat status;
    ck_assert(!stat(path, &status) &&
              !truncate(path, status.st_size + (off_t)(length * record_bytes)));
}

START_TEST(a_header_that_lies_is_refused)
{
    write_hollow_npy("digits.npy", DIGIT, 1000000000000, 0);
    FAILS("digits.npy is cut short: its header says 1000000000000 records",
          "tpcgpu clusterize . out" IN_LITTLE_MEMORY);
    FAILS("is cut short", "tpcgpu encode . out --page-version 2");
    FAILS(
        "has a header of over 1048576 bytes",
        "printf '\\223NUMPY\\2\\0\\377\\377\\377\\377' >digits.npy && truncate -s 5G digits.npy && "
        "tpcgpu clusterize . out");
    FAILS("/dev/zero: it is longer than 1048576 bytes",
          "tpcgpu clusterize . out --detector /dev/zero");
}
END_TEST

START_TEST(too_many_records_are_refused_unread)
{
    write_hollow_npy("clusters.npy", CLUSTER, UINT64_C(1) << 31, 6);
    FAILS("clusters.npy has 2147483648 records, but this step takes at most 2147483647",
          "tpcgpu compress . out" IN_LITTLE_MEMORY);
    FAILS("at most 2147483647", "tpcgpu track . out" IN_LITTLE_MEMORY);
    write_hollow_npy("clusters.npy", CLUSTER, UINT64_C(1) << 32, 6);
    FAILS("at most 4294967295", "tpcgpu compress . out --format o2" IN_LITTLE_MEMORY);

    simulate_frame();
    write_hollow_npy("frame/tracks.npy", TRACK, (1 << 26) + 1, 5);
    FAILS("at most 67108864",
          "tpcgpu clusterize frame frame && tpcgpu fit-tpc frame out" IN_LITTLE_MEMORY);
}
END_TEST

START_TEST(compressed_clusters_that_lie_are_refused)
{
    simulate_frame();
    SUCCEEDS("tpcgpu clusterize frame frame && tpcgpu compress frame flat --format o2");
    FAILS("flat: the flat buffer's column",
          "printf '\\377\\377\\377\\177' | dd of=flat bs=1 seek=8 conv=notrunc && "
          "tpcgpu decompress flat out --format o2 --memory-limit 64M");
    FAILS("max_clusters", "tpcgpu compress frame archive && "
                          "tpcgpu decompress archive out --set max_clusters=10" IN_LITTLE_MEMORY);
}
END_TEST

START_TEST(a_memory_limit_gives_the_same_bytes_or_a_refusal)
{
    simulate_frame();
    SUCCEEDS("tpcgpu bench clusterize frame --runs 1 --json");
    const double bound = printed_number("bound_bytes");
    SUCCEEDS(
        "tpcgpu clusterize frame a && tpcgpu clusterize frame b --memory-limit %.0f && diff -r a b",
        bound - 1);
    FAILS("memory limit", "tpcgpu bench clusterize frame --memory-limit %.0f", bound - 1);
    FAILS("memory limit of 102400", "tpcgpu clusterize frame c --memory-limit 100k");
    assert_printed("at least one sector");
    FAILS("memory limit of 1500", "tpcgpu compress a c --memory-limit 1.5KB");
    SUCCEEDS("tpcgpu reconstruct frame d --memory-limit 1GiB && tpcgpu compress a e && cmp d e && "
             "test ! -e c");
}
END_TEST

START_TEST(a_refusal_names_a_limit_that_is_enough)
{
    SUCCEEDS("tpcgpu simulate tpc pp frame --sectors 0-2 --time-bins 30 --labels");
    FAILS("digits at a time may need", "tpcgpu clusterize frame out --memory-limit 1K");
    SUCCEEDS("tpcgpu clusterize frame out --memory-limit $(tpcgpu clusterize frame out "
             "--memory-limit 1K 2>&1 | grep -o '[0-9]*M')");
}
END_TEST

void add_limit_tests(Suite *suite)
{
    TCase *limits = add_shell_case(suite, "limits");
    tcase_add_test(limits, a_header_that_lies_is_refused);
    tcase_add_test(limits, too_many_records_are_refused_unread);
    tcase_add_test(limits, compressed_clusters_that_lie_are_refused);
    tcase_add_test(limits, a_memory_limit_gives_the_same_bytes_or_a_refusal);
    tcase_add_test(limits, a_refusal_names_a_limit_that_is_enough);
}
