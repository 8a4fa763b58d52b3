/* A plugin's way back to the library: errors, memory and the outputs' lengths. */
#ifndef TPCGPU_COMMON_SERVICES_H
#define TPCGPU_COMMON_SERVICES_H

#include <tpcgpu/backend.h>

#include "common/portable.h"

SHARED const tpcgpu_services *services;

/* The body of every plugin's tpcgpu_backend_entry. */
SHARED const tpcgpu_backend *services_connect(const tpcgpu_backend *backend, uint32_t abi,
                                              const tpcgpu_services *offered);

/* Records the cause and gives the status. */
#define FAIL(status, ...) (services->fail(status, __VA_ARGS__), (tpcgpu_status)(status))

#define TRY(call)                                       \
    do {                                                \
        const tpcgpu_status try_status = (call);        \
        if (try_status != TPCGPU_OK) return try_status; \
    } while (0)

/* Memory that a processor keeps between calls, so that a warm call allocates nothing. */
typedef struct Scratch {
    void *data;
    uint64_t bytes;
    tpcgpu_memory memory;
} Scratch;

/* Makes room for `bytes`. The contents are undefined if it had to grow. */
SHARED tpcgpu_status scratch_reserve(tpcgpu_context *context, Scratch *scratch, uint64_t bytes);
SHARED void scratch_release(tpcgpu_context *context, Scratch *scratch);

/* Sets the lengths of those outputs that are not NULL. Each that is too small learns what it needs,
 * so that the caller need not repeat the call once for each. */
SHARED tpcgpu_status resize_outputs(tpcgpu_array *const *outputs, const uint64_t *lengths,
                                    int count);

/* Hands out the next part of one allocation. Without one, it only adds up the parts' sizes. */
static inline void *scratch_carve(void *base, uint64_t *used, uint64_t bytes)
{
    void *part = base ? (char *)base + *used : NULL;
    *used += round_up(bytes, 256);
    return part;
}

#endif
