#ifndef TPCGPU_LIB_CONTEXT_H
#define TPCGPU_LIB_CONTEXT_H

#include <tpcgpu/backend.h>

#include "handle.h"

enum { MEMORY_KINDS = 3 };

struct tpcgpu_context {
    Handle handle;
    tpcgpu_context_options options;
    const tpcgpu_backend *backend;
    tpcgpu_device *device;
    uint32_t device_index;
    tpcgpu_device_info device_info;
    uint64_t bytes[MEMORY_KINDS];
    uint64_t peak_bytes[MEMORY_KINDS];
};

extern const HandleType CONTEXT_TYPE;

/* These are the tpcgpu_services of the same names. */
tpcgpu_status context_allocate(tpcgpu_context *context, tpcgpu_memory memory, uint64_t bytes,
                               void **data);
void context_release(tpcgpu_context *context, tpcgpu_memory memory, void *data, uint64_t bytes);
void context_log(tpcgpu_context *context, tpcgpu_log_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
