/* Where plugins are found, and which are refused. */
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "plugins/plugins.h"

#define CPU_PLUGIN PLUGINS "/libtpcgpu_cpu.so"

/* An empty folder as the search path, and where it would have the cuda plugin. */
static char folder[100], plugin[200];

static void make_folder(void)
{
    reset_environment();
    snprintf(folder, sizeof folder, "/tmp/tpcgpu-plugins-XXXXXX");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    snprintf(plugin, sizeof plugin, "%s/libtpcgpu_cuda.so", folder);
    setenv("TPCGPU_BACKEND_PATH", folder, 1);
}

static void remove_folder(void)
{
    unlink(plugin);
    rmdir(folder);
}

static size_t size_of(const char *path)
{
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    return status.st_size;
}

static void install_start_of(const char *path, size_t bytes)
{
    char *data = allocate_zeroed(bytes, 1);
    FILE *from = fopen(path, "rb"), *to = fopen(plugin, "wb");
    ck_assert(from && to);
    ck_assert_uint_eq(fwrite(data, 1, fread(data, 1, bytes, from), to), bytes);
    fclose(from);
    fclose(to);
    free(data);
}

/* The message names the file and the cause, and "auto" goes on to the next back end. */
static void assert_passed_over(const char *cause)
{
    assert_refused("cuda", plugin);
    assert_refused("cuda", cause);
    char search[PATH_MAX];
    snprintf(search, sizeof search, "%s:" PLUGINS, folder);
    setenv("TPCGPU_BACKEND_PATH", search, 1);
    assert_opens("auto", "cpu:0");
    assert_refused("cuda", cause);
}

START_TEST(a_missing_plugin_is_named)
{
    assert_refused("cpu", "there is no libtpcgpu_cpu.so in TPCGPU_BACKEND_PATH");
    assert_refused("cpu", folder);
    for (uint32_t i = 0; tpcgpu_backend_name(i); i++)
        assert_refused("auto", tpcgpu_backend_name(i));
}

START_TEST(an_empty_entry_is_not_the_current_directory)
{
    char previous[PATH_MAX];
    ck_assert(getcwd(previous, sizeof previous) && !chdir(PLUGINS));
    setenv("TPCGPU_BACKEND_PATH", ":/nowhere::", 1);
    assert_refused("cpu", "there is no libtpcgpu_cpu.so");
    ck_assert(!chdir(previous));
    setenv("TPCGPU_BACKEND_PATH", ":/nowhere::" PLUGINS ":", 1);
    assert_opens("cpu", "cpu:0");
    setenv("TPCGPU_BACKEND_PATH", "", 1);
    assert_opens("cpu", "cpu:0");
}

START_TEST(a_truncated_plugin_is_refused)
{
    const size_t whole = size_of(CPU_PLUGIN), cuts[] = {0, 10, 64, 4096, whole / 2, whole - 1};
    install_start_of(CPU_PLUGIN, cuts[_i]);
    assert_passed_over("is truncated");
}

static const struct {
    const char *file, *cause;
} IMPOSTORS[] = {
    {IMPOSTOR_FOLDER "/cmake_install.cmake", "cannot be loaded"},
    {IMPOSTOR_FOLDER "/libNO_ENTRY.so", "is not a tpcgpu plugin"},
    {IMPOSTOR_FOLDER "/libNEWER.so", "has plugin version"},
    {IMPOSTOR_FOLDER "/libNEEDS_RUNTIME.so", "function_of_a_missing_runtime"},
    {IMPOSTOR_FOLDER "/libINCOMPLETE.so", "lacks a function"},
    {CPU_PLUGIN, "holds the back end 'cpu'"},
};

START_TEST(an_impostor_is_refused)
{
    install_start_of(IMPOSTORS[_i].file, size_of(IMPOSTORS[_i].file));
    assert_passed_over(IMPOSTORS[_i].cause);
}

void add_loading_tests(Suite *suite)
{
    TCase *loading = add_case(suite, "loading", NULL);
    tcase_add_checked_fixture(loading, make_folder, remove_folder);
    tcase_add_test(loading, a_missing_plugin_is_named);
    tcase_add_test(loading, an_empty_entry_is_not_the_current_directory);
    tcase_add_loop_test(loading, a_truncated_plugin_is_refused, 0, 6);
    tcase_add_loop_test(loading, an_impostor_is_refused, 0, COUNT(IMPOSTORS));
}
