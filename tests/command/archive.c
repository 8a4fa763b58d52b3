/* The commands that write and read archives. */
#include "shell.h"

enum { ALICE_ROWS = 152 };

static void make_archive(void)
{
    simulate_frame();
    SUCCEEDS("TPCGPU_BACKEND=cpu; tpcgpu clusterize frame frame && tpcgpu compress frame a");
}

/* `folder` must have the frame's clusters of these sectors, in canonical order, and no others. */
static void assert_holds_sectors(const char *folder, uint64_t sectors)
{
    uint64_t rows, kept = 0, first = 0;
    tpcgpu_cluster *clusters = load_records("frame/clusters.npy", &NPY_CLUSTER, NULL);
    uint32_t *counts = load_records("frame/cluster_counts.npy", &NPY_U32, &rows);
    sort_canonically(clusters, counts, rows);
    for (uint64_t row = 0; row < rows; row++) {
        memmove(clusters + kept, clusters + first, counts[row] * sizeof *clusters);
        first += counts[row];
        if (!(sectors >> row / ALICE_ROWS & 1)) counts[row] = 0;
        kept += counts[row];
    }
    ck_assert_uint_gt(kept, 0);
    write_array("expected", "clusters.npy", &NPY_CLUSTER, 0, clusters, kept);
    write_array("expected", "cluster_counts.npy", &NPY_U32, ALICE_ROWS, counts, rows);
    SUCCEEDS("diff -r expected %s", folder);
    free(clusters);
    free(counts);
}

START_TEST(an_archive_is_the_default_and_comes_back)
{
    simulate_frame();
    SUCCEEDS("tpcgpu clusterize frame frame --backend cpu");
    SUCCEEDS("tpcgpu compress frame a --bz 2 --set find_tracks=%d --json", _i);
    const double bits = printed_number("bits_per_cluster"), clusters = printed_number("clusters");
    ck_assert_double_eq_tol(bits * clusters / 8, strtod(SUCCEEDS("wc -c <a"), NULL), 0.5);
    SUCCEEDS("tpcgpu reconstruct frame b --bz 2 --set find_tracks=%d --backend cpu && cmp a b", _i);
    SUCCEEDS("tpcgpu decompress a back --json");
    ck_assert(printed_number("bz_kilogauss") == 2 && printed_number("find_tracks") == _i);
    assert_holds_sectors("back", UINT64_MAX);
}
END_TEST

/* The last archive is the first again if, and only if, no cluster has changed. */
START_TEST(a_file_needs_no_settings_to_be_read)
{
    static const int FIELDS[] = {-5, 2, 0};
    simulate_frame();
    SUCCEEDS(
        "set -- --bz %d --set find_tracks=1 --set last_time_bin=700 --backend cpu && "
        "tpcgpu clusterize frame frame --backend cpu && tpcgpu compress frame a \"$@\" && "
        "tpcgpu decompress a back && tpcgpu compress back flat --format o2 \"$@\" && "
        "tpcgpu decompress flat again --format o2 && tpcgpu compress again b \"$@\" && cmp a b",
        FIELDS[_i]);
}
END_TEST

START_TEST(charges_that_rounding_cuts_get_a_warning)
{
    static const uint32_t counts[36 * ALICE_ROWS] = {3};
    const tpcgpu_cluster clusters[] = {
        {.q_max = 1023, .q_tot = 25599}, {.q_max = 4000}, {.q_tot = 60000}};
    write_array("bright", "clusters.npy", &NPY_CLUSTER, 0, clusters, COUNT(clusters));
    write_array("bright", "cluster_counts.npy", &NPY_U32, ALICE_ROWS, counts, COUNT(counts));
    ck_assert(!strstr(SUCCEEDS("tpcgpu compress bright a --set width_bits=3"), "warning"));
    SUCCEEDS("tpcgpu compress bright a --set charge_bits=%d", _i ? 12 : 8);
    assert_printed(_i ? "charges of 1 clusters" : "charges of 2 clusters");
    SUCCEEDS("tpcgpu compress bright a --format o2 --set charge_bits=8");
    assert_printed("charges of 2 clusters");
}
END_TEST

/* So `reconstruct` has nothing to warn of. */
START_TEST(rounding_cuts_no_charge_of_the_finders)
{
    tpcgpu_digit digits[25];
    for (uint32_t i = 0; i < COUNT(digits); i++)
        digits[i] = (tpcgpu_digit){
            .time = 5 + i / 5, .charge = i == 12 ? 5000 : 1023.875f, .pad = 9 + i % 5};
    write_array("bright", "digits.npy", &NPY_DIGIT, 0, digits, COUNT(digits));
    SUCCEEDS("tpcgpu clusterize bright bright");
    tpcgpu_cluster *cluster = load_records("bright/clusters.npy", &NPY_CLUSTER, NULL);
    ck_assert_uint_eq(cluster->q_max, 1023);
    ck_assert(cluster->q_tot > 25500 && cluster->q_tot <= 25599);
    free(cluster);
}
END_TEST

START_TEST(reconstruct_equals_the_two_steps)
{
    static const char *const INPUTS[] = {"frame --piece-mb 0", "raw --mapping made-up"};
    const char *settings = "--set peak_cut=9 --set charge_bits=5 --set last_time_bin=700";
    simulate_frame();
    SUCCEEDS("TPCGPU_BACKEND=cpu; tpcgpu encode frame raw --mapping made-up && "
             "tpcgpu clusterize frame frame %s && tpcgpu compress frame a %s",
             settings, settings);
    ck_assert(!strstr(SUCCEEDS("tpcgpu reconstruct %s b %s && cmp a b", INPUTS[_i], settings),
                      "warning"));
}
END_TEST

START_TEST(reconstruct_takes_digits_in_any_order)
{
    uint64_t length;
    tpcgpu_digit *digits = frame_digits(&length);
    const tpcgpu_digit last = digits[length - 1];
    digits[length - 1] = digits[length / 2];
    digits[length / 2] = last;
    write_array("mixed", "digits.npy", &NPY_DIGIT, 0, digits, length);
    SUCCEEDS("tpcgpu reconstruct frame a && tpcgpu reconstruct mixed b --piece-mb 0 && cmp a b");
    free(digits);
}
END_TEST

START_TEST(a_whole_archive_is_verified)
{
    make_archive();
    SUCCEEDS("tpcgpu verify a --json");
    assert_printed("\"whole\": true");
    assert_printed("\"estimated_bits\": {\"time\": ");
    ck_assert(printed_number("chunks") == 3 && printed_number("decoded_chunks") == 3);
    FAILS("leave out --format o2", "tpcgpu decompress a out --format o2");
    SUCCEEDS("tpcgpu compress frame flat --format o2");
    FAILS("takes decompress --format o2", "tpcgpu decompress flat out");
    FAILS("not an archive", "tpcgpu verify frame/clusters.npy");
    FAILS("it is empty", "touch empty && tpcgpu verify empty");
    FAILS("cut off", "head -c 12 a >cut && tpcgpu verify cut");
    FAILS("its head alone", "head -c 500 a >cut && tpcgpu verify cut");
    FAILS("5 bytes follow", "echo more >>a && tpcgpu verify a");
    FAILS("5 bytes follow", "tpcgpu decompress a out");
    SUCCEEDS("test ! -e out");
}
END_TEST

START_TEST(a_damaged_archive_is_reported_and_recovered_on_request)
{
    make_archive();
    SUCCEEDS("tpcgpu verify a --json");
    const double clusters = printed_number("clusters");
    SUCCEEDS("printf damage | dd of=a bs=1 seek=%.0f conv=notrunc",
             printed_number("head_bytes") + 9);
    FAILS("chunk 0 (sector 0,", "tpcgpu decompress a out");
    assert_printed("--recover");

    FAILS("damaged in 2 of 3 chunks", "truncate -s -1 a && tpcgpu verify a --json");
    assert_printed("\"lost_sectors\": {\"0\": \"checksum\", \"35\": \"cut_off\"}");
    assert_printed("\"whole\": false");
    FAILS("chunk 2 (sector 35,", "tpcgpu decompress a out --sectors 7-35");
    SUCCEEDS("test ! -e out && tpcgpu decompress a out --recover --json");
    assert_printed("INCOMPLETE");
    ck_assert_double_eq(printed_number("clusters") + printed_number("lost_clusters"), clusters);
    assert_holds_sectors("out", 1 << 7);

    ck_assert(!strstr(SUCCEEDS("tpcgpu decompress a range --sectors 1-34"), "warning"));
    SUCCEEDS("tpcgpu decompress a one --set first_sector=7 --set last_sector=7");
    SUCCEEDS("diff -r out range && diff -r out one");
}
END_TEST

START_TEST(another_detector_comes_back_with_its_clusters)
{
    static const char *const PLACES[] = {
        "", ", \"row_x_cm\": [10.1, 11.2, 12.345678], \"pad_width_cm\": 0.3, \"pad_length_cm\": "
            "[1, 1, 1.1], \"drift_length_cm\": 99.9, \"drift_cm_per_bin\": 0.123456789"};
    const tpcgpu_digit digits[] = {{7, 50, 0, 2, 3}, {90, 60, 1, 0, 3}};
    write_array("in", "digits.npy", &NPY_DIGIT, 0, digits, COUNT(digits));
    char *text = must_format("{\"name\": \"mine\", \"sectors\": 2, \"pads_per_row\": [8, 9, 10]%s}",
                             PLACES[_i]);
    write_text("mine.json", text);
    free(text);
    SUCCEEDS("tpcgpu reconstruct in a --detector mine.json && tpcgpu decompress a out && "
             "grep -q \"'shape': (2, 3)\" out/cluster_counts.npy");
    SUCCEEDS("tpcgpu compress out b --detector out/detector.json && cmp a b");
    FAILS("out has detector.json: not read", "tpcgpu compress out b");
    SUCCEEDS("cp mine.json out/detector.json && tpcgpu decompress a out && "
             "cmp mine.json out/detector.json");

    write_text("out/detector.json", "{\"pads_per_row\": [5]}");
    IS_MISUSE("would replace an input", "tpcgpu decompress a out --detector out/detector.json");
    assert_printed("--detector is not used");
    SUCCEEDS("tpcgpu decompress a out");
    assert_printed("is replaced");
}
END_TEST

START_TEST(an_archive_may_be_empty)
{
    write_array("none", "digits.npy", &NPY_DIGIT, 0, NULL, 0);
    SUCCEEDS("tpcgpu reconstruct none a && tpcgpu verify a && tpcgpu decompress a back && "
             "tpcgpu clusterize none found && diff -r found back");
    ck_assert_double_le(strtod(SUCCEEDS("wc -c <a"), NULL), 2000);
}
END_TEST

void add_archive_step_tests(Suite *suite)
{
    TCase *steps = add_shell_case(suite, "archive steps");
    add_shared_test(steps, an_archive_is_the_default_and_comes_back, 0, 2);
    add_shared_test(steps, a_file_needs_no_settings_to_be_read, 0, 3);
    add_shared_test(steps, charges_that_rounding_cuts_get_a_warning, 0, 2);
    add_shared_test(steps, reconstruct_equals_the_two_steps, 0, 2);
    tcase_add_test(steps, an_archive_may_be_empty);
}

void add_archive_file_tests(Suite *suite)
{
    TCase *files = add_shell_case(suite, "archive files");
    tcase_add_test(files, rounding_cuts_no_charge_of_the_finders);
    tcase_add_test(files, reconstruct_takes_digits_in_any_order);
    tcase_add_test(files, a_whole_archive_is_verified);
    tcase_add_test(files, a_damaged_archive_is_reported_and_recovered_on_request);
    tcase_add_loop_test(files, another_detector_comes_back_with_its_clusters, 0, 2);
}
