/* A caller's allocator, which counts and can fail. */
#include "guest/cases.h"

enum { MOST_BLOCKS = 256 };

/* Takes its memory from buffers of the suite's context, so it serves any back end. The callbacks
 * must not call the library on their own context, and do not. */
typedef struct Allocator {
    int calls, failing_call;
    uint64_t largest_block; /* or 0 */
    tpcgpu_buffer *blocks[MOST_BLOCKS];
} Allocator;

static void *allocate(void *user, tpcgpu_memory memory, uint64_t bytes)
{
    Allocator *allocator = user;
    if (++allocator->calls == allocator->failing_call) return NULL;
    if (allocator->largest_block && bytes > allocator->largest_block) return NULL;
    tpcgpu_buffer **block = allocator->blocks;
    while (*block) block++;
    *block = new_buffer(test_context, TPCGPU_RECORD_BYTE, memory);
    ASSERT_OK(tpcgpu_buffer_resize(*block, bytes));
    return buffer_info(*block).data;
}

static void release(void *user, tpcgpu_memory memory, void *data, uint64_t bytes)
{
    tpcgpu_buffer **block = ((Allocator *)user)->blocks;
    while (!*block || buffer_info(*block).data != data) block++;
    ck_assert_int_eq(buffer_info(*block).memory, memory);
    ck_assert_uint_eq(buffer_info(*block).length, bytes);
    ASSERT_OK(tpcgpu_buffer_destroy(*block));
    *block = NULL;
}

static tpcgpu_context *open_on(Allocator *allocator)
{
    return open_guest(
        (tpcgpu_context_options){.allocate = allocate, .release = release, .user = allocator});
}

static void close_all(tpcgpu_context *context, const Station *station, const Allocator *allocator)
{
    tpcgpu_context_destroy(context);
    close_station(station);
    for (int i = 0; i < MOST_BLOCKS; i++) ck_assert_ptr_null(allocator->blocks[i]);
}

static uint64_t bytes_lent(const Allocator *allocator)
{
    uint64_t bytes = 0;
    for (int i = 0; i < MOST_BLOCKS; i++)
        if (allocator->blocks[i]) bytes += buffer_info(allocator->blocks[i]).length;
    return bytes;
}

/* Whether the call came to its k-th allocation, which then fails. */
static bool fails_at(const Station *station, Allocator *allocator, int k)
{
    allocator->failing_call = allocator->calls + k;
    const tpcgpu_status status = run_station(station);
    const bool has_failed = allocator->calls >= allocator->failing_call;
    allocator->failing_call = 0;
    if (has_failed) {
        ASSERT_FAILS(status, TPCGPU_ERROR_MEMORY, "out of");
        assert_outputs_are_empty(station);
    } else {
        ASSERT_OK(status);
        ck_assert(has_results_of(station, sample(SMALL)));
    }
    return has_failed;
}

/* Each call gets an allocation further than the last, unless that was not kept. */
static void fail_until_warm(const Station *station, Allocator *allocator)
{
    ck_assert(fails_at(station, allocator, 1));
    uint64_t lent = bytes_lent(allocator);
    for (int k = 2; fails_at(station, allocator, k); lent = bytes_lent(allocator))
        k = bytes_lent(allocator) > lent ? 2 : k + 1;
}

START_TEST(a_cold_call_survives_failures_and_a_warm_one_allocates_nothing)
{
    Allocator allocator = {0};
    tpcgpu_context *context = open_on(&allocator);
    const Station station = open_loaded(_i, context, _i % 3);
    fail_until_warm(&station, &allocator);
    ck_assert(!fails_at(&station, &allocator, 1));
    ck_assert_uint_eq(bytes_held(context), bytes_lent(&allocator));
    close_all(context, &station, &allocator);
}
END_TEST

START_TEST(the_kth_allocation_may_fail_for_every_k)
{
    bool has_failed = true;
    for (int k = 1; has_failed; k++) {
        Allocator allocator = {0};
        tpcgpu_context *context = open_on(&allocator);
        const Station station = open_loaded(_i / 3, context, _i % 3);
        has_failed = fails_at(&station, &allocator, k);
        ASSERT_RUNS(&station, SMALL);
        close_all(context, &station, &allocator);
    }
}
END_TEST

START_TEST(an_allocation_may_fail_while_memory_grows)
{
    for (int k = 1;; k++) {
        Allocator allocator = {0};
        tpcgpu_context *context = open_on(&allocator);
        const Station station = open_loaded(_i, context, (_i + 1) % 3);
        ASSERT_RUNS(&station, SMALL);
        ASSERT_OK(load_sample(&station, sample(LARGE)));
        allocator.failing_call = allocator.calls + k;
        const tpcgpu_status status = run_station(&station);
        const bool has_failed = allocator.calls >= allocator.failing_call;
        ck_assert_int_eq(status, has_failed ? TPCGPU_ERROR_MEMORY : TPCGPU_OK);
        allocator.failing_call = 0;
        ASSERT_OK(load_sample(&station, sample(SMALL)));
        ASSERT_RUNS(&station, SMALL);
        close_all(context, &station, &allocator);
        if (!has_failed) break;
    }
}
END_TEST

/* A GPU needs memory for every stretch of time that has a digit. */
START_TEST(a_frame_that_is_too_large_does_not_spoil_the_next)
{
    enum { DIGIT_COUNT = 3000 };
    Allocator allocator = {.largest_block = 40 << 20};
    tpcgpu_context *context = open_on(&allocator);
    const Station station =
        open_station(step_named("clusterize"), context, NULL, TPCGPU_MEMORY_DEVICE);
    tpcgpu_digit digits[DIGIT_COUNT];
    for (uint32_t step = 1000; step > 0; step /= 100) {
        for (uint32_t i = 0; i < DIGIT_COUNT; i++)
            digits[i] = (tpcgpu_digit){i % 250 * step, 50, (uint8_t)(i / 250), 0, 9};
        ASSERT_OK(tpcgpu_buffer_write(station.in.at[DIGITS], digits, DIGIT_COUNT));
        const tpcgpu_status status = run_station(&station);
        if (step == 1000 && status == TPCGPU_ERROR_MEMORY) continue;
        ASSERT_OK(status);
        ck_assert_uint_eq(buffer_info(station.out.at[CLUSTERS]).length, DIGIT_COUNT);
    }
    close_all(context, &station, &allocator);
}
END_TEST

/* Sorting out a page that comes twice takes memory of its own. */
START_TEST(an_allocation_may_fail_while_pages_are_skipped)
{
    Allocator allocator = {0};
    tpcgpu_context *context = open_on(&allocator);
    const Station station = open_loaded(_i, context, TPCGPU_MEMORY_PINNED);
    tpcgpu_buffer *pages = station.in.at[PAGES];
    const uint64_t count = buffer_info(pages).length;
    ASSERT_OK(tpcgpu_buffer_resize(pages, count + 1));
    tpcgpu_page *page = buffer_info(pages).data;
    page[count] = page[0];
    ASSERT_OK(station.step->kind->set(station.processor, "skip_bad_pages", 1));
    fail_until_warm(&station, &allocator);
    close_all(context, &station, &allocator);
}
END_TEST

void add_allocator_tests(Suite *suite)
{
    TCase *allocator = add_case(suite, "allocator", "");
    add_shared_test(allocator, a_cold_call_survives_failures_and_a_warm_one_allocates_nothing, 0,
                    STEP_COUNT);
    add_shared_test(allocator, an_allocation_may_fail_while_pages_are_skipped, 0, 2);
    tcase_add_test(allocator, a_frame_that_is_too_large_does_not_spoil_the_next);
    TCase *every = add_case(suite, "every allocation", "large");
    tcase_add_loop_test(every, the_kth_allocation_may_fail_for_every_k, 0, 3 * STEP_COUNT);
    tcase_add_loop_test(every, an_allocation_may_fail_while_memory_grows, 0, STEP_COUNT);
}
