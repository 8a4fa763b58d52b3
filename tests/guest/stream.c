/* Work is ordered after what the caller has queued in its stream. */
#include <dlfcn.h>
#include <unistd.h>

#include "guest/cases.h"

typedef void Callback(void *stream, int status, void *user);
typedef int AddCallback(void *stream, Callback *callback, void *user, unsigned flags);

typedef struct Copy {
    void *to;
    const void *from;
    uint64_t bytes;
} Copy;

static void copy_on_host(void *stream, int status, void *user)
{
    (void)stream, (void)status;
    const Copy *copy = user;
    memcpy(copy->to, copy->from, copy->bytes);
}

static void dawdle(void *stream, int status, void *user)
{
    (void)stream, (void)status, (void)user;
    usleep(20000);
}

/* From the runtime that the plugin has loaded. */
static void *runtime_function(const char *library, const char *name)
{
    void *function = dlsym(dlopen(library, RTLD_NOW), name);
    ck_assert_msg(function, "there is no %s in %s", name, library);
    return function;
}

/* `copy` happens long after this returns, and its source is pinned. */
static void queue_late(void *stream, Copy *copy, tpcgpu_memory memory)
{
    if (!stream) {
        copy_on_host(NULL, 0, copy);
        return;
    }
    const bool is_cuda = !strcmp(test_backend, "cuda"), is_hip = !strcmp(test_backend, "hip");
    AddCallback *add_callback;
    if (is_cuda) *(void **)&add_callback = runtime_function("libcuda.so.1", "cuStreamAddCallback");
    else if (is_hip)
        *(void **)&add_callback = runtime_function("libamdhip64.so", "hipStreamAddCallback");
    else add_callback = *(AddCallback **)stream; /* the emulator's streams begin with it */
    if (is_cuda || is_hip) ck_assert_int_eq(add_callback(stream, dawdle, NULL, 0), 0);

    if (memory == TPCGPU_MEMORY_DEVICE && (is_cuda || is_hip)) {
        int (*upload)(void *to, const void *from, size_t bytes, void *stream);
        *(void **)&upload = is_cuda ? runtime_function("libcuda.so.1", "cuMemcpyHtoDAsync_v2")
                                    : runtime_function("libamdhip64.so", "hipMemcpyHtoDAsync");
        ck_assert_int_eq(upload(copy->to, copy->from, copy->bytes, stream), 0);
    } else {
        ck_assert_int_eq(add_callback(stream, copy_on_host, copy, 0), 0);
    }
}

static void *stream_of(const tpcgpu_context *context)
{
    tpcgpu_context_info info = {.struct_size = sizeof info};
    ASSERT_OK(tpcgpu_context_describe(context, &info));
    return info.stream;
}

static void fill_with_garbage(tpcgpu_buffer *buffer)
{
    const tpcgpu_buffer_info info = buffer_info(buffer);
    void *garbage = memset(allocate_zeroed(info.length, info.record_bytes), 0xEE,
                           info.length * info.record_bytes);
    ASSERT_OK(tpcgpu_buffer_write(buffer, garbage, info.length));
    free(garbage);
}

/* The handle is warm, since an allocation would wait for the stream and hide a fault. */
START_TEST(the_input_may_be_filled_in_the_stream_just_before_the_call)
{
    const tpcgpu_memory memory = _i < STEP_COUNT ? TPCGPU_MEMORY_DEVICE : TPCGPU_MEMORY_PINNED;
    void *stream = stream_of(test_context);
    tpcgpu_context *context = open_guest((tpcgpu_context_options){.stream = stream});
    ck_assert_ptr_eq(stream_of(context), stream);
    const Station source = open_loaded(_i % STEP_COUNT, test_context, TPCGPU_MEMORY_PINNED);
    const Station station = open_loaded(_i % STEP_COUNT, context, memory);
    ASSERT_RUNS(&station, SMALL);

    for (Slot slot = 0; slot < SLOTS; slot++) {
        if (station.in.at[slot]) fill_with_garbage(station.in.at[slot]);
        if (station.out.at[slot]) fill_with_garbage(station.out.at[slot]);
    }
    Copy copies[SLOTS];
    for (Slot slot = 0; slot < SLOTS; slot++) {
        if (!station.in.at[slot]) continue;
        const tpcgpu_buffer_info from = buffer_info(source.in.at[slot]);
        copies[slot] = (Copy){buffer_info(station.in.at[slot]).data, from.data,
                              from.length * from.record_bytes};
        queue_late(stream, &copies[slot], memory);
    }
    ASSERT_RUNS(&station, SMALL);
    close_station(&station);
    close_station(&source);
    tpcgpu_context_destroy(context);
}
END_TEST

START_TEST(all_processors_may_be_in_flight_on_one_context)
{
    Station stations[STEP_COUNT];
    for (int i = 0; i < STEP_COUNT; i++) stations[i] = open_loaded(i, test_context, (i + _i) % 3);
    for (int i = 0; i < STEP_COUNT; i++) ASSERT_OK(start_station(&stations[i]));
    for (int i = STEP_COUNT - 1; i >= 0; i--) {
        ASSERT_OK(wait_station(&stations[i]));
        ck_assert_msg(has_results_of(&stations[i], sample(SMALL)), "%s", STEPS[i].name);
        close_station(&stations[i]);
    }
}
END_TEST

void add_stream_tests(Suite *suite)
{
    add_shared_test(add_case(suite, "stream", ""),
                    the_input_may_be_filled_in_the_stream_just_before_the_call, 0, 2 * STEP_COUNT);
    tcase_add_loop_test(add_case(suite, "in flight", "large"),
                        all_processors_may_be_in_flight_on_one_context, 0, 3);
}
