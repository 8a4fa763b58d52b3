/* Memory, handles and bad arguments. */
#include "tracker/tracking.h"

static Frame frame;
static Tracking expected;

/* An emulator's time goes with the detector's size. */
static void track_helices(void)
{
    frame = (Frame){.detector = is_short_run() ? other_tpc(12, 30) : NULL};
    for (int i = 0; i < 6; i++) {
        const Helix helix = {.direction = 5 + 7 * i, .pt = i - 2.5, .tan_lambda = 0.1 * (i + 1)};
        add_helix(&frame, &helix, ALICE_KILOGAUSS, i);
    }
    shuffle_rows(&frame, &(Random){1});
    expected = open_tracking(reference_context, TPCGPU_MEMORY_HOST, frame.detector);
    load_frame(&expected, &frame);
    ASSERT_OK(run_tracking(&expected));
    ck_assert_uint_eq(buffer_info(expected.output.tracks).length, 6);
}

static void forget_helices(void)
{
    close_tracking(&expected);
    free_frame(&frame);
}

static void assert_finds_helices(Tracking *tracking)
{
    load_frame(tracking, &frame);
    ASSERT_OK(run_tracking(tracking));
    assert_same_tracks(&tracking->output, &expected.output);
}

START_TEST(any_memory_serves_and_outputs_may_be_left_out)
{
    Tracking tracking = open_tracking(test_context, _i, frame.detector);
    assert_finds_helices(&tracking);
    tpcgpu_buffer **optional = _i % 2 ? &tracking.output.attachment : &tracking.output.extras;
    tpcgpu_buffer_destroy(*optional);
    *optional = NULL;
    assert_finds_helices(&tracking);
    close_tracking(&tracking);
}
END_TEST

START_TEST(any_number_of_threads_serves)
{
    static const uint32_t THREADS[] = {2, 7, 64};
    tpcgpu_context *context = open_context("cpu", THREADS[_i]);
    Tracking many = open_tracking(context, TPCGPU_MEMORY_HOST, NULL),
             one = open_tracking(reference_context, TPCGPU_MEMORY_HOST, NULL);
    load_frame(&many, small_frame());
    load_frame(&one, small_frame());
    ASSERT_OK(run_tracking(&many));
    ASSERT_OK(run_tracking(&one));
    assert_same_tracks(&many.output, &one.output);
    close_tracking(&many);
    close_tracking(&one);
    tpcgpu_context_destroy(context);
}
END_TEST

static tpcgpu_buffer **output_at(tpcgpu_tracks *output, int index)
{
    tpcgpu_buffer **const buffers[] = {&output->tracks, &output->hits, &output->attachment,
                                       &output->extras};
    return buffers[index];
}

START_TEST(a_wrapped_output_says_what_it_needs)
{
    const uint64_t needed = buffer_info(*output_at(&expected.output, _i)).length;
    Tracking tracking = open_tracking(test_context, _i % 3, frame.detector);
    tpcgpu_buffer **output = output_at(&tracking.output, _i);
    tpcgpu_buffer *small = rewrap(output, 4, needed - 1);
    load_frame(&tracking, &frame);
    ck_assert_int_eq(run_tracking(&tracking), TPCGPU_ERROR_CAPACITY);
    ck_assert_uint_eq(buffer_info(*output).needed, needed);
    ck_assert_uint_eq(buffer_info(tracking.output.tracks).length, 0);

    tpcgpu_buffer *exact = rewrap(output, 4, needed);
    assert_finds_helices(&tracking);
    close_tracking(&tracking);
    tpcgpu_buffer_destroy(small);
    tpcgpu_buffer_destroy(exact);
}
END_TEST

START_TEST(a_tracker_remembers_nothing)
{
    Tracking tracking = open_tracking(test_context, TPCGPU_MEMORY_DEVICE, NULL);
    ASSERT_OK(tpcgpu_tracker_set(tracking.tracker, "bz_kilogauss", 2));
    load_frame(&tracking, small_frame());
    ASSERT_OK(run_tracking(&tracking));
    ASSERT_OK(tpcgpu_tracker_set(tracking.tracker, "bz_kilogauss", ALICE_KILOGAUSS));
    assert_finds_helices(&tracking);

    load_frame(&tracking, &(Frame){0});
    ASSERT_OK(run_tracking(&tracking));
    ck_assert_uint_eq(buffer_info(tracking.output.tracks).length, 0);
    assert_finds_helices(&tracking);
    close_tracking(&tracking);
}
END_TEST

START_TEST(every_setting_changes_the_tracks)
{
    Tracking usual = open_tracking(reference_context, TPCGPU_MEMORY_HOST, NULL);
    load_frame(&usual, small_frame());
    ASSERT_OK(run_tracking(&usual));
    for (uint32_t i = 0; i < tpcgpu_setting_count(); i++) {
        const Setting setting = changed_setting(i, TPCGPU_FOR_TRACKER);
        if (!setting.name) continue;
        Tracking changed = open_tracking(test_context, TPCGPU_MEMORY_DEVICE, NULL);
        ASSERT_OK(tpcgpu_tracker_set(changed.tracker, setting.name, setting.value));
        load_frame(&changed, small_frame());
        ASSERT_OK(run_tracking(&changed));
        ck_assert_msg(!have_same_bytes(changed.output.tracks, usual.output.tracks),
                      "%s changes nothing", setting.name);
        close_tracking(&changed);
    }
    close_tracking(&usual);
}
END_TEST

START_TEST(wrong_counts_are_an_error)
{
    Tracking tracking = open_tracking(test_context, TPCGPU_MEMORY_DEVICE, frame.detector);
    load_frame(&tracking, &frame);
    ASSERT_OK(tpcgpu_buffer_resize(tracking.input.clusters, 5));
    ASSERT_FAILS(run_tracking(&tracking), TPCGPU_ERROR_DATA, "counts");
    ASSERT_OK(tpcgpu_buffer_resize(tracking.input.counts, 5));
    ASSERT_FAILS(run_tracking(&tracking), TPCGPU_ERROR_DATA, "5 cluster counts");
    assert_finds_helices(&tracking);
    close_tracking(&tracking);
}
END_TEST

START_TEST(wrong_arguments_are_named)
{
    const tpcgpu_status error = TPCGPU_ERROR_ARGUMENT;
    tpcgpu_tracks output = expected.output;
    output.attachment = expected.input.counts;
    ASSERT_FAILS(tpcgpu_tracker_run(expected.tracker, &expected.input, &output), error,
                 "output->attachment overlaps clusters->counts");
    output.hits = NULL;
    ASSERT_FAILS(tpcgpu_tracker_run(expected.tracker, &expected.input, &output), error,
                 "output->hits");
    ASSERT_FAILS(tpcgpu_tracker_run(expected.tracker, &expected.input, NULL), error, "is NULL");

    const tpcgpu_geometry only_pads = {
        .struct_size = sizeof only_pads, .sectors = 1, .rows = 1, .pads_per_row = &(uint16_t){9}};
    tpcgpu_detector *detector;
    tpcgpu_tracker *tracker;
    ASSERT_OK(tpcgpu_detector_create(&only_pads, &detector));
    ASSERT_FAILS(tpcgpu_tracker_create(test_context, detector, &tracker), error, "row_x_cm");
    ck_assert_ptr_null(tracker);
    tpcgpu_detector_destroy(detector);
}
END_TEST

void add_call_tests(Suite *suite)
{
    TCase *calls = add_case(suite, "calls", ""), *large = add_case(suite, "more calls", "large");
    tcase_add_unchecked_fixture(large, track_helices, forget_helices);
    tcase_add_unchecked_fixture(calls, track_helices, forget_helices);
    add_shared_test(calls, any_memory_serves_and_outputs_may_be_left_out, 0, 3);
    add_shared_test(calls, a_wrapped_output_says_what_it_needs, 0, 4);
    tcase_add_test(large, a_tracker_remembers_nothing);
    add_shared_test(calls, wrong_counts_are_an_error, 0, 1);
    tcase_add_test(calls, wrong_arguments_are_named);
    tcase_add_test(large, every_setting_changes_the_tracks);
    if (!strcmp(test_backend, "cpu"))
        tcase_add_loop_test(calls, any_number_of_threads_serves, 0, 3);
}
