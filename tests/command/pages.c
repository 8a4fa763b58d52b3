/* Raw pages are written, and read from each kind of file. */
#include <stdio.h>

#include "shell.h"

enum { PAGE_BYTES = sizeof(tpcgpu_page), DISTANCE = 8, USED_SIZE = 10 };

START_TEST(pages_give_their_digits_and_the_same_clusters)
{
    simulate_frame();
    const char *options = "--set first_orbit=4294967295 --mapping made-up --json";
    SUCCEEDS("tpcgpu encode frame raw %s %s", _i == 2 ? "--page-version 2" : "", options);
    const double pages = printed_number("pages"), digits = printed_number("digits");
    SUCCEEDS("grep -q \"'shape': (36, 20)\" raw/zs_page_counts.npy && rm raw/zs_page_counts.npy");
    char *hash = printed_hash(SUCCEEDS("tpcgpu decode raw back %s", options));
    ck_assert(printed_number("page_version") == _i && printed_number("digits") == digits);
    ck_assert(printed_number("decoded_pages") + printed_number("empty_pages") == pages);
    SUCCEEDS("cmp frame/digits.npy back/digits.npy && tpcgpu bench decode raw --runs 1 %s",
             options);
    assert_printed(hash);
    free(hash);

    hash = printed_hash(SUCCEEDS("tpcgpu clusterize frame a --json"));
    SUCCEEDS("tpcgpu clusterize raw/zs_pages.npy b %s && diff -r a b", options);
    SUCCEEDS("tpcgpu bench clusterize raw --runs 1 %s", options);
    assert_printed(hash);
    free(hash);
    FAILS("first_orbit", "tpcgpu decode raw out --mapping made-up");
    if (_i > 2)
        FAILS("pass --mapping", "O2_ROOT= tpcgpu decode raw out --set first_orbit=4294967295");
}
END_TEST

START_TEST(of_digits_and_pages_the_user_chooses)
{
    simulate_frame();
    SUCCEEDS("tpcgpu encode frame frame --page-version 1 >log && tpcgpu clusterize frame a --json");
    assert_printed("has both digits and raw pages");
    assert_printed("\"from\": \"digits\"");
    SUCCEEDS("tpcgpu clusterize frame b --from pages --json && ! diff -r a b");
    assert_printed("\"from\": \"pages\"");
}
END_TEST

START_TEST(the_encoder_sorts_and_says_what_it_loses)
{
    tpcgpu_digit digits[] = {{.time = 9, .charge = 2000, .sector = 3},
                             {.time = 5, .charge = 7.4f, .sector = 3},
                             {.time = 7, .charge = 1.1f},
                             {.time = 8, .charge = 1.25f}};
    write_array("in", "digits.npy", &NPY_DIGIT, 0, digits, COUNT(digits));
    SUCCEEDS("tpcgpu encode in out --page-version 2 --json && tpcgpu decode out out");
    assert_printed("warning: 2 charges were rounded");
    ck_assert(printed_number("rounded_charges") == 2 && printed_number("saturated_charges") == 1);
    tpcgpu_digit *back = load_records("out/digits.npy", &NPY_DIGIT, NULL);
    ck_assert(back[0].charge == 1 && back[2].charge == 7.5f && back[3].charge == 1023.75f);
    free(back);

    const struct {
        tpcgpu_digit digit;
        const char *text;
    } faults[] = {{{.sector = 36}, "digit 3: sector is 36"},
                  {{.row = 152}, "digit 3: row is 152"},
                  {{.pad = 66}, "digit 3: pad is 66"},
                  {{.time = TPCGPU_MAX_TIME_BINS}, "digit 3: time is 262144"},
                  {{.charge = -1}, "digit 3: charge is -1"},
                  {digits[0], "digit 3 is a duplicate"}};
    for (size_t i = 0; i < COUNT(faults); i++) {
        digits[3] = faults[i].digit;
        write_array("in", "digits.npy", &NPY_DIGIT, 0, digits, COUNT(digits));
        FAILS(faults[i].text, "tpcgpu encode in bad --mapping made-up");
    }
    SUCCEEDS("test ! -e bad");
}
END_TEST

/* Writes the first `pages` of raw/, each as long as it is used, but every third with a distance of
 * 0. Page 1 says `wrong_distance`, unless that is 0. Returns where that page is. */
static long write_plain(uint32_t pages, uint16_t wrong_distance)
{
    uint8_t *bytes = load_records("raw/zs_pages.npy", &NPY_U8, NULL);
    FILE *file = fopen("plain", "wb");
    ck_assert(file);
    long offset = 0;
    for (uint32_t i = 0; i < pages; i++) {
        uint8_t *page = bytes + (size_t)i * PAGE_BYTES;
        uint16_t distance = 0;
        if (i % 3 != 2) memcpy(&distance, page + USED_SIZE, sizeof distance);
        memcpy(page + DISTANCE, i == 1 && wrong_distance ? &wrong_distance : &distance, 2);
        if (i == 1) offset = ftell(file);
        fwrite(page, 1, distance ? distance : PAGE_BYTES, file);
    }
    ck_assert(!fclose(file));
    free(bytes);
    return offset;
}

START_TEST(a_distance_may_not_hide_a_page)
{
    const uint8_t header[64] = {7, 64, [DISTANCE] = 64, [USED_SIZE] = 64};
    FILE *file = fopen("plain", "wb");
    ck_assert(file);
    for (int i = 0; i < 3; i++) fwrite(header, 1, sizeof header, file);
    fseek(file, DISTANCE, SEEK_SET);
    fputc(2 * sizeof header, file);
    ck_assert(!fclose(file));
    FAILS("128, which leads past a page", "tpcgpu decode plain out");
}
END_TEST

START_TEST(a_plain_file_is_followed_by_its_distances)
{
    simulate_frame();
    SUCCEEDS("tpcgpu encode frame raw --page-version 2 --json");
    write_plain((uint32_t)printed_number("pages"), 0);
    SUCCEEDS("tpcgpu decode plain back && cmp frame/digits.npy back/digits.npy");

    const char *skipping = "tpcgpu decode plain kept --set skip_bad_pages=1 --json";
    uint8_t *bytes = load_records("raw/zs_pages.npy", &NPY_U8, NULL);
    uint16_t used;
    memcpy(&used, bytes + PAGE_BYTES + USED_SIZE, sizeof used);
    free(bytes);
    const uint16_t wrong[] = {63, 65, PAGE_BYTES + 4, used + PAGE_BYTES, UINT16_MAX};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        char *place = must_format("page 1, at byte %ld", write_plain(9, wrong[i]));
        FAILS(place, "tpcgpu decode plain out");
        assert_printed("distance");
        SUCCEEDS("%s", skipping);
        assert_printed(place);
        ck_assert(printed_number("pages") == 9 && printed_number("header") == 1);
        free(place);
    }
    write_plain(9, 0);
    FAILS("page 8, at byte", "truncate -s -1 plain && tpcgpu clusterize plain out");
    assert_printed("cut short");
    SUCCEEDS("%s", skipping);
    ck_assert(printed_number("unread_bytes") == PAGE_BYTES - 1 && printed_number("pages") == 9);
    const long second = write_plain(9, 0);
    SUCCEEDS("(head -c %ld plain && tail -c +%ld plain) >cut && mv cut plain && %s", second - 4,
             second + 1, skipping);
    ck_assert(printed_number("unread_bytes") == second - 4 && printed_number("pages") == 9);
    FAILS("page 0, at byte 0: this is no raw data header", "seq 9999 >plain && %s", skipping);
    assert_printed("it is text");
    FAILS("it is an archive", "printf '\\211TPC\\r\\n' >plain && %s", skipping);
    SUCCEEDS(": >plain && tpcgpu decode plain none 2>&1");
    assert_printed("plain is empty");
    FAILS("rows of 8192 bytes", "tpcgpu decode raw/zs_page_counts.npy out");
    SUCCEEDS("test ! -e out");
}
END_TEST

START_TEST(bad_pages_are_counted_by_cause)
{
    simulate_frame();
    SUCCEEDS("tpcgpu encode frame raw --page-version 2");
    uint64_t length;
    uint8_t *bytes = load_records("raw/zs_pages.npy", &NPY_U8, &length);
    bytes[PAGE_BYTES] = 5;
    write_array("raw", "zs_pages.npy", &NPY_U8, PAGE_BYTES, bytes, length);
    free(bytes);
    FAILS("page 1", "tpcgpu clusterize raw out");
    SUCCEEDS("tpcgpu clusterize raw out --set skip_bad_pages=1 --json");
    assert_printed("\"skipped_pages\": 1, \"skipped\": {\"header\": 1}");
}
END_TEST

void add_page_step_tests(Suite *suite)
{
    TCase *steps = add_shell_case(suite, "page steps");
    tcase_add_loop_test(steps, pages_give_their_digits_and_the_same_clusters, 4, 5);
}

void add_page_file_tests(Suite *suite)
{
    TCase *files = add_shell_case(suite, "page files");
    tcase_add_loop_test(files, pages_give_their_digits_and_the_same_clusters, 2, 3);
    tcase_add_test(files, of_digits_and_pages_the_user_chooses);
    tcase_add_test(files, the_encoder_sorts_and_says_what_it_loses);
    tcase_add_test(files, a_distance_may_not_hide_a_page);
    tcase_add_test(files, a_plain_file_is_followed_by_its_distances);
    tcase_add_test(files, bad_pages_are_counted_by_cause);
}
