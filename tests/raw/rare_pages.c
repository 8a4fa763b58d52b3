/* Sound pages made by hand, most of them of kinds that encoders rarely write. */
#include "raw/fixture.h"

enum { SPECIMEN_BIN = 1351 }; /* in orbit 3 */

static tpcgpu_digit on_channel(uint32_t time, uint32_t card, uint32_t channel, uint32_t sample)
{
    const uint8_t *entry = alice->channel_map + channel_map_index(0, card, channel);
    return (tpcgpu_digit){time, (float)sample / 4, 10, entry[0], entry[1]};
}

/* Of the specimen in sector 10 and orbit 3. */
static DigitList specimen_digits(uint32_t version)
{
    const uint32_t t = SPECIMEN_BIN;
    DigitList digits = {0};
    if (version <= 2) {
        const tpcgpu_digit by_row[] = {{t, 20, 10, 0, 3},    {t, 40, 10, 0, 4},
                                       {t, 1023, 10, 0, 10}, {t, 30, 10, 2, 64},
                                       {t, 0, 10, 2, 65},    {t + 2, 100, 10, 7, 69}};
        for (size_t i = 0; i < COUNT(by_row); i++) push_digit(&digits, by_row[i]);
    } else if (version == 3) {
        push_digit(&digits, on_channel(t, 1, 0, 125));
        push_digit(&digits, on_channel(t, 1, 79, 4095));
        for (uint32_t i = 0; i <= 10; i++) push_digit(&digits, on_channel(t + 1, 7, i, i));
    } else {
        push_digit(&digits, on_channel(t, 1, 22, 125));
        push_digit(&digits, on_channel(t, 1, 49, 138));
        push_digit(&digits, on_channel(t, 4, 21, 19));
        push_digit(&digits, on_channel(t + 1, 7, 0, 100));
    }
    sort_digits(&digits);
    return digits;
}

static void assert_gives_specimen(Frame frame, uint32_t version)
{
    const DigitList digits = specimen_digits(version);
    assert_gives(&frame, digits);
    free(digits.at);
    free(frame.pages);
}

/* The specimen with `before` and `after` bytes of noise around its records. */
static Frame padded_specimen(uint32_t version, uint32_t before, uint32_t after)
{
    Frame frame = {0};
    push_specimen(&frame, version, 10, 3);
    const uint32_t used = get_field(&frame, 0, RDH_USED), start = payload_start(version);
    const uint32_t descriptor = version == 4 ? 16 : 0, end = used - descriptor;
    uint8_t *page = page_bytes(&frame, 0);
    memmove(page + end + before + after, page + end, descriptor);
    memmove(page + start + before, page + start, end - start);
    memset(page + start, 0xFC, before);
    memset(page + end + before, 0x91, after);
    set_field(&frame, 0, RDH_USED, used + before + after);
    return frame;
}

START_TEST(the_specimens_give_digits_worked_out_by_hand)
{
    assert_gives_specimen(padded_specimen(_i, 0, 0), _i);
}
END_TEST

START_TEST(padding_may_fill_the_page)
{
    assert_gives_specimen(padded_specimen(_i, 0, PAGE_BYTES - (_i == 3 ? 160 : 101)), _i);
}
END_TEST

START_TEST(header_version_6_and_fields_that_do_not_matter)
{
    Frame frame = padded_specimen(_i, 0, 0);
    uint8_t *header = page_bytes(&frame, 0);
    memset(header + 4, 0xFF, 6);
    memset(header + 12, 0xFF, 8);
    memset(header + 24, 0xFF, 24);
    memset(header + 52, 0xFF, 12);
    set_field(&frame, 0, RDH_VERSION, 6);
    assert_gives_specimen(frame, _i);
}
END_TEST

START_TEST(version_3_may_begin_later)
{
    Frame frame = padded_specimen(3, 16 * 501, 0);
    set_field(&frame, 0, ZS_FIRST, 501);
    assert_gives_specimen(frame, 3);
}
END_TEST

START_TEST(version_3_may_have_spare_data_words)
{
    Frame frame = padded_specimen(3, 0, 16 * 13);
    page_bytes(&frame, 0)[123] = 0xF0;
    assert_gives_specimen(frame, 3);
}
END_TEST

START_TEST(trigger_words_do_not_affect_the_digits)
{
    static const uint8_t LASER_AND_PHYSICS[16] = {0x74, 0xC0, 0x00, 0x91};
    Frame frame = padded_specimen(4, 0, 16);
    set_field(&frame, 0, ZS_FLAGS, HAS_TRIGGER_WORD);
    const Draft only_trigger = {
        .version = 4, .cru = 100, .orbit = 4, .first = HEADER_BYTES, .flags = HAS_TRIGGER_WORD};
    push_draft(&frame, only_trigger, LASER_AND_PHYSICS, sizeof LASER_AND_PHYSICS);
    assert_gives_specimen(frame, 4);
    ck_assert_uint_eq(alice->strict.report.decoded_pages, 2);
}
END_TEST

START_TEST(empty_and_other_pages_are_left_out)
{
    Frame frame = {0};
    set_field(&frame, push_specimen(&frame, _i, 10, 3), RDH_USED, HEADER_BYTES);
    set_field(&frame, push_specimen(&frame, _i, 10, 3), RDH_TYPE, 1);
    set_field(&frame, push_specimen(&frame, _i, 10, 3), RDH_TYPE, 0x102);
    set_field(&frame, push_specimen(&frame, _i, 10, 3), RDH_LINK, 20);
    for (uint32_t page = 0; page < frame.count; page++)
        memset(page_bytes(&frame, page) + HEADER_BYTES, 0xFF, 32);
    assert_gives(&frame, (DigitList){0});
    ck_assert_uint_eq(alice->strict.report.version, 0);

    push_specimen(&frame, _i, 10, 3);
    assert_gives_specimen(frame, _i);
    ck_assert_uint_eq(alice->strict.report.empty_pages, 1);
    ck_assert_uint_eq(alice->strict.report.other_pages, 3);
}
END_TEST

/* One time bin over four pages, which end inside a run, between runs and between rows. */
START_TEST(rows_and_runs_may_be_cut)
{
    static const tpcgpu_digit DIGITS[] = {{8, 10, 5, 8, 3}, {8, 90, 5, 8, 4}, {8, 20, 5, 8, 5},
                                          {8, 30, 5, 8, 9}, {8, 40, 5, 9, 0}, {9, 50, 5, 8, 4}};
    static const uint32_t STARTS[] = {0, 2, 3, 4, COUNT(DIGITS)};
    Frame frame = {0};
    for (uint32_t i = 0; i < 4; i++) {
        const DigitList part = {(tpcgpu_digit *)DIGITS + STARTS[i], STARTS[i + 1] - STARTS[i], 0};
        push_frame(&frame, alice_frame(_i, part));
    }
    assert_gives(&frame, (DigitList){(tpcgpu_digit *)DIGITS, COUNT(DIGITS), 0});
    free(frame.pages);
}
END_TEST

START_TEST(a_page_may_have_only_empty_time_bins)
{
    static const uint8_t MASKS[2 * 255] = {0};
    Frame frame = {0};
    push_draft(&frame, (Draft){.version = 2, .span = 255}, MASKS, sizeof MASKS);
    assert_gives(&frame, (DigitList){0});
    ck_assert_uint_eq(alice->strict.report.decoded_pages, 1);
    free(frame.pages);
}
END_TEST

/* Every cut has a sector or orbit of its own. One at the record's end leaves it whole. */
static void assert_cuts_do_not_matter(const Record *record, uint32_t first_cut, uint32_t step)
{
    Frame frame = {.memory = TPCGPU_MEMORY_DEVICE};
    uint32_t cuts = 0;
    for (uint32_t cut = first_cut; cut <= record->size; cut += step, cuts++)
        push_cut_record(&frame, cuts % SECTORS, cuts / SECTORS * 2, record, cut);
    assert_judged(&frame);
    ck_assert_str_eq(alice->strict.message, "");

    const DigitList digits = alice->strict.digits;
    uint32_t in_record = 0;
    for (uint64_t i = 0; i < digits.count; i++)
        in_record += digits.at[i].time * 8 % ORBIT_CROSSINGS == CUT_RECORD_CROSSING;
    ck_assert_uint_eq(in_record, (uint64_t)cuts * record->samples);
    free(frame.pages);
}

START_TEST(a_record_may_be_cut_at_any_byte) { assert_cuts_do_not_matter(&MIXED_RECORD, _i, 2); }
END_TEST

static Record longest_record(void)
{
    Record record = {.size = 2 + 10 * 11 + 1200, .samples = 800};
    Random random = {1};
    for (uint32_t i = 0; i < record.size; i++)
        record.bytes[i] = i < 112 ? 0xFF : (uint8_t)random_bits(&random);
    write_bits(record.bytes, 0, 16, 10 | CUT_RECORD_CROSSING << 4);
    for (uint32_t card = 0; card < 10; card++) record.bytes[2 + 11 * card] = (uint8_t)(0x29 - card);
    return record;
}

START_TEST(the_longest_record_may_be_cut_near_either_end)
{
    const Record record = longest_record();
    assert_cuts_do_not_matter(&record, 1, record.size - 2);
}
END_TEST

START_TEST(the_longest_record_may_be_cut_anywhere)
{
    const Record record = longest_record();
    assert_cuts_do_not_matter(&record, 1, 5);
}
END_TEST

START_TEST(counters_may_wrap_inside_a_record)
{
    Frame frame = {0};
    push_cut_record(&frame, 0, 0, &MIXED_RECORD, 9);
    set_field(&frame, 0, RDH_COUNTER, _i ? 65535 : 255);
    set_field(&frame, 1, RDH_COUNTER, _i ? 0 : 256);
    set_field(&frame, 0, RDH_PACKET, 255);
    ASSERT_DONE(judge_digits(alice, &frame));
    ck_assert_uint_eq(alice->strict.digits.count, get_field(&frame, 0, ZS_SAMPLES));
    free(frame.pages);
}
END_TEST

void add_rare_page_tests(Suite *suite)
{
    TCase *rare = add_raw_case(suite, "rare pages", "");
    add_shared_test(rare, the_specimens_give_digits_worked_out_by_hand, 1, 5);
    add_shared_test(rare, padding_may_fill_the_page, 1, 5);
    add_shared_test(rare, header_version_6_and_fields_that_do_not_matter, 1, 5);
    tcase_add_test(rare, version_3_may_begin_later);
    tcase_add_test(rare, version_3_may_have_spare_data_words);
    tcase_add_test(rare, trigger_words_do_not_affect_the_digits);
    add_shared_test(rare, empty_and_other_pages_are_left_out, 1, 5);
    add_shared_test(rare, rows_and_runs_may_be_cut, 1, 5);
    tcase_add_test(rare, a_page_may_have_only_empty_time_bins);
    add_shared_test(rare, a_record_may_be_cut_at_any_byte, 1, 3);
    tcase_add_test(rare, the_longest_record_may_be_cut_near_either_end);
    add_shared_test(rare, counters_may_wrap_inside_a_record, 0, 2);
    tcase_add_test(add_raw_case(suite, "large rare pages", "large"),
                   the_longest_record_may_be_cut_anywhere);
}
