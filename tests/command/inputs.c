/* Input that is unusual gives the usual result, and input that is bad a message. */
#include <math.h>
#include <stdio.h>

#include "shell.h"

enum { ALICE_PADS = 14560 };

START_TEST(a_bad_digit_is_named_by_its_index_in_the_file)
{
    static const char *const CAUSES[] = {"sector", "row", "pad", "time", "charge", "duplicate"};
    uint64_t length;
    tpcgpu_digit *digits = frame_digits(&length), *bad = &digits[length - 5];
    switch (_i) {
    case 0: bad->sector = 36; break;
    case 1: bad->row = 152; break;
    case 2: bad->pad = 138; break;
    case 3: bad->time = TPCGPU_MAX_TIME_BINS; break;
    case 4: bad->charge = NAN; break;
    default: *bad = bad[-1];
    }
    write_array("frame", "digits.npy", &NPY_DIGIT, 0, digits, length);
    free(digits);
    char index[32];
    snprintf(index, sizeof index, "digit %d", (int)length - 5);
    for (int piece_mb = 0; piece_mb < 2; piece_mb++) {
        FAILS(index, "tpcgpu clusterize frame out --piece-mb %d", piece_mb);
        assert_printed(CAUSES[_i]);
    }
    SUCCEEDS("test ! -e out");
}
END_TEST

START_TEST(any_order_gives_the_same_clusters)
{
    uint64_t length;
    tpcgpu_digit *digits = frame_digits(&length);
    /* Shuffled; or with one stray digit that is found only after a piece has been written. */
    Random random = {1};
    for (uint32_t i = _i ? (uint32_t)length - 1 : 1; i < length; i++) {
        const uint32_t other = _i ? (uint32_t)length / 2 : random_below(&random, i + 1);
        const tpcgpu_digit digit = digits[i];
        digits[i] = digits[other];
        digits[other] = digit;
    }
    write_array("mixed", "digits.npy", &NPY_DIGIT, 0, digits, length);
    free(digits);
    SUCCEEDS("tpcgpu clusterize frame a && tpcgpu clusterize mixed b --piece-mb 0 && diff -r a b");
}
END_TEST

/* A pad's noise is judged in windows, which must not depend on where a piece's digits end. */
START_TEST(pieces_do_not_change_the_noisy_pads)
{
    tpcgpu_digit digits[41] = {[40] = {.time = 900, .charge = 20, .sector = 1, .pad = 9}};
    for (uint32_t i = 0; i < 40; i++)
        digits[i] = (tpcgpu_digit){.time = 200 + i, .charge = i % 4 ? 5.0f : 50.0f, .pad = 9};
    write_array("frame", "digits.npy", &NPY_DIGIT, 0, digits, COUNT(digits));
    const char *run = "tpcgpu clusterize frame --set noisy_first_only=0 --set fragment_length=200";
    SUCCEEDS("%s a && %s b --piece-mb 0 && diff -r a b", run, run);
}
END_TEST

START_TEST(the_gain_map_is_applied_and_checked)
{
    simulate_frame();
    float *gain = allocate_zeroed(36, ALICE_PADS * sizeof *gain);
    write_array(".", "dead.npy", &NPY_F32, ALICE_PADS, gain, 36 * ALICE_PADS);
    write_array(".", "turned.npy", &NPY_F32, 36, gain, 36 * ALICE_PADS);
    gain[ALICE_PADS + 3] = INFINITY;
    write_array(".", "infinite.npy", &NPY_F32, 0, gain, 36 * ALICE_PADS);
    free(gain);
    SUCCEEDS("tpcgpu clusterize frame/digits.npy out --gain dead.npy --json");
    ck_assert_double_eq(printed_number("clusters"), 0);
    FAILS("(14560, 36), but the detector has 36 sectors of 14560 pads",
          "tpcgpu clusterize frame out --gain turned.npy");
    FAILS("infinite.npy: the gain of sector 1, pad index 3",
          "tpcgpu clusterize frame out --gain infinite.npy");
}
END_TEST

START_TEST(missing_and_wrong_files_are_named)
{
    FAILS("none/digits.npy: No such file", "tpcgpu clusterize none out");
    FAILS("xz -dk", "mkdir in && touch in/digits.npy.xz && tpcgpu clusterize in out");
    FAILS("it is empty", "touch in/digits.npy && tpcgpu clusterize in out");
    FAILS("in is not a regular file", "tpcgpu decompress in out --format o2");
    FAILS("tpcgpu: ", "echo text >flat && tpcgpu decompress flat out --format o2");

    SUCCEEDS("tpcgpu simulate its small its --roads 6");
    const int32_t indices[42] = {0};
    write_array("its", "roads.npy", &NPY_I32, 6, indices, COUNT(indices));
    FAILS("(7, 6), but needs a column for each of the detector's 7 layers",
          "tpcgpu fit-its its out");
    write_raw_npy("its/roads.npy", 1, "{'descr': '<i4', 'fortran_order': False, 'shape': (5, 0)}",
                  "", 0);
    FAILS("(5, 0), but needs a column", "tpcgpu fit-its its out");
    SUCCEEDS("test ! -e out");
}
END_TEST

START_TEST(a_hit_in_another_layers_column_gets_a_warning)
{
    SUCCEEDS("tpcgpu simulate its small its --roads 6 --holes 0 --short 0");
    ck_assert(!strstr(SUCCEEDS("tpcgpu fit-its its out 2>&1"), "warning"));
    uint64_t length;
    int32_t *roads = load_records("its/roads.npy", &NPY_I32, &length);
    roads[4 * 7 + 2] = roads[4 * 7 + 3];
    write_array("its", "roads.npy", &NPY_I32, 7, roads, length);
    free(roads);
    SUCCEEDS("tpcgpu fit-its its a 2>&1");
    assert_printed("road 4 has a hit of layer 3 in column 2");

    SUCCEEDS("LC_ALL=C sed -i \"1s/'layer'/'other'/\" its/hits.npy");
    ck_assert(!strstr(SUCCEEDS("tpcgpu fit-its its b 2>&1 && diff -r a b"), "warning"));
}
END_TEST

START_TEST(compress_checks_its_data_set)
{
    simulate_frame();
    SUCCEEDS("tpcgpu clusterize frame frame");
    FAILS("is a file, but IN must be a directory with clusters.npy and cluster_counts.npy",
          "tpcgpu compress frame/clusters.npy flat");
    FAILS("needs tracks", "tpcgpu compress frame flat --format o2 --set reject=2");
    write_array("frame", "tracks.npy", &NPY_TRACK, 0, NULL, 0);
    FAILS("no track_hits.npy", "tpcgpu compress frame flat --format o2");
    write_array("frame", "track_hits.npy", &NPY_TRACK_HIT, 0, NULL, 0);
    FAILS("would drop every cluster", "tpcgpu compress frame flat --format o2 --set reject=2");
    SUCCEEDS("tpcgpu compress frame quiet --format o2 --set reject=1");
    uint32_t *counts = load_records("frame/cluster_counts.npy", &NPY_U32, NULL);
    write_array("frame", "cluster_counts.npy", &NPY_U32, 36, counts, 36 * 152);
    free(counts);
    FAILS("(152, 36), but the detector has 36 sectors of 152 rows",
          "tpcgpu compress frame flat --format o2");
    SUCCEEDS("test ! -e flat");
}
END_TEST

void add_input_tests(Suite *suite)
{
    TCase *inputs = add_shell_case(suite, "inputs");
    tcase_add_loop_test(inputs, a_bad_digit_is_named_by_its_index_in_the_file, 0, 6);
    tcase_add_loop_test(inputs, any_order_gives_the_same_clusters, 0, 2);
    tcase_add_test(inputs, pieces_do_not_change_the_noisy_pads);
    tcase_add_test(inputs, the_gain_map_is_applied_and_checked);
    tcase_add_test(inputs, missing_and_wrong_files_are_named);
    tcase_add_test(inputs, a_hit_in_another_layers_column_gets_a_warning);
    tcase_add_test(inputs, compress_checks_its_data_set);
}
