#include "cpu/device.h"

#include <stdlib.h>

tpcgpu_status create_state(tpcgpu_device *device, size_t bytes, void **state)
{
    *state = calloc(1, bytes);
    if (!*state) return FAIL(TPCGPU_ERROR_MEMORY, "out of host memory for a processor");
    *(tpcgpu_device **)*state = device;
    return TPCGPU_OK;
}

tpcgpu_status reserve_bytes(const tpcgpu_device *device, Scratch *scratch, uint64_t bytes)
{
    if (!device->dry_run_bytes) return scratch_reserve(device->context, scratch, bytes);
    *device->dry_run_bytes += bytes;
    return TPCGPU_OK;
}

tpcgpu_device dry_run_on(const tpcgpu_device *device, tpcgpu_memory_bound *bound)
{
    tpcgpu_device copy = *device;
    copy.dry_run_bytes = &bound->scratch_bytes[TPCGPU_MEMORY_HOST];
    return copy;
}
