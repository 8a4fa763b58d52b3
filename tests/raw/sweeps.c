/* Every field and every bit of a page damaged in turn. The oracle says what must come of it. */
#include "raw/fixture.h"

enum { WRONG_VALUES = 4 };

static void damage_field(Frame *frame, uint32_t page, Field field, int which)
{
    const uint32_t value = get_field(frame, page, field);
    const uint32_t wrong[WRONG_VALUES] = {0, field_maximum(field), value - 1, value + 1};
    set_field(frame, page, field, wrong[which]);
}

/* Each has a sector or an orbit of its own. */
static uint32_t push_next_specimen(Frame *frame, uint32_t version)
{
    return push_specimen(frame, version, frame->count % SECTORS, frame->count / SECTORS * 2 + 1);
}

static void assert_some_are_skipped(Frame frame)
{
    assert_judged(&frame);
    ck_assert_uint_gt(alice->skipping.report.skipped_pages, 0);
    ck_assert_uint_gt(alice->skipping.report.decoded_pages, 0);
    free(frame.pages);
}

START_TEST(every_field_is_zero_its_maximum_and_one_off)
{
    Frame frame = {.memory = TPCGPU_MEMORY_DEVICE};
    for (Field field = 0; field < (_i <= 2 ? ZS_FIRST : FIELD_COUNT); field++)
        for (int which = 0; which < WRONG_VALUES; which++)
            damage_field(&frame, push_next_specimen(&frame, _i), field, which);
    assert_some_are_skipped(frame);
}
END_TEST

START_TEST(every_bit_is_flipped)
{
    Frame frame = {.memory = TPCGPU_MEMORY_DEVICE};
    const uint32_t used = get_field(&frame, push_next_specimen(&frame, _i), RDH_USED);
    for (uint32_t bit = 0; bit < 8 * used; bit++) {
        const uint32_t page = push_next_specimen(&frame, _i);
        page_bytes(&frame, page)[bit / 8] ^= 1 << bit % 8;
    }
    assert_some_are_skipped(frame);
}
END_TEST

/* A frame for each, so that every message is compared and every page is the last in its memory. */
START_TEST(every_field_on_either_side_of_a_cut)
{
    for (Field field = 0; field < FIELD_COUNT; field++)
        for (int which = 0; which < WRONG_VALUES; which++) {
            Frame frame = {.buffer_pages = 1, .memory = TPCGPU_MEMORY_DEVICE};
            push_cut_record(&frame, 1, 2, &MIXED_RECORD, 20);
            damage_field(&frame, _i, field, which);
            ck_assert_msg(judge_clusters(alice, &frame), "field %d, value %d: %s", field, which,
                          failure_message());
            free(frame.pages);
        }
}
END_TEST

START_TEST(random_damage_to_full_pages)
{
    Random random = {_i};
    const DigitList digits = busy_digits(_i);
    Frame frame = alice_frame(1 + _i % 4, digits);
    frame.buffer_pages = _i % 3;
    for (int round = 0; round < 4; round++) {
        for (uint32_t page = 0; page < frame.count; page++) {
            const uint32_t reach = random_below(&random, 2) ? 160 : PAGE_BYTES;
            if (random_below(&random, 3)) continue;
            page_bytes(&frame, page)[random_below(&random, reach)] = (uint8_t)random_bits(&random);
        }
        ASSERT_DONE(judge_clusters(alice, &frame));
    }
    free(frame.pages);
    free(digits.at);
}
END_TEST

void add_sweep_tests(Suite *suite)
{
    add_shared_test(add_raw_case(suite, "sweeps", ""), every_field_is_zero_its_maximum_and_one_off,
                    1, 5);
    TCase *large = add_raw_case(suite, "large sweeps", "large");
    tcase_add_loop_test(large, every_bit_is_flipped, 1, 5);
    tcase_add_loop_test(large, every_field_on_either_side_of_a_cut, 0, 2);
    tcase_add_loop_test(large, random_damage_to_full_pages, 0, 24);
}
