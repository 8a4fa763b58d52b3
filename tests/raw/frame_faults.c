/* Pages that are bad because of the others: missing, repeated, or of another version. */
#include "raw/fixture.h"

START_TEST(a_record_continues_in_the_wrong_page)
{
    static const struct {
        Field field;
        uint32_t value;
        const char *words;
    } CASES[] = {{RDH_COUNTER, 2, "next page has 2"}, {RDH_COUNTER, 0, "next page has 0"},
                 {RDH_ORBIT, 2, "flags is 4,"},       {RDH_ENDPOINT, 1, "flags is 4,"},
                 {RDH_TYPE, 1, "flags is 4,"},        {RDH_USED, HEADER_BYTES, "flags is 4,"},
                 {ZS_FIRST, 64, "first is 64 "},      {ZS_FIRST, 98, "first is 98 "}};
    Frame frame = {0};
    push_cut_record(&frame, 5, 0, &MIXED_RECORD, 9);
    set_field(&frame, 1, CASES[_i].field, CASES[_i].value);
    assert_skips(&frame, 1, TPCGPU_PAGE_CONTINUATION, 0, CASES[_i].words);
    ck_assert_uint_eq(alice->skipping.digits.count, 0);
    free(frame.pages);
}
END_TEST

/* Three pages of one link, of which the first two end inside a record. */
static Frame three_chained_pages(void)
{
    Random random = {1};
    DigitList digits = {0};
    for (uint32_t time = 0; time < 14; time++)
        for (uint32_t channel = 0; channel < 10 * TPCGPU_CARD_CHANNELS; channel++) {
            const uint8_t *entry = alice->channel_map + channel_map_index(9, 0, channel);
            const float charge = (float)random_below(&random, 80);
            push_digit(&digits, (tpcgpu_digit){time, charge, 7, entry[0], entry[1]});
        }
    sort_digits(&digits);
    const Frame frame = alice_frame(4, digits);
    free(digits.at);
    ck_assert_uint_eq(frame.count, 3);
    ck_assert(get_field(&frame, 0, ZS_FLAGS) & get_field(&frame, 1, ZS_FLAGS) & CONTINUES);
    return frame;
}

START_TEST(a_page_of_a_chain_never_came)
{
    static const struct {
        uint32_t skipped, lost, named, kept_samples;
        const char *words;
    } CASES[] = {{0, 1, 0, 7 * 800, "first is"},
                 {1, 1, 0, 1 * 800, "next page has 2"},
                 {1, 0, 1, 7 * 800, "flags is 4,"}};
    Frame frame = three_chained_pages();
    remove_page(&frame, _i);
    assert_skips(&frame, CASES[_i].skipped, TPCGPU_PAGE_CONTINUATION, CASES[_i].named,
                 CASES[_i].words);
    ck_assert_uint_eq(alice->skipping.report.lost_records, CASES[_i].lost);
    ck_assert_uint_eq(alice->skipping.digits.count, CASES[_i].kept_samples);
    free(frame.pages);
}
END_TEST

/* Nothing but the rest of its record shows that the page before is not what it claims to be. */
START_TEST(a_record_begins_in_an_empty_or_other_page)
{
    Frame frame = {0};
    push_cut_record(&frame, 5, 0, &MIXED_RECORD, 9);
    set_field(&frame, 0, _i ? RDH_USED : RDH_TYPE, HEADER_BYTES);
    assert_skips(&frame, 0, TPCGPU_PAGE_CONTINUATION, 1, "first is 99,");
    ck_assert_uint_eq(alice->skipping.report.lost_records, 1);
    free(frame.pages);
}
END_TEST

START_TEST(a_bad_page_in_a_chain_costs_only_the_records_that_touch_it)
{
    Frame frame = three_chained_pages();
    set_field(&frame, 1, ZS_SAMPLES, 1);
    assert_skips(&frame, 1, TPCGPU_PAGE_SAMPLES, 1, "samples is 1,");
    ck_assert_uint_eq(alice->skipping.digits.count, 7 * 800ul);
    free(frame.pages);
}
END_TEST

START_TEST(a_page_without_records_cannot_continue)
{
    Frame frame = {0};
    push_cut_record(&frame, 5, 0, &MIXED_RECORD, 9);
    set_field(&frame, 0, ZS_RECORDS, 0);
    set_field(&frame, 0, ZS_SAMPLES, 0);
    assert_skips(&frame, 1, TPCGPU_PAGE_CONTINUATION, 0, "records is 0");
    free(frame.pages);
}
END_TEST

START_TEST(a_page_comes_twice)
{
    Frame frame = {0};
    for (uint32_t page = 0; page < 4; page++) push_specimen(&frame, _i, page % 3, 1);
    assert_skips(&frame, 1, TPCGPU_PAGE_DUPLICATE, 3, "duplicate");
    ck_assert_uint_eq(alice->skipping.digits.count, 3ul * get_field(&frame, 0, ZS_SAMPLES));
    free(frame.pages);
}
END_TEST

START_TEST(a_chain_comes_twice)
{
    Frame frame = three_chained_pages();
    push_frame(&frame, three_chained_pages());
    assert_skips(&frame, 3, TPCGPU_PAGE_DUPLICATE, 3, "duplicate");
    ck_assert_uint_eq(alice->skipping.digits.count, 14 * 800ul);
    free(frame.pages);
}
END_TEST

/* The page that is later in the list goes as a whole, whichever begins earlier or has more charge.
 * A sample of 0 takes its cell like any other. */
START_TEST(two_pages_share_one_cell)
{
    tpcgpu_digit early[] = {{100, 50, 6, 40, 20}, {300, 100, 6, 40, 20}};
    tpcgpu_digit late[] = {{300, 0, 6, 40, 20}, {310, 60, 6, 40, 20}};
    const DigitList lists[] = {{early, 2, 0}, {late, 2, 0}};
    const uint32_t version = 1 + _i / 2, first = _i % 2;
    Frame frame = alice_frame(version, lists[first]);
    push_frame(&frame, alice_frame(version, lists[!first]));
    assert_skips(&frame, 1, TPCGPU_PAGE_DUPLICATE, 1, "duplicate");
    ASSERT_DONE(same_digits(alice->skipping.digits, lists[first]));
    free(frame.pages);
}
END_TEST

START_TEST(a_bad_page_makes_no_duplicates)
{
    Frame frame = {0};
    set_field(&frame, push_specimen(&frame, _i, 0, 1), ZS_SAMPLES, 99);
    push_specimen(&frame, _i, 0, 1);
    assert_skips(&frame, 1, TPCGPU_PAGE_SAMPLES, 0, "samples is 99,");
    free(frame.pages);
}
END_TEST

START_TEST(the_commonest_version_is_the_frames)
{
    static const struct {
        const char *versions;
        uint32_t winner, skipped, named;
        const char *words;
    } CASES[] = {{"422", 2, 1, 0, "version is 4,"},
                 {"21", 2, 1, 1, "version is 1,"},
                 {"3434", 4, 2, 0, "version is 3,"},
                 {"12341", 1, 3, 1, "version is 2,"}};
    Frame frame = {0};
    for (const char *version = CASES[_i].versions; *version; version++)
        push_specimen(&frame, (uint32_t)(*version - '0'), frame.count % 3, 1);
    assert_skips(&frame, CASES[_i].skipped, TPCGPU_PAGE_VERSION, CASES[_i].named, CASES[_i].words);
    ck_assert_uint_eq(alice->skipping.report.version, CASES[_i].winner);
    free(frame.pages);
}
END_TEST

START_TEST(pages_that_are_bad_in_themselves_are_named_first_and_do_not_vote)
{
    Frame frame = {0};
    push_specimen(&frame, 4, 0, 1);
    push_specimen(&frame, 2, 1, 1);
    push_specimen(&frame, 2, 1, 1);
    set_field(&frame, push_specimen(&frame, 4, 2, 1), ZS_SAMPLES, 9);
    set_field(&frame, push_specimen(&frame, 4, 3, 1), ZS_MAGIC, 9);
    assert_judged(&frame);
    ck_assert_ptr_nonnull(strstr(alice->strict.message, "page 3: samples"));
    const uint64_t expected[TPCGPU_MAX_PAGE_FAULTS] = {[TPCGPU_PAGE_VERSION] = 1,
                                                       [TPCGPU_PAGE_DUPLICATE] = 1,
                                                       [TPCGPU_PAGE_SAMPLES] = 1,
                                                       [TPCGPU_PAGE_MAGIC] = 1};
    ck_assert_mem_eq(alice->skipping.report.skipped, expected, sizeof expected);
    ck_assert_uint_eq(alice->skipping.report.version, 2);
    free(frame.pages);
}
END_TEST

START_TEST(a_wrong_version_is_named_before_a_duplicate)
{
    Frame frame = {0};
    for (uint32_t page = 0; page < 3; page++) push_specimen(&frame, page < 2 ? 4 : 1, 0, 1);
    assert_judged(&frame);
    ck_assert_ptr_nonnull(strstr(alice->strict.message, "page 2: version"));
    free(frame.pages);
}
END_TEST

START_TEST(every_page_is_bad)
{
    Frame frame = {0};
    tpcgpu_page page;
    memset(&page, _i ? 0xFF : 0, sizeof page);
    for (int i = 0; i < 3; i++) push_page(&frame, &page);
    assert_skips(&frame, 3, TPCGPU_PAGE_HEADER, 0, "header version");
    free(frame.pages);
}
END_TEST

void add_frame_fault_tests(Suite *suite)
{
    TCase *faults = add_raw_case(suite, "frame faults", "");
    add_shared_test(faults, a_record_continues_in_the_wrong_page, 0, 8);
    add_shared_test(faults, a_page_of_a_chain_never_came, 0, 3);
    add_shared_test(faults, a_record_begins_in_an_empty_or_other_page, 0, 2);
    add_shared_test(faults, a_bad_page_in_a_chain_costs_only_the_records_that_touch_it, 0, 1);
    add_shared_test(faults, a_page_without_records_cannot_continue, 0, 1);
    add_shared_test(faults, a_page_comes_twice, 1, 5);
    add_shared_test(faults, a_chain_comes_twice, 0, 1);
    add_shared_test(faults, two_pages_share_one_cell, is_short_run() ? 4 : 0, 8);
    add_shared_test(faults, a_bad_page_makes_no_duplicates, 2, 5);
    add_shared_test(faults, the_commonest_version_is_the_frames, 0, 4);
    add_shared_test(faults, pages_that_are_bad_in_themselves_are_named_first_and_do_not_vote, 0, 1);
    add_shared_test(faults, a_wrong_version_is_named_before_a_duplicate, 0, 1);
    add_shared_test(faults, every_page_is_bad, 0, 2);
}
