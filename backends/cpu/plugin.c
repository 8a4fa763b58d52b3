/* The CPU plugin's table, and its side of a context. */
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/archive/estimate.h"
#include "cpu/device.h"

enum { MAX_THREADS = 1024, ALIGNMENT = 256, HUGE_PAGE_BYTES = 2 << 20 };

static tpcgpu_status choose_threads(uint32_t asked, uint32_t *threads)
{
    const char *text = getenv("TPCGPU_THREADS");
    long count = asked;
    if (!asked && text && *text) {
        char *end;
        count = strtol(text, &end, 10);
        if (*end || count < 1)
            return FAIL(TPCGPU_ERROR_BACKEND,
                        "TPCGPU_THREADS is '%s', but must be a positive whole number", text);
    } else if (!asked) {
        cpu_set_t usable;
        count = sched_getaffinity(0, sizeof usable, &usable) ? sysconf(_SC_NPROCESSORS_ONLN)
                                                             : CPU_COUNT(&usable);
    }
    *threads = (uint32_t)min_u64((uint64_t)count, MAX_THREADS);
    return TPCGPU_OK;
}

static tpcgpu_status open_device(tpcgpu_context *context, const tpcgpu_context_options *options,
                                 uint32_t index, tpcgpu_device **device, tpcgpu_device_info *info)
{
    if (index != 0) return FAIL(TPCGPU_ERROR_BACKEND, "it has no device %u, only 0", index);
    if (options->stream) return FAIL(TPCGPU_ERROR_BACKEND, "it cannot work in a GPU's stream");
    tpcgpu_device opened = {.context = context};
    TRY(isa_choose(&opened.isa));
    TRY(choose_threads(options->threads, &opened.threads));
    TRY(pool_create(context, opened.threads, &opened.pool));
    *device = malloc(sizeof **device);
    if (!*device) {
        pool_destroy(opened.pool);
        return FAIL(TPCGPU_ERROR_MEMORY, "out of host memory for a context");
    }
    **device = opened;
    *info = (tpcgpu_device_info){.count = 1};
    snprintf(info->name, sizeof info->name, "%u thread%s, %s", opened.threads,
             opened.threads == 1 ? "" : "s", isa_name(opened.isa));
    return TPCGPU_OK;
}

static void close_device(tpcgpu_device *device)
{
    pool_destroy(device->pool);
    free(device);
}

static void *allocate(tpcgpu_device *device, tpcgpu_memory memory, uint64_t bytes)
{
    (void)device, (void)memory;
    const bool is_large = bytes >= 2 * (uint64_t)HUGE_PAGE_BYTES;
    void *data;
    if (posix_memalign(&data, is_large ? HUGE_PAGE_BYTES : ALIGNMENT, bytes)) return NULL;
    if (is_large) madvise(data, bytes, MADV_HUGEPAGE); /* scattered accesses miss the TLB less */
    return data;
}

static void release(tpcgpu_device *device, tpcgpu_memory memory, void *data)
{
    (void)device, (void)memory;
    free(data);
}

static tpcgpu_status check_memory(tpcgpu_device *device, tpcgpu_memory memory, const void *data)
{
    (void)device, (void)memory, (void)data;
    return TPCGPU_OK;
}

static tpcgpu_status copy(tpcgpu_device *device, void *to, const void *from, uint64_t bytes)
{
    (void)device;
    memcpy(to, from, bytes);
    return TPCGPU_OK;
}

static tpcgpu_status synchronize(tpcgpu_device *device)
{
    (void)device;
    return TPCGPU_OK;
}

static const tpcgpu_backend BACKEND = {
    .abi = TPCGPU_BACKEND_ABI,
    .name = "cpu",
    .open = open_device,
    .close = close_device,
    .allocate = allocate,
    .release = release,
    .check_memory = check_memory,
    .copy = copy,
    .synchronize = synchronize,
    .estimate_bits = estimate_bits,
    .processors = {
        [TPCGPU_PROCESSOR_DECODER] = &CPU_DECODER,
        [TPCGPU_PROCESSOR_CLUSTERIZER] = &CPU_CLUSTERIZER,

        [TPCGPU_PROCESSOR_COMPRESSOR] = &CPU_COMPRESSOR,
        [TPCGPU_PROCESSOR_DECOMPRESSOR] = &CPU_DECOMPRESSOR,
        [TPCGPU_PROCESSOR_O2_COMPRESSOR] = &CPU_O2_COMPRESSOR,
        [TPCGPU_PROCESSOR_O2_DECOMPRESSOR] = &CPU_O2_DECOMPRESSOR,

        [TPCGPU_PROCESSOR_ITS_FITTER] = &CPU_ITS_FITTER,
        [TPCGPU_PROCESSOR_TPC_FITTER] = &CPU_TPC_FITTER,
        [TPCGPU_PROCESSOR_TRACKER] = &CPU_TRACKER,
    }};

const tpcgpu_backend *tpcgpu_backend_entry(uint32_t abi, const tpcgpu_services *offered)
{
    return services_connect(&BACKEND, abi, offered);
}
