#include "guest/cases.h"

const Sample *sample(SampleSize size)
{
    static const uint32_t LINES[SAMPLE_SIZES] = {0, 2, 24};
    static Sample samples[SAMPLE_SIZES];
    if (!samples[size].at[COUNTS].records) {
        samples[size] = sample_of_lines(reference_context, LINES[size]);
        ck_assert_uint_eq(samples[size].at[TRACKS].length, LINES[size]);
    }
    return &samples[size];
}

tpcgpu_detector *wired_detector(void)
{
    static tpcgpu_detector *detector;
    if (!detector) detector = create_wired_detector();
    return detector;
}

tpcgpu_context *open_guest(tpcgpu_context_options options)
{
    options.struct_size = sizeof options;
    options.backend = test_backend;
    if (!options.threads) options.threads = 2;
    tpcgpu_context *context;
    MUST(tpcgpu_context_create(&options, &context));
    return context;
}

Station open_loaded(int step, tpcgpu_context *context, tpcgpu_memory memory)
{
    const Station station = open_station(&STEPS[step], context, wired_detector(), memory);
    MUST(load_sample(&station, sample(SMALL)));
    return station;
}

void assert_outputs_are_empty(const Station *station)
{
    for (Slot slot = 0; slot < SLOTS; slot++)
        if (station->out.at[slot]) ck_assert_uint_eq(buffer_info(station->out.at[slot]).length, 0);
}

Suite *make_suite(void)
{
    Suite *suite = suite_create("guest");
    add_allocator_tests(suite);
    add_limit_tests(suite);
    add_progress_tests(suite);
    add_stream_tests(suite);
    add_thread_tests(suite);
    add_host_mode_tests(suite);
    add_reuse_tests(suite);
    return suite;
}
