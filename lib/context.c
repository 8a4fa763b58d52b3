#include "context.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "backend_choice.h"

enum { ALLOCATION_ALIGNMENT = 256 };

static const char *const MEMORY_NAMES[MEMORY_KINDS] = {"host", "pinned", "device"};

static void finalize(void *object)
{
    tpcgpu_context *context = object;
    if (context->device) context->backend->close(context->device);
}

const HandleType CONTEXT_TYPE = {"tpcgpu_context", finalize};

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
    *data = options->allocate ? options->allocate(options->user, memory, bytes)
                              : context->backend->allocate(context->device, memory, bytes);
    if (!*data)
        return FAIL(TPCGPU_ERROR_MEMORY,
                    "out of %s memory: cannot allocate %" PRIu64 " bytes beside the %" PRIu64
                    " in use",
                    MEMORY_NAMES[memory], bytes, context->bytes[memory]);
    if ((uintptr_t)*data % ALLOCATION_ALIGNMENT) {
        give_back(context, memory, *data, bytes);
        *data = NULL;
        return FAIL(TPCGPU_ERROR_ARGUMENT,
                    "the allocator returned %s memory not aligned to %d bytes",
                    MEMORY_NAMES[memory], ALLOCATION_ALIGNMENT);
    }
    context->bytes[memory] += bytes;
    if (context->peak_bytes[memory] < context->bytes[memory])
        context->peak_bytes[memory] = context->bytes[memory];
    return TPCGPU_OK;
}

void context_release(tpcgpu_context *context, tpcgpu_memory memory, void *data, uint64_t bytes)
{
    if (!data) return;
    /* A caller's pool may hand the memory to another stream at once. */
    context->backend->synchronize(context->device);
    give_back(context, memory, data, bytes);
    context->bytes[memory] -= bytes;
}

void context_log(tpcgpu_context *context, tpcgpu_log_level level, const char *format, ...)
{
    if (!context->options.log) return;
    char message[MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    context->options.log(context->options.user, level, message);
}

static tpcgpu_status import_options(tpcgpu_context_options *ours,
                                    const tpcgpu_context_options *theirs)
{
    if (!theirs) return TPCGPU_OK;
    TRY(struct_import(ours, sizeof *ours, theirs, SIZE_THROUGH(tpcgpu_context_options, user),
                      "options"));
    if (!ours->allocate != !ours->release)
        return FAIL(TPCGPU_ERROR_ARGUMENT,
                    "options must have both allocate and release, or neither");
    if (ours->flags & ~(uint32_t)TPCGPU_CONTEXT_NULL_STREAM)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "options has unknown flags 0x%x", ours->flags);
    if (ours->stream && (ours->flags & TPCGPU_CONTEXT_NULL_STREAM))
        return FAIL(TPCGPU_ERROR_ARGUMENT,
                    "options has both a stream and TPCGPU_CONTEXT_NULL_STREAM");
    return TPCGPU_OK;
}

tpcgpu_status tpcgpu_context_create(const tpcgpu_context_options *options, tpcgpu_context **context)
{
    REQUIRE_POINTER(context);
    *context = NULL;
    tpcgpu_context *created = handle_create(&CONTEXT_TYPE, sizeof *created);
    if (!created) return TPCGPU_ERROR_MEMORY;
    tpcgpu_status status = import_options(&created->options, options);
    if (status == TPCGPU_OK) status = open_chosen_backend(created);
    if (status == TPCGPU_OK) *context = created;
    else handle_release(created);
    return status;
}

tpcgpu_status tpcgpu_context_destroy(tpcgpu_context *context)
{
    return handle_destroy(context, &CONTEXT_TYPE);
}

tpcgpu_status tpcgpu_context_describe(const tpcgpu_context *context, tpcgpu_context_info *info)
{
    TRY(handle_check(context, &CONTEXT_TYPE, "context"));
    tpcgpu_context_info ours = {.backend = context->backend->name,
                                .device_name = context->device_info.name,
                                .stream = context->device_info.stream,
                                .device = context->device_index,
                                .device_count = context->device_info.count};
    memcpy(ours.bytes, context->bytes, sizeof ours.bytes);
    memcpy(ours.peak_bytes, context->peak_bytes, sizeof ours.peak_bytes);
    return struct_export(info, SIZE_THROUGH(tpcgpu_context_info, peak_bytes), &ours, sizeof ours,
                         "info");
}
