/* The processor: its arguments, its memory, and bad lists. */
#include "tpc_fit/sample.h"

static Sample small_sample(void)
{
    Sample sample = new_sample(NULL, (Field){NOMINAL_BZ, NULL}, false);
    add_primaries(&sample, 4, 0.4, 100);
    close_sample(&sample);
    return sample;
}

static const char *spoil(Sample *sample, int fault)
{
    tpcgpu_track_hit *hit = &sample->hits[sample->tracks[2].first_hit + 5];
    sample->hits[sample->hit_count - 1].row = 255; /* a later fault, which must not be named */
    switch (fault) {
    case 0: return sample->counts[7]++, "the cluster counts sum to";
    case 1: return sample->tracks[1].n_hits = 65536, "track 1 has n_hits 65536";
    case 2: return sample->tracks[2].first_hit = UINT32_MAX, "track 2 has first_hit 4294967295";
    case 3: return hit->cluster = UINT32_MAX, "of track 2, names cluster 4294967295, but there";
    case 4: return hit->sector = 200, "which is not in the hit's sector 200";
    default: return *hit = hit[-3], "a duplicate: the track lists it twice";
    }
}

START_TEST(bad_lists_are_named)
{
    Sample sample = small_sample();
    const char *message = spoil(&sample, _i);
    Call call =
        open_call(test_context, _i % 2 ? TPCGPU_MEMORY_HOST : TPCGPU_MEMORY_DEVICE, &sample);
    ASSERT_FAILS(run_call(&call), TPCGPU_ERROR_DATA, message);
    ck_assert_uint_eq(buffer_info(call.output.tracks).length, 0);
    close_call(&call);
    free_sample(&sample);
}
END_TEST

START_TEST(lists_may_overlap_and_leave_gaps)
{
    Sample sample = small_sample();
    sample.tracks[0] = sample.tracks[3];
    sample.tracks[1] = (tpcgpu_track){.first_hit = UINT32_MAX, .ok = 1, .q_pt = NAN};
    Result result = fit_sample(&sample);
    ck_assert_uint_eq(result.tracks[2].first_hit, sample.tracks[0].n_hits);
    ck_assert(result.tracks[0].ok && result.tracks[0].q_pt == result.tracks[3].q_pt);
    free_result(&result);
    free_sample(&sample);
}
END_TEST

START_TEST(nothing_gives_nothing)
{
    Sample sample = new_sample(NULL, (Field){NOMINAL_BZ, NULL}, true);
    if (_i) start_list(&sample);
    close_sample(&sample);
    Result result = fit_sample(&sample);
    free_result(&result);
    free_sample(&sample);
}
END_TEST

START_TEST(host_memory_and_no_extras_change_nothing)
{
    Sample sample = small_sample();
    Call full = open_call(reference_context, TPCGPU_MEMORY_HOST, &sample);
    Call call = open_call(test_context, TPCGPU_MEMORY_HOST, &sample);
    ASSERT_OK(run_call(&full));
    ASSERT_OK(run_call(&call));
    assert_same_bytes(call.output.extras, full.output.extras);

    const uint64_t warm = bytes_held(test_context);
    tpcgpu_tracks output = call.output;
    output.extras = NULL;
    ASSERT_OK(tpcgpu_tpc_fitter_start(call.fitter, &call.clusters, &call.candidates, &output));
    ASSERT_OK(tpcgpu_tpc_fitter_wait(call.fitter));
    ck_assert_uint_eq(bytes_held(test_context), warm);
    assert_same_bytes(call.output.tracks, full.output.tracks);
    assert_same_bytes(call.output.hits, full.output.hits);
    close_call(&call);
    close_call(&full);
    free_sample(&sample);
}
END_TEST

START_TEST(an_output_one_record_short_says_what_it_needs)
{
    Sample sample = small_sample();
    Call full = open_call(reference_context, TPCGPU_MEMORY_HOST, &sample);
    Call call = open_call(test_context, _i / 3, &sample);
    ASSERT_OK(run_call(&full));
    tpcgpu_buffer **const outputs[] = {&call.output.tracks, &call.output.hits, &call.output.extras};
    tpcgpu_buffer **output = outputs[_i % 3];
    const uint64_t needed = _i % 3 == 1 ? sample.hit_count : sample.track_count;
    tpcgpu_buffer *small = rewrap(output, 4, needed - 1);
    ASSERT_FAILS(run_call(&call), TPCGPU_ERROR_CAPACITY, "needed");
    ck_assert_uint_eq(buffer_info(*output).needed, needed);
    ck_assert_uint_eq(buffer_info(call.output.tracks).length, 0);

    tpcgpu_buffer *exact = rewrap(output, 4, needed);
    ASSERT_OK(run_call(&call));
    assert_same_tracks(&call.output, &full.output);
    close_call(&call);
    close_call(&full);
    tpcgpu_buffer_destroy(small);
    tpcgpu_buffer_destroy(exact);
    free_sample(&sample);
}
END_TEST

START_TEST(bad_arguments)
{
    Sample sample = small_sample();
    Call call = open_call(test_context, TPCGPU_MEMORY_HOST, &sample);
    ASSERT_FAILS(tpcgpu_tpc_fitter_run(call.fitter, &call.clusters, NULL, &call.output),
                 TPCGPU_ERROR_ARGUMENT, "candidates");
    ASSERT_FAILS(
        tpcgpu_tpc_fitter_run(call.fitter, &call.clusters, &call.candidates, &call.candidates),
        TPCGPU_ERROR_ARGUMENT, "overlaps");
    call.output.attachment = new_buffer(test_context, TPCGPU_RECORD_U32, TPCGPU_MEMORY_HOST);
    ASSERT_FAILS(run_call(&call), TPCGPU_ERROR_ARGUMENT, "attachment must be NULL");
    close_call(&call);
    free_sample(&sample);

    const tpcgpu_geometry unplaced = {sizeof unplaced, 2, 1, .pads_per_row = (uint16_t[]){8}};
    tpcgpu_detector *detector;
    ASSERT_OK(tpcgpu_detector_create(&unplaced, &detector));
    ASSERT_FAILS(tpcgpu_tpc_fitter_create(test_context, detector, &call.fitter),
                 TPCGPU_ERROR_ARGUMENT, "places of the pads");
    tpcgpu_detector_destroy(detector);
}
END_TEST

void add_call_tests(Suite *suite)
{
    TCase *calls = add_case(suite, "calls", "");
    add_shared_test(calls, bad_lists_are_named, 0, 6);
    tcase_add_test(calls, lists_may_overlap_and_leave_gaps);
    tcase_add_loop_test(calls, nothing_gives_nothing, 0, 2);
    tcase_add_test(calls, host_memory_and_no_extras_change_nothing);
    add_shared_test(calls, an_output_one_record_short_says_what_it_needs, 0, 9);
    tcase_add_test(calls, bad_arguments);
}
