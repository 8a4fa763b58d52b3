/* What every suite uses. A suite defines make_suite(), and is run once for each back end. */
#ifndef TPCGPU_TESTS_SUPPORT_H
#define TPCGPU_TESTS_SUPPORT_H

#include <check.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <tpcgpu/tpcgpu.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

Suite *make_suite(void);

/* Adds a group of tests. Those tagged "large" are left out on emulated GPUs, under sanitizers in
 * CI, and with a forced instruction set. */
TCase *add_case(Suite *suite, const char *name, const char *tags);

/* An emulator takes a twentieth of a second for the smallest call. So where "large" is left out, it
 * has a short run. */
bool is_short_run(void);

/* Like tcase_add_loop_test(). In their short runs the two emulators take turns, and they swap them
 * if TPCGPU_EMULATOR_SEED is even. */
void add_shared_test(TCase *test_case, const TTest *test, int begin, int end);

/* The back end under test, and a context on it that lasts for the whole suite. */
extern const char *test_backend;
extern tpcgpu_context *test_context;

/* A CPU context with one thread and no vector extensions, whose bytes all others must equal. */
extern tpcgpu_context *reference_context;

/* A context whose memory starts out as garbage. `threads` may be 0. */
tpcgpu_context *open_context(const char *backend, uint32_t threads);

/* Of all kinds of memory. */
uint64_t bytes_held(const tpcgpu_context *context);

/* Lists end with a NULL name. */
typedef struct Setting {
    const char *name;
    double value;
} Setting;
#define SETTINGS(...) ((const Setting[]){__VA_ARGS__, {NULL, 0}})

/* Counts the calls on those contexts that took more memory than their bound. Any fails the
 * suite, so a test whose tracks share hits puts the count back. */
extern unsigned broken_bounds;

/* The setting at that index of the table, with a value that is not its default. The name is NULL if
 * `processor`, a TPCGPU_FOR_*, does not have it. */
Setting changed_setting(uint32_t index, uint32_t processor);

#define ASSERT_OK(call)                                                                  \
    do {                                                                                 \
        const tpcgpu_status assert_status = (call);                                      \
        ck_assert_msg(assert_status == TPCGPU_OK, "%s: %s", #call, tpcgpu_last_error()); \
    } while (0)

/* The call must fail with that status and a message that contains `text`. */
#define ASSERT_FAILS(call, status, text)                                                       \
    do {                                                                                       \
        const tpcgpu_status assert_status = (call);                                            \
        ck_assert_msg(assert_status == (status) && strstr(tpcgpu_last_error(), text),          \
                      "%s gave status %d, not %d with '%s': %s", #call, assert_status, status, \
                      text, tpcgpu_last_error());                                              \
    } while (0)

/* ---- Buffers. Each function asserts that it succeeds. ---- */

tpcgpu_buffer *new_buffer(tpcgpu_context *context, tpcgpu_record record, tpcgpu_memory memory);
tpcgpu_buffer *filled_buffer(tpcgpu_context *context, tpcgpu_record record, tpcgpu_memory memory,
                             const void *records, uint64_t length);
tpcgpu_buffer_info buffer_info(const tpcgpu_buffer *buffer);

/* A copy of the records, to be freed. `length` may be NULL. */
void *buffer_records(const tpcgpu_buffer *buffer, uint64_t *length);
void assert_same_bytes(const tpcgpu_buffer *actual, const tpcgpu_buffer *expected);
void assert_same_tracks(const tpcgpu_tracks *actual, const tpcgpu_tracks *expected);
bool have_same_bytes(const tpcgpu_buffer *left, const tpcgpu_buffer *right);
void assert_holds(const tpcgpu_buffer *buffer, const void *records, uint64_t length);

/* An empty buffer in the memory of `owner`, from that byte on. */
tpcgpu_buffer *wrap_inside(const tpcgpu_buffer *owner, uint64_t offset, tpcgpu_record record,
                           uint64_t capacity);

/* Puts in the place of `*buffer` one that wraps memory at that offset in the result, which is to be
 * destroyed. */
tpcgpu_buffer *rewrap(tpcgpu_buffer **buffer, uint64_t offset, uint64_t capacity);

tpcgpu_clusters empty_clusters(tpcgpu_context *context, tpcgpu_memory memory);
void destroy_clusters(tpcgpu_clusters clusters);
tpcgpu_tracks empty_tracks(tpcgpu_context *context, tpcgpu_memory memory);
void destroy_tracks(tpcgpu_tracks tracks);

/* ---- Data ---- */

/* Zeroed memory, to be freed. Never NULL, even for a count of 0. */
void *allocate_zeroed(size_t count, size_t size);

/* The path of a file of tests/data, unpacked. Valid until the next call. */
const char *data_path(const char *name);

/* `hex` is the start of the SHA-256, or all of it. */
void assert_sha256(const void *data, size_t bytes, const char *hex);

int compare_doubles(const void *left, const void *right);

/* O2's canonical order, of two clusters and within each row. */
int compare_canonically(const void *left, const void *right);
void sort_canonically(tpcgpu_cluster *clusters, const uint32_t *counts, size_t rows);

/* Seeded random numbers: start from (Random){seed}. */
typedef struct Random {
    uint64_t state;
} Random;
uint64_t random_bits(Random *random);
uint32_t random_below(Random *random, uint32_t limit);
double random_uniform(Random *random); /* in [0, 1) */

#endif
