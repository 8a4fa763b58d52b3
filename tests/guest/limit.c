/* Bounds on memory, and the limit. The other suites check the bounds of their own calls too. */
#include "guest/cases.h"

static tpcgpu_memory_bound bound_of(const Station *station, tpcgpu_call_size size)
{
    tpcgpu_memory_bound bound = {.struct_size = sizeof bound};
    ASSERT_OK(station->step->kind->bound(station->processor, &size, &bound));
    ck_assert_uint_eq(bound.total_bytes, bound.scratch_bytes[0] + bound.scratch_bytes[1] +
                                             bound.scratch_bytes[2] + bound.output_bytes);
    return bound;
}

/* Takes all but that many bytes of what the limit leaves. */
static tpcgpu_buffer *leave_only(tpcgpu_context *context, uint64_t limit, uint64_t bytes)
{
    tpcgpu_buffer *ballast = new_buffer(context, TPCGPU_RECORD_BYTE, TPCGPU_MEMORY_HOST);
    ASSERT_OK(tpcgpu_buffer_resize(ballast, limit - bytes_held(context) - bytes));
    return ballast;
}

/* The bound of the small sample, with the bytes of its input. */
static uint64_t enough_for(int step, tpcgpu_memory memory)
{
    tpcgpu_context *context = open_guest((tpcgpu_context_options){0});
    const Station station = open_loaded(step, context, memory);
    const uint64_t bytes =
        bound_of(&station, measure_input(&station)).total_bytes + bytes_held(context);
    close_station(&station);
    tpcgpu_context_destroy(context);
    return bytes;
}

START_TEST(a_call_runs_within_its_bound_and_is_refused_below_it)
{
    const uint64_t limit = enough_for(_i, _i % 3);
    tpcgpu_context *context = open_guest((tpcgpu_context_options){.memory_limit_bytes = limit});
    const Station station = open_loaded(_i, context, _i % 3);
    const tpcgpu_memory_bound bound = bound_of(&station, measure_input(&station));

    tpcgpu_buffer *ballast = leave_only(context, limit, bound.total_bytes - bound.output_bytes);
    const uint64_t held = bytes_held(context);
    ASSERT_FAILS(start_station(&station), TPCGPU_ERROR_MEMORY, "an input of this size may need");
    if (!station.in.at[ARCHIVE])
        ck_assert_uint_eq(bytes_held(context), held); /* it reads the head */
    tpcgpu_buffer_destroy(ballast);

    ASSERT_RUNS(&station, SMALL);
    ASSERT_OK(start_station(&station));
    ASSERT_OK(wait_station(&station));
    close_station(&station);
    ck_assert_uint_eq(bytes_held(context), 0);
    tpcgpu_context_destroy(context);
}
END_TEST

START_TEST(bounds_grow_with_the_size_and_do_not_overflow)
{
    const Station station =
        open_station(&STEPS[_i], test_context, wired_detector(), TPCGPU_MEMORY_HOST);
    const uint64_t held = bytes_held(test_context);
    uint64_t last = 0;
    for (int power = -1; power <= 40; power++) {
        const uint64_t n = power < 0 ? 0 : UINT64_C(1) << power;
        tpcgpu_call_size size = {sizeof size,       n, n, n, n, n, n, n, n, n, TPCGPU_MEMORY_HOST,
                                 TPCGPU_MEMORY_HOST};
        const uint64_t bytes = bound_of(&station, size).total_bytes;
        ck_assert_msg(bytes >= last && bytes < UINT64_C(1) << 62, "%s at 2^%d", station.step->name,
                      power);
        last = bytes;
        size.input_memory = size.output_memory = TPCGPU_MEMORY_DEVICE;
        ck_assert_uint_le(bound_of(&station, size).total_bytes, bytes);
    }
    ck_assert_uint_eq(bytes_held(test_context), held);

    tpcgpu_memory_bound bound = {.struct_size = sizeof bound};
    const tpcgpu_call_size size = {.struct_size = sizeof size, .pages = UINT64_MAX};
    ASSERT_FAILS(station.step->kind->bound(station.processor, &size, &bound), TPCGPU_ERROR_ARGUMENT,
                 "size->pages");
    close_station(&station);
}
END_TEST

START_TEST(a_started_call_keeps_its_share_of_the_limit)
{
    const int step = (int)(step_named("fit_its") - STEPS);
    const uint64_t limit = enough_for(step, TPCGPU_MEMORY_DEVICE) + 1000;
    tpcgpu_context *context = open_guest((tpcgpu_context_options){.memory_limit_bytes = limit});
    const Station station = open_loaded(step, context, TPCGPU_MEMORY_DEVICE);
    tpcgpu_buffer *other = new_buffer(context, TPCGPU_RECORD_BYTE, TPCGPU_MEMORY_HOST);
    ASSERT_OK(start_station(&station));
    ASSERT_FAILS(tpcgpu_buffer_resize(other, 1001), TPCGPU_ERROR_MEMORY, "leaves 1000");
    ASSERT_OK(tpcgpu_buffer_resize(other, 1000));
    ASSERT_OK(wait_station(&station));
    ck_assert(has_results_of(&station, sample(SMALL)));
    tpcgpu_buffer_destroy(other);
    close_station(&station);
    tpcgpu_context_destroy(context);
}
END_TEST

/* The second call needs arrays that the first did not, and only the first's make room for them. */
START_TEST(scratch_memory_of_an_earlier_call_gives_way)
{
    enum { LIMIT = 1 << 30 };
    tpcgpu_context *context = open_guest((tpcgpu_context_options){.memory_limit_bytes = LIMIT});
    const Station first =
        open_station(step_named("compress_o2"), context, NULL, TPCGPU_MEMORY_DEVICE);
    const Station second =
        open_station_beside(&first, step_named("compress_o2_tracks"), context, TPCGPU_MEMORY_HOST);
    Sample many = sample_of_lines(reference_context, 3000);
    ASSERT_OK(load_sample(&first, &many));
    ASSERT_OK(load_sample(&second, sample(SMALL)));
    ASSERT_OK(run_station(&first));

    tpcgpu_buffer *ballast = leave_only(context, LIMIT, 0);
    ASSERT_RUNS(&second, SMALL);
    ck_assert_uint_lt(bytes_held(context), LIMIT);
    tpcgpu_buffer_destroy(ballast);
    free_sample(&many);
    close_station(&second);
    close_station(&first);
    tpcgpu_context_destroy(context);
}
END_TEST

void add_limit_tests(Suite *suite)
{
    TCase *limit = add_case(suite, "limit", "");
    add_shared_test(limit, a_call_runs_within_its_bound_and_is_refused_below_it, 0, STEP_COUNT);
    tcase_add_loop_test(limit, bounds_grow_with_the_size_and_do_not_overflow, 0, STEP_COUNT);
    tcase_add_test(limit, a_started_call_keeps_its_share_of_the_limit);
    tcase_add_test(add_case(suite, "giving way", "large"),
                   scratch_memory_of_an_earlier_call_gives_way);
}
