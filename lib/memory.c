/* A context's memory: where it comes from, how much is held, and its limit. */
#include <inttypes.h>

#include "context.h"

enum { ALLOCATION_ALIGNMENT = 256 };

static const char *const MEMORY_NAMES[TPCGPU_MEMORY_KINDS] = {"host", "pinned", "device"};

tpcgpu_status check_memory_kind(tpcgpu_memory memory)
{
    if (memory < 0 || memory >= TPCGPU_MEMORY_KINDS)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "%d is not a TPCGPU_MEMORY_* kind", memory);
    return TPCGPU_OK;
}

uint64_t total_bytes(const uint64_t by_kind[TPCGPU_MEMORY_KINDS])
{
    return by_kind[TPCGPU_MEMORY_HOST] + by_kind[TPCGPU_MEMORY_PINNED] +
           by_kind[TPCGPU_MEMORY_DEVICE];
}

uint64_t context_free_bytes(const tpcgpu_context *context)
{
    return context->options.memory_limit_bytes - total_bytes(context->held_bytes) -
           context->set_aside_bytes;
}

void context_set_aside(tpcgpu_context *context, Account *account, uint64_t bytes)
{
    context->set_aside_bytes += bytes - account->set_aside_bytes;
    account->set_aside_bytes = bytes;
}

static tpcgpu_status check_limit(tpcgpu_context *context, tpcgpu_memory memory, uint64_t bytes)
{
    if (!context->options.memory_limit_bytes) return TPCGPU_OK;
    Account *account = context->working;
    const uint64_t room = context_free_bytes(context) + (account ? account->set_aside_bytes : 0);
    if (bytes <= room) return TPCGPU_OK;
    if (account) account->met_limit = true;
    return FAIL(TPCGPU_ERROR_MEMORY,
                "%" PRIu64 " bytes of %s memory are needed, but the memory limit of %" PRIu64
                " leaves %" PRIu64,
                bytes, MEMORY_NAMES[memory], context->options.memory_limit_bytes, room);
}

static void give_back(tpcgpu_context *context, tpcgpu_memory memory, void *data, uint64_t bytes)
{
    const tpcgpu_context_options *options = &context->options;
    if (options->release) options->release(options->user, memory, data, bytes);
    else context->backend->release(context->device, memory, data);
}

tpcgpu_status context_allocate(tpcgpu_context *context, tpcgpu_memory memory, uint64_t bytes,
                               void **data)
{
    const tpcgpu_context_options *options = &context->options;
    *data = NULL;
    TRY(check_limit(context, memory, bytes));
    *data = options->allocate ? options->allocate(options->user, memory, bytes)
                              : context->backend->allocate(context->device, memory, bytes);
    if (!*data)
        return FAIL(TPCGPU_ERROR_MEMORY,
                    "out of %s memory: cannot allocate %" PRIu64 " bytes beside the %" PRIu64
                    " in use",
                    MEMORY_NAMES[memory], bytes, context->held_bytes[memory]);
    if ((uintptr_t)*data % ALLOCATION_ALIGNMENT) {
        give_back(context, memory, *data, bytes);
        *data = NULL;
        return FAIL(TPCGPU_ERROR_ARGUMENT,
                    "the allocator returned %s memory not aligned to %d bytes",
                    MEMORY_NAMES[memory], ALLOCATION_ALIGNMENT);
    }
    Account *account = context->working;
    if (account)
        context_set_aside(context, account,
                          account->set_aside_bytes > bytes ? account->set_aside_bytes - bytes : 0);
    context->held_bytes[memory] += bytes;
    if (context->peak_bytes[memory] < context->held_bytes[memory])
        context->peak_bytes[memory] = context->held_bytes[memory];
    return TPCGPU_OK;
}

void context_release(tpcgpu_context *context, tpcgpu_memory memory, void *data, uint64_t bytes)
{
    if (!data) return;
    /* A caller's pool may hand the memory to another stream at once. */
    context->backend->synchronize(context->device);
    give_back(context, memory, data, bytes);
    context->held_bytes[memory] -= bytes;
    Account *account = context->working;
    if (account) context_set_aside(context, account, account->set_aside_bytes + bytes);
}

tpcgpu_status account_allocate(tpcgpu_context *context, tpcgpu_memory memory, uint64_t bytes,
                               void **data)
{
    TRY(context_allocate(context, memory, bytes, data));
    if (context->working) context->working->scratch_bytes[memory] += bytes;
    return TPCGPU_OK;
}

void account_release(tpcgpu_context *context, tpcgpu_memory memory, void *data, uint64_t bytes)
{
    context_release(context, memory, data, bytes);
    if (data && context->working) context->working->scratch_bytes[memory] -= bytes;
}
