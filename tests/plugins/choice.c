/* Which back end a context gets, from its options and the environment. */
#include <stdio.h>
#include <unistd.h>

#include "plugins/plugins.h"

void reset_environment(void)
{
    unsetenv("TPCGPU_BACKEND");
    unsetenv("TPCGPU_BACKEND_PATH");
    unsetenv("TPCGPU_THREADS");
    unsetenv("TPCGPU_CPU_ISA");
    setenv("CUDA_VISIBLE_DEVICES", "-1", 1);
    setenv("HIP_VISIBLE_DEVICES", "-1", 1);
}

void assert_refused(const char *backend, const char *text)
{
    const tpcgpu_context_options options = {.struct_size = sizeof options, .backend = backend};
    tpcgpu_context *context = test_context;
    ASSERT_FAILS(tpcgpu_context_create(&options, &context), TPCGPU_ERROR_BACKEND, text);
    ck_assert_ptr_null(context);
}

static void assert_described(tpcgpu_context *context, const char *text)
{
    tpcgpu_context_info info = {.struct_size = sizeof info};
    ASSERT_OK(tpcgpu_context_describe(context, &info));
    char description[400];
    snprintf(description, sizeof description, "%s:%u %s", info.backend, info.device,
             info.device_name);
    ASSERT_OK(tpcgpu_context_destroy(context));
    ck_assert_msg(strstr(description, text), "'%s' lacks '%s'", description, text);
}

void assert_opens(const char *backend, const char *text)
{
    const tpcgpu_context_options options = {.struct_size = sizeof options, .backend = backend};
    tpcgpu_context *context;
    ASSERT_OK(tpcgpu_context_create(&options, &context));
    assert_described(context, text);
}

/* It comes first, since a GPU's runtime would print when it is first loaded. */
START_TEST(auto_takes_the_cpu_quietly)
{
    FILE *printed = tmpfile();
    ck_assert_ptr_nonnull(printed);
    const int standard_error = dup(STDERR_FILENO);
    dup2(fileno(printed), STDERR_FILENO);
    tpcgpu_context *context;
    const tpcgpu_status status = tpcgpu_context_create(NULL, &context);
    dup2(standard_error, STDERR_FILENO);
    close(standard_error);
    const off_t bytes = lseek(fileno(printed), 0, SEEK_END);
    fclose(printed);

    ASSERT_OK(status);
    assert_described(context, "cpu:0");
    ck_assert_int_eq(bytes, 0);
    assert_opens("auto", "cpu:0");
}

static void count_reasons(void *user, tpcgpu_log_level level, const char *message)
{
    *(int *)user += level == TPCGPU_LOG_INFO && strstr(message, "is not usable: ");
}

START_TEST(auto_logs_what_it_passes_over)
{
    int reasons = 0;
    const tpcgpu_context_options options = {
        .struct_size = sizeof options, .log = count_reasons, .user = &reasons};
    tpcgpu_context *context;
    ASSERT_OK(tpcgpu_context_create(&options, &context));
    assert_described(context, "cpu:0");
    ck_assert_int_eq(reasons, 2);
}

/* A plugin that was built must load, and get as far as asking its runtime. */
START_TEST(a_named_gpu_never_falls_back)
{
    const char *name = tpcgpu_backend_name(_i);
    char path[4096], text[100];
    snprintf(path, sizeof path, PLUGINS "/libtpcgpu_%s.so", name);
    snprintf(text, sizeof text, "back end %s is not usable: %s", name,
             access(path, F_OK) ? "there is no libtpcgpu_" : "no driver or no device");
    assert_refused(name, text);
    setenv("TPCGPU_BACKEND", name, 1);
    assert_refused(NULL, text);
}

START_TEST(the_argument_wins_over_the_variable)
{
    setenv("TPCGPU_BACKEND", "emu64", 1);
    assert_opens(NULL, "emu64:0");
    assert_opens("", "emu64:0");
    assert_opens("cpu", "cpu:0");
    assert_opens("auto", "cpu:0");
    setenv("TPCGPU_BACKEND", "", 1);
    assert_opens(NULL, "cpu:0");
}

START_TEST(a_device_is_chosen_by_number)
{
    assert_opens("cpu:0", "cpu:0");
    assert_opens("emu64:0", "emu64:0");
    assert_refused("cpu:1", "no device 1");
    assert_refused("emu64:7", "no device 7");
    assert_refused("auto:1", "no device 1");
}

static const char *const MISSPELT[] = {"gpu",    "CPU", "cpu ",           "cpu:",  "cpu:-1",
                                       "cpu:0x", ":0",  "cpu:4294967296", "../cpu"};

START_TEST(a_misspelt_choice_lists_the_right_ones)
{
    assert_refused(MISSPELT[_i], "use cpu, cuda, hip or auto");
    assert_refused(MISSPELT[_i], MISSPELT[_i]);
}

START_TEST(threads_come_from_the_options_or_the_variable)
{
    setenv("TPCGPU_THREADS", "5", 1);
    assert_opens("cpu", " 5 threads");
    assert_described(open_context("cpu", 2), " 2 threads");
    static const char *const wrong[] = {"0", "-2", "two", "2.5"};
    for (size_t i = 0; i < COUNT(wrong); i++) {
        setenv("TPCGPU_THREADS", wrong[i], 1);
        assert_refused("cpu", "TPCGPU_THREADS");
        assert_refused("auto", "TPCGPU_THREADS");
    }
}

static void assert_instruction_set(const char *name, bool is_there)
{
    setenv("TPCGPU_CPU_ISA", name, 1);
    if (is_there) assert_opens("cpu", name);
    else assert_refused("cpu", "which this processor lacks");
}

START_TEST(an_instruction_set_can_be_forced)
{
    bool has_avx2 = false, has_avx512 = false;
#if defined(__x86_64__)
    has_avx2 = __builtin_cpu_supports("avx2");
    has_avx512 = __builtin_cpu_supports("avx512bw");
#endif
    assert_opens("cpu", has_avx512 ? "avx512" : has_avx2 ? "avx2" : "baseline");
    assert_instruction_set("baseline", true);
    assert_instruction_set("avx2", has_avx2);
    assert_instruction_set("avx512", has_avx512);
    setenv("TPCGPU_CPU_ISA", "sse9", 1);
    assert_refused("cpu", "TPCGPU_CPU_ISA is 'sse9'");
}

Suite *make_suite(void)
{
    Suite *suite = suite_create("plugins");
    TCase *choice = add_case(suite, "choice", NULL);
    tcase_add_checked_fixture(choice, reset_environment, NULL);
    tcase_add_test(choice, auto_takes_the_cpu_quietly);
    tcase_add_test(choice, auto_logs_what_it_passes_over);
    tcase_add_loop_test(choice, a_named_gpu_never_falls_back, 0, 2);
    tcase_add_test(choice, the_argument_wins_over_the_variable);
    tcase_add_test(choice, a_device_is_chosen_by_number);
    tcase_add_loop_test(choice, a_misspelt_choice_lists_the_right_ones, 0, COUNT(MISSPELT));
    tcase_add_test(choice, threads_come_from_the_options_or_the_variable);
    tcase_add_test(choice, an_instruction_set_can_be_forced);
    add_loading_tests(suite);
    return suite;
}
