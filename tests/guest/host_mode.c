/* The host's floating-point mode and locale change nothing, and are left as they were. */
#include <fenv.h>
#include <locale.h>

#include "guest/cases.h"

/* The rounding mode, flushing to zero and the traps. */
#ifdef __x86_64__
enum { FLUSH_TO_ZERO = 0x8040 };
static unsigned control_bits(void) { return __builtin_ia32_stmxcsr(); }
static void set_control_bits(unsigned bits) { __builtin_ia32_ldmxcsr(bits); }
#else
enum { FLUSH_TO_ZERO = 1 << 24 };
static unsigned control_bits(void) { return __builtin_aarch64_get_fpcr(); }
static void set_control_bits(unsigned bits) { __builtin_aarch64_set_fpcr(bits); }
#endif

static unsigned enter_odd_mode(int rounding)
{
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(rounding);
    set_control_bits(control_bits() | FLUSH_TO_ZERO);
    feenableexcept(FE_ALL_EXCEPT);
    return control_bits();
}

static void leave_odd_mode(unsigned bits)
{
    const bool is_untouched = control_bits() == bits && !fetestexcept(FE_ALL_EXCEPT);
    fesetenv(FE_DFL_ENV);
    ck_assert(is_untouched);
}

START_TEST(results_do_not_depend_on_the_floating_point_mode)
{
    static const int ROUNDINGS[] = {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const Sample *small = sample(SMALL);
    const unsigned bits = enter_odd_mode(ROUNDINGS[_i / STEP_COUNT]);
    tpcgpu_detector *detector = create_wired_detector();
    tpcgpu_context *context = open_guest((tpcgpu_context_options){0});
    const Station station =
        open_station(&STEPS[_i % STEP_COUNT], context, detector, TPCGPU_MEMORY_HOST);
    const bool is_right =
        !load_sample(&station, small) && !run_station(&station) && has_results_of(&station, small);
    measure_input(&station);
    close_station(&station);
    tpcgpu_context_destroy(context);
    tpcgpu_detector_destroy(detector);
    leave_odd_mode(bits);
    ck_assert_msg(is_right, "%s", station.step->name);
}
END_TEST

START_TEST(a_setting_is_rounded_to_the_nearest)
{
    tpcgpu_its_fitter *fitter;
    double value;
    ASSERT_OK(tpcgpu_its_fitter_create(test_context, NULL, &fitter));
    const unsigned bits = enter_odd_mode(FE_DOWNWARD);
    MUST(tpcgpu_its_fitter_set(fitter, "bz_kilogauss", 0.1));
    MUST(tpcgpu_its_fitter_get(fitter, "bz_kilogauss", &value));
    leave_odd_mode(bits);
    ck_assert_double_eq(value, 0.1f);
    tpcgpu_its_fitter_destroy(fitter);
}
END_TEST

/* Like a GPU's runtime, it computes with floats as it likes. */
static void *allocate_inexactly(void *user, tpcgpu_memory memory, uint64_t bytes)
{
    (void)memory;
    *(volatile float *)user /= 3;
    void *data;
    return posix_memalign(&data, 256, bytes) ? NULL : data;
}

static void release_inexactly(void *user, tpcgpu_memory memory, void *data, uint64_t bytes)
{
    (void)memory, (void)bytes;
    *(volatile float *)user /= 3;
    free(data);
}

START_TEST(buffers_call_the_allocator_in_the_default_mode)
{
    float number = 1;
    tpcgpu_context *context = open_guest((tpcgpu_context_options){
        .allocate = allocate_inexactly, .release = release_inexactly, .user = &number});
    tpcgpu_buffer *buffer = new_buffer(context, TPCGPU_RECORD_BYTE, TPCGPU_MEMORY_HOST);
    const unsigned bits = enter_odd_mode(FE_DOWNWARD);
    MUST(tpcgpu_buffer_write(buffer, "a", 1));
    MUST(tpcgpu_buffer_resize(buffer, 100));
    MUST(tpcgpu_buffer_destroy(buffer));
    leave_odd_mode(bits);
    tpcgpu_context_destroy(context);
}
END_TEST

START_TEST(messages_do_not_depend_on_the_locale)
{
    setenv("LOCPATH", data_path("locales"), 1);
    ck_assert_ptr_nonnull(setlocale(LC_NUMERIC, "comma"));
    const Station station =
        open_loaded((int)(step_named("clusterize") - STEPS), test_context, TPCGPU_MEMORY_HOST);
    ASSERT_RUNS(&station, SMALL);
    ASSERT_FAILS(tpcgpu_clusterizer_set(station.processor, "peak_cut", 2.5), TPCGPU_ERROR_SETTING,
                 "is 2.5,");
    ((tpcgpu_digit *)buffer_info(station.in.at[DIGITS]).data)->charge = -0.25f;
    ASSERT_FAILS(run_station(&station), TPCGPU_ERROR_DATA, "is -0.25,");
    close_station(&station);
    ck_assert(uselocale((locale_t)0) == LC_GLOBAL_LOCALE);
    ck_assert_str_eq(localeconv()->decimal_point, ",");
    setlocale(LC_NUMERIC, "C");
    unsetenv("LOCPATH");
}
END_TEST

void add_host_mode_tests(Suite *suite)
{
    TCase *mode = add_case(suite, "host mode", "");
    add_shared_test(mode, results_do_not_depend_on_the_floating_point_mode, 0,
                    (is_short_run() ? 1 : 3) * STEP_COUNT);
    tcase_add_test(mode, a_setting_is_rounded_to_the_nearest);
    tcase_add_test(mode, buffers_call_the_allocator_in_the_default_mode);
    tcase_add_test(mode, messages_do_not_depend_on_the_locale);
}
