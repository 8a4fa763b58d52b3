/* The reference results and every published timing depend on the generators' exact output. */
#include "shell.h"

/* The start of the SHA-256 of all files, in the order of their names. */
static const char *const DATA_SETS[][2] = {
    {"tpc small", "f0d47dc067bf98f7aa1fa17b1362fb51"},
    {"tpc pp --labels --sectors 3-3,20 --time-bins 100 --seed 5",
     "015078f7c2453773ef2bdfa625d1a52c"},
    {"tpc pbpb --sectors 30 --time-bins 100", "752d41c0932b52eb307473bef97191cb"},
    {"tpc small --entries --sectors 3 --time-bins 1", "c5b5a984a239c1dfdec9be407cdb5872"},
    {"its small", "99767132f013d5e5d67cfb4ea38df725"},
    {"its bench --roads 9000 --seed 7 --bz 2 --pt 0.8 --holes 0.1 --short 0.3 --wrong 0.2 "
     "--material 0.5",
     "cedc2329b81bb9f3ff3bb619686257f6"},
};

START_TEST(output_keeps_its_hash)
{
    SUCCEEDS("export LC_ALL=C OMP_NUM_THREADS=%d; tpcgpu simulate %s out && cat out/* | sha256sum",
             _i % 2 ? 1 : 3, DATA_SETS[_i][0]);
    assert_printed(DATA_SETS[_i][1]);
}
END_TEST

void add_generator_tests(Suite *suite)
{
    tcase_add_loop_test(add_shell_case(suite, "generators"), output_keeps_its_hash, 0,
                        COUNT(DATA_SETS));
}
