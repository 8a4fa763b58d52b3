#ifndef TPCGPU_LIB_CONTEXT_H
#define TPCGPU_LIB_CONTEXT_H

#include <stdbool.h>
#include <tpcgpu/backend.h>

#include "handle.h"

/* What the context knows of a processor and its current call. */
typedef struct Account {
    uint64_t scratch_bytes[TPCGPU_MEMORY_KINDS];
    uint64_t inherited_bytes[TPCGPU_MEMORY_KINDS]; /* of those, from earlier calls */
    uint64_t set_aside_bytes;                      /* under the limit, and not yet taken */
    tpcgpu_memory_bound bound;                     /* zero without a limit */
    bool met_limit;

    double reported_fraction, reported_seconds;
    bool is_cancelled;
} Account;

struct tpcgpu_context {
    Handle handle;
    tpcgpu_context_options options;
    const tpcgpu_backend *backend;
    tpcgpu_device *device;
    uint32_t device_index;
    tpcgpu_device_info device_info;
    uint64_t held_bytes[TPCGPU_MEMORY_KINDS];
    uint64_t peak_bytes[TPCGPU_MEMORY_KINDS];
    uint64_t set_aside_bytes; /* for all started calls */
    Account *working;         /* of the processor that is in its start or wait, if any */
};

extern const HandleType CONTEXT_TYPE;

/* These are tpcgpu_services. */
void context_log(tpcgpu_context *context, tpcgpu_log_level level, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
tpcgpu_status context_progress(tpcgpu_context *context, double fraction);

void context_report_success(tpcgpu_context *context);

/* ---- Memory ---- */

tpcgpu_status check_memory_kind(tpcgpu_memory memory);
uint64_t total_bytes(const uint64_t by_kind[TPCGPU_MEMORY_KINDS]);

/* What the limit leaves. There must be one. */
uint64_t context_free_bytes(const tpcgpu_context *context);
/* Replaces what is kept for that account alone. */
void context_set_aside(tpcgpu_context *context, Account *account, uint64_t bytes);

tpcgpu_status context_allocate(tpcgpu_context *context, tpcgpu_memory memory, uint64_t bytes,
                               void **data);
void context_release(tpcgpu_context *context, tpcgpu_memory memory, void *data, uint64_t bytes);

/* The same as tpcgpu_services, on the working processor's account. */
tpcgpu_status account_allocate(tpcgpu_context *context, tpcgpu_memory memory, uint64_t bytes,
                               void **data);
void account_release(tpcgpu_context *context, tpcgpu_memory memory, void *data, uint64_t bytes);

#endif
