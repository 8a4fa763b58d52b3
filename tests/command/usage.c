#include "shell.h"

static const char *const MISUSES[][2] = {
    {"", "no command"},
    {"cluster a b", "unknown command 'cluster'"},
    {"clusterize a", "too few"},
    {"clusterize a b c", "too many"},
    {"clusterize a ''", "path is empty"},
    {"clusterize a b --fast", "unknown option '--fast'"},
    {"clusterize a b -xy", "unknown option '-xy'"},
    {"clusterize a b --gain", "--gain needs a value"},
    {"clusterize a b --seed 1", "clusterize has no option --seed"},
    {"clusterize a b --backend gpu", "unknown back end 'gpu'"},
    {"clusterize a b --set peak_cut", "NAME=VALUE"},
    {"clusterize a b --set peek_cut=4", "unknown setting 'peek_cut'"},
    {"clusterize a b --set peak_cut=256", "peak_cut is '256'"},
    {"clusterize a b --set peak_cut=3.5", "whole number"},
    {"clusterize a b --set peak_cut=", "peak_cut is ''"},
    {"clusterize a b --set time_shift=nan", "time_shift is 'nan'"},
    {"clusterize a b --set reject=3", "reject is '3'"},
    {"clusterize a b --from both", "digits or pages"},
    {"clusterize a b --memory-limit 0", "--memory-limit is '0'"},
    {"clusterize a b --memory-limit 4X", "K, M, G or T"},
    {"encode a b --page-version 5", "--page-version is '5'"},
    {"encode a b --version 2", "--page-version N"},
    {"bench encode a", "unknown step 'encode'"},
    {"decompress a b --sectors 5-3", "--sectors is '5-3'"},
    {"decompress a b --sectors 1,2", "--sectors is '1,2'"},
    {"decompress a b --sectors 256", "--sectors is '256'"},
    {"decompress a b --set first_sector=2 --set last_sector=1", "above the last"},
    {"decompress a b --recover --format o2", "for the archive"},
    {"reconstruct a b --set reject=1", "needs tracks"},
    {"verify a b", "too many"},
    {"verify a --set last_sector=2", "verify reads all sectors"},
    {"compress a b --format zip", "unknown format 'zip'"},
    {"fit-its a b --bz 5,0", "bz_kilogauss is '5,0'"},
    {"bench info a", "unknown step 'info'"},
    {"bench reconstruct a --format o2", "reconstruct has no option --format"},
    {"bench fit-its a --gain g", "fit-its has no option --gain"},
    {"bench fit-its a --runs 0", "--runs is '0'"},
    {"bench fit-its a --only gpu", "device or host"},
    {"simulate trd small a", "tpc or its"},
    {"simulate tpc huge a", "unknown preset 'huge'"},
    {"simulate its pp a", "unknown preset 'pp'"},
    {"simulate tpc pp a --sectors 1,36", "--sectors is '1,36'"},
    {"simulate tpc pp a --sectors 30-36", "--sectors is '30-36'"},
    {"simulate tpc pp a --sectors 1,", "--sectors is '1,'"},
    {"simulate tpc pp a --time-bins 0", "--time-bins is '0'"},
    {"simulate tpc pp a --roads 5", "simulate tpc has no option --roads"},
    {"simulate its small a --seed -1", "--seed is '-1'"},
    {"simulate its small a --roads 2.5", "--roads is '2.5'"},
    {"simulate its small a --holes 0.9", "--holes is '0.9'"},
};

START_TEST(misuse_is_named_and_writes_nothing)
{
    IS_MISUSE(MISUSES[_i][1], "tpcgpu %s", MISUSES[_i][0]);
    ck_assert_str_eq(SUCCEEDS("ls -A"), "");
}
END_TEST

START_TEST(help_names_options_and_settings)
{
    SUCCEEDS("tpcgpu --help");
    assert_printed("fit-its");
    SUCCEEDS("tpcgpu clusterize -h");
    assert_printed("--gain FILE");
    assert_printed("peak_cut=3");
    ck_assert(!strstr(SUCCEEDS("tpcgpu help compress"), "peak_cut"));
    assert_printed("charge_bits=0");
    SUCCEEDS("tpcgpu --version");
    assert_printed(tpcgpu_version());
    SUCCEEDS("tpcgpu settings --json");
    assert_printed("\"bz_kilogauss\": {\"type\": \"real\", \"default\": -5.00668");
}
END_TEST

START_TEST(info_says_why_a_back_end_is_missing)
{
    SUCCEEDS("TPCGPU_THREADS=3 tpcgpu info");
    assert_printed("cpu:0 (3 threads");
    FAILS("no libtpcgpu_cuda.so", "TPCGPU_BACKEND_PATH=. tpcgpu info --backend cuda");
    FAILS("cpu is not usable", "tpcgpu clusterize a b --backend cpu:1");
}
END_TEST

START_TEST(another_steps_setting_gets_a_warning)
{
    SUCCEEDS("tpcgpu simulate its small its --roads 1e1");
    SUCCEEDS("tpcgpu fit-its its its --set peak_cut=4 --set noisy_all_pads=true 2>&1 >summary");
    assert_printed("warning: this command does not read the setting peak_cut");
    SUCCEEDS("cat summary");
    assert_printed("-5.00668 kG");
}
END_TEST

void add_usage_tests(Suite *suite)
{
    TCase *usage = add_shell_case(suite, "usage");
    tcase_add_loop_test(usage, misuse_is_named_and_writes_nothing, 0, COUNT(MISUSES));
    tcase_add_test(usage, help_names_options_and_settings);
    tcase_add_test(usage, info_says_why_a_back_end_is_missing);
    tcase_add_test(usage, another_steps_setting_gets_a_warning);
}
