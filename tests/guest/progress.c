/* The progress callback, and cancelling through it. */
#include <pthread.h>

#include "guest/cases.h"

typedef struct Watcher {
    pthread_t thread;
    int reports, cancelling_report; /* 0 for none */
    double first, last, longest_step;
    bool has_cancelled;
} Watcher;

static int32_t watch(void *user, double fraction)
{
    Watcher *watcher = user;
    ck_assert(pthread_equal(watcher->thread, pthread_self()));
    ck_assert(!watcher->has_cancelled);
    ck_assert(fraction >= watcher->last && fraction <= 1);
    if (!watcher->reports++) watcher->first = fraction;
    if (fraction - watcher->last > watcher->longest_step)
        watcher->longest_step = fraction - watcher->last;
    watcher->last = fraction;
    const bool cancels = watcher->reports == watcher->cancelling_report;
    watcher->has_cancelled = cancels && fraction < 1;
    return cancels;
}

static bool is_cancelled_at(const Station *station, Watcher *watcher, int report)
{
    *watcher = (Watcher){.thread = pthread_self(), .cancelling_report = report};
    const tpcgpu_status status = run_station(station);
    ck_assert_double_eq(watcher->first, 0);
    if (watcher->has_cancelled) {
        ASSERT_FAILS(status, TPCGPU_ERROR_CANCELLED, "cancelled");
        assert_outputs_are_empty(station);
    } else {
        ASSERT_OK(status);
        ck_assert_double_eq(watcher->last, 1);
        ck_assert(has_results_of(station, sample(SMALL)));
    }
    return watcher->has_cancelled;
}

START_TEST(a_call_reports_and_can_be_cancelled_half_way)
{
    Watcher watcher;
    tpcgpu_context *context =
        open_guest((tpcgpu_context_options){.threads = 1, .progress = watch, .user = &watcher});
    const Station station = open_loaded(_i, context, (_i + 2) % 3);
    ck_assert(is_cancelled_at(&station, &watcher, 1));
    is_cancelled_at(&station, &watcher, 2);
    ck_assert(!is_cancelled_at(&station, &watcher, 0));
    if (!strcmp(test_backend, "cpu")) ck_assert_int_gt(watcher.reports, 2);
    close_station(&station);
    tpcgpu_context_destroy(context);
}
END_TEST

START_TEST(a_handle_works_after_a_cancel_at_any_report)
{
    Watcher watcher;
    tpcgpu_context *context =
        open_guest((tpcgpu_context_options){.progress = watch, .user = &watcher});
    bool was_cancelled = true;
    for (int report = 1; was_cancelled; report += 1 + report / 16) {
        const Station station = open_loaded(_i / 2, context, 1 + _i % 2);
        was_cancelled = is_cancelled_at(&station, &watcher, report);
        ck_assert(!is_cancelled_at(&station, &watcher, 0));
        is_cancelled_at(&station, &watcher, report);
        ck_assert(!is_cancelled_at(&station, &watcher, 0));
        close_station(&station);
        ck_assert_uint_eq(bytes_held(context), 0);
    }
    tpcgpu_context_destroy(context);
}
END_TEST

START_TEST(a_frame_of_one_row_reports_within_it)
{
    enum { DIGIT_COUNT = 2000, BINS_APART = 128 };
    tpcgpu_digit digits[DIGIT_COUNT];
    for (uint32_t i = 0; i < DIGIT_COUNT; i++)
        digits[i] = (tpcgpu_digit){i * BINS_APART, 50, 0, 0, 9};
    Watcher watcher = {.thread = pthread_self()};
    tpcgpu_context *context =
        open_guest((tpcgpu_context_options){.threads = 1, .progress = watch, .user = &watcher});
    const Station station =
        open_station(step_named("clusterize"), context, NULL, TPCGPU_MEMORY_HOST);
    ASSERT_OK(tpcgpu_buffer_write(station.in.at[DIGITS], digits, DIGIT_COUNT));
    ASSERT_OK(run_station(&station));
    ck_assert_double_lt(watcher.longest_step, 0.2);
    close_station(&station);
    tpcgpu_context_destroy(context);
}
END_TEST

void add_progress_tests(Suite *suite)
{
    if (!strcmp(test_backend, "cpu"))
        tcase_add_test(add_case(suite, "long row", ""), a_frame_of_one_row_reports_within_it);
    add_shared_test(add_case(suite, "progress", ""), a_call_reports_and_can_be_cancelled_half_way,
                    0, STEP_COUNT);
    tcase_add_loop_test(add_case(suite, "every cancel", "large"),
                        a_handle_works_after_a_cancel_at_any_report, 0, 2 * STEP_COUNT);
}
