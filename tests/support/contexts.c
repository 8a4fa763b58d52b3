#include <stdio.h>

#include "support/support.h"

unsigned broken_bounds;

/* On the CPU the allocator is ours. The emulated GPUs poison their own memory, and on a real one
 * that is compute-sanitizer's job. */
static void *allocate_poisoned(void *user, tpcgpu_memory memory, uint64_t bytes)
{
    (void)user, (void)memory;
    void *data;
    return posix_memalign(&data, 256, bytes) ? NULL : memset(data, 0xA5, bytes);
}

static void release(void *user, tpcgpu_memory memory, void *data, uint64_t bytes)
{
    (void)user, (void)memory, (void)bytes;
    free(data);
}

static void watch_bounds(void *user, tpcgpu_log_level level, const char *message)
{
    (void)user, (void)level;
    if (!strstr(message, "beyond its bound")) return;
    printf("%s: %s\n", tcase_name(), message);
    broken_bounds++;
}

tpcgpu_context *open_context(const char *backend, uint32_t threads)
{
    tpcgpu_context_options options = {.struct_size = sizeof options,
                                      .backend = backend,
                                      .threads = threads,
                                      .log = watch_bounds,
                                      .memory_limit_bytes = UINT64_C(1) << 62};
    if (!strcmp(backend, "cpu")) {
        options.allocate = allocate_poisoned;
        options.release = release;
    }
    tpcgpu_context *context;
    tpcgpu_context_create(&options, &context);
    return context;
}

uint64_t bytes_held(const tpcgpu_context *context)
{
    tpcgpu_context_info info = {.struct_size = sizeof info};
    ASSERT_OK(tpcgpu_context_describe(context, &info));
    return info.held_bytes[0] + info.held_bytes[1] + info.held_bytes[2];
}

Setting changed_setting(uint32_t index, uint32_t processor)
{
    tpcgpu_setting_info info = {.struct_size = sizeof info};
    ASSERT_OK(tpcgpu_setting_describe(index, &info));
    return (Setting){info.processors & processor ? info.name : NULL,
                     info.type == TPCGPU_SETTING_REAL ? 2 * info.default_value
                                                      : !info.default_value};
}
