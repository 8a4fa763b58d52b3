/* Nothing of one frame shows in the next. */
#include "guest/cases.h"

static void run_sample(const Station *station, SampleSize size)
{
    ASSERT_OK(load_sample(station, sample(size)));
    ASSERT_RUNS(station, size);
}

START_TEST(an_empty_a_large_a_small_and_a_failed_frame_leave_no_trace)
{
    const Station station = open_station(&STEPS[_i], test_context, wired_detector(), _i % 3);
    run_sample(&station, EMPTY);
    run_sample(&station, LARGE);
    run_sample(&station, SMALL);
    spoil_input(&station);
    ck_assert_int_eq(run_station(&station), TPCGPU_ERROR_DATA);
    assert_outputs_are_empty(&station);
    run_sample(&station, SMALL);
    run_sample(&station, EMPTY);
    close_station(&station);
}
END_TEST

/* Counts have their length from the start. */
START_TEST(one_failed_call_tells_what_every_output_needs)
{
    static const char *const NAMES[] = {"track", "fit_tpc", "clusterize_labels"};
    Station station = open_loaded((int)(step_named(NAMES[_i]) - STEPS), test_context, _i % 3);
    const Buffers owning = station.out;
    Buffers empty = {0};
    for (Slot slot = 0; slot < SLOTS; slot++)
        if (owning.at[slot] && slot != COUNTS) {
            ASSERT_OK(tpcgpu_buffer_wrap(test_context, SLOT_RECORDS[slot], _i % 3, NULL, 0, 0,
                                         &empty.at[slot]));
            station.out.at[slot] = empty.at[slot];
        }
    ck_assert_int_eq(run_station(&station), TPCGPU_ERROR_CAPACITY);
    station.out = owning;
    ASSERT_RUNS(&station, SMALL);
    for (Slot slot = 0; slot < SLOTS; slot++)
        if (empty.at[slot]) {
            ck_assert_uint_eq(buffer_info(empty.at[slot]).needed,
                              buffer_info(owning.at[slot]).length);
            tpcgpu_buffer_destroy(empty.at[slot]);
        }
    close_station(&station);
}
END_TEST

START_TEST(nothing_gives_nothing)
{
    const Sample *empty = sample(EMPTY);
    const Slot slots[] = {PAGES, DIGITS, CLUSTERS, TRACKS, HITS, ATTACHMENT, ROADS, ITS_TRACKS};
    for (size_t i = 0; i < COUNT(slots); i++) ck_assert_uint_eq(empty->at[slots[i]].length, 0);
}
END_TEST

void add_reuse_tests(Suite *suite)
{
    TCase *reuse = add_case(suite, "reuse", "");
    add_shared_test(reuse, an_empty_a_large_a_small_and_a_failed_frame_leave_no_trace, 0,
                    STEP_COUNT);
    add_shared_test(reuse, one_failed_call_tells_what_every_output_needs, 0, 3);
    tcase_add_test(reuse, nothing_gives_nothing);
}
