#include "shell.h"

#include <ftw.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static char *folder;
static char printed[1 << 15];

static void enter_folder(void)
{
    char test[PATH_MAX];
    ck_assert(realpath("/proc/self/exe", test));
    *strrchr(test, '/') = '\0';
    setenv("TESTS", test, 1);
    folder = must_format("%s/tpcgpu-test-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
    ck_assert(mkdtemp(folder) && !chdir(folder));
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void leave_folder(void)
{
    ck_assert(!chdir("/") && !nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS));
    free(folder);
}

TCase *add_shell_case(Suite *suite, const char *name)
{
    TCase *test_case = add_case(suite, name, NULL);
    tcase_add_checked_fixture(test_case, enter_folder, leave_folder);
    return test_case;
}

const char *shell(int status, const char *format, ...)
{
    char line[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);

    char *script = must_format("exec 2>&1; export TPCGPU_BACKEND=%s\n"
                               "start() { exec " LAUNCHER " \"$TESTS/../bin/tpcgpu\" \"$@\"; }\n"
                               "tpcgpu() (start \"$@\")\n%s",
                               test_backend, line);
    FILE *pipe = popen(script, "r");
    free(script);
    ck_assert(pipe);
    printed[fread(printed, 1, sizeof printed - 1, pipe)] = '\0';
    const int result = pclose(pipe);
    ck_assert_msg(WIFEXITED(result) && WEXITSTATUS(result) == status &&
                      !strstr(printed, "Sanitizer") && !strstr(printed, "runtime error"),
                  "'%s' ended with %d, not %d: %.2000s", line, WEXITSTATUS(result), status,
                  printed);
    return printed;
}

void assert_printed(const char *text)
{
    ck_assert_msg(strstr(printed, text), "no '%s' in: %.2000s", text, printed);
}

double printed_number(const char *key)
{
    char label[64];
    const int length = snprintf(label, sizeof label, "\"%s\": ", key);
    assert_printed(label);
    return strtod(strstr(printed, label) + length, NULL);
}

char *printed_hash(const char *text)
{
    const char *key = strstr(text, "output_hash");
    ck_assert_msg(key, "no output_hash in: %.2000s", text);
    return must_format("%.31s", key);
}

void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    ck_assert(file && fputs(text, file) >= 0 && !fclose(file));
}

void write_array(const char *directory, const char *name, const NpyType *type, uint32_t columns,
                 const void *records, uint64_t length)
{
    Output output = {0};
    NpyWriter writer;
    ASSERT_DONE(npy_create(&writer, &output, directory, name, type, columns) &&
                npy_write(&writer, 0, records, length) && npy_finish(&writer) &&
                output_commit(&output));
    output_close(&output);
}

void write_raw_npy(const char *path, int version, const char *dictionary, const void *data,
                   size_t bytes)
{
    const uint32_t length = (uint32_t)strlen(dictionary) + 1;
    FILE *file = fopen(path, "wb");
    ck_assert(file);
    fprintf(file, NPY_MAGIC "%c%c", version, 0);
    fwrite(&length, version == 1 ? 2 : 4, 1, file);
    fprintf(file, "%s\n", dictionary);
    fwrite(data, 1, bytes, file);
    ck_assert(!fclose(file));
}

void simulate_frame(void)
{
    TpcSimulation simulation = tpc_preset("pp");
    simulation.time_bins = 16;
    simulation.sectors = 1 | 1 << 7 | UINT64_C(1) << 35;
    static tpcgpu_digit *digits;
    static uint64_t length;
    if (!digits) digits = simulated_digits(simulation, &length);
    write_array("frame", "digits.npy", &NPY_DIGIT, 0, digits, length);
}

tpcgpu_digit *frame_digits(uint64_t *length)
{
    simulate_frame();
    return load_records("frame/digits.npy", &NPY_DIGIT, length);
}
