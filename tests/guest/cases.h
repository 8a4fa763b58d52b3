/* Every processor as a guest in someone else's process. Most tests loop over STEPS. */
#ifndef TPCGPU_TESTS_GUEST_CASES_H
#define TPCGPU_TESTS_GUEST_CASES_H

#include "pipeline/station.h"
#include "support/support.h"

/* These last for the whole suite. */
typedef enum SampleSize { EMPTY, SMALL, LARGE, SAMPLE_SIZES } SampleSize;
const Sample *sample(SampleSize size);
tpcgpu_detector *wired_detector(void);

/* A context on the back end under test. Sets struct_size and backend, and threads if that is 0. */
tpcgpu_context *open_guest(tpcgpu_context_options options);

/* With the small sample loaded. */
Station open_loaded(int step, tpcgpu_context *context, tpcgpu_memory memory);

/* The station, which has that sample loaded, must give its results. */
#define ASSERT_RUNS(station, size)                                                \
    do {                                                                          \
        ASSERT_OK(run_station(station));                                          \
        ck_assert_msg(has_results_of(station, sample(size)), "%s: wrong results", \
                      (station)->step->name);                                     \
    } while (0)

void assert_outputs_are_empty(const Station *station);

void add_allocator_tests(Suite *suite);
void add_limit_tests(Suite *suite);
void add_progress_tests(Suite *suite);
void add_stream_tests(Suite *suite);
void add_thread_tests(Suite *suite);
void add_host_mode_tests(Suite *suite);
void add_reuse_tests(Suite *suite);

#endif
