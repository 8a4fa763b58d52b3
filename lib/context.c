#include "context.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "backend_choice.h"

/* The progress callback hears of every such step, and at least this often of none. */
static const double PROGRESS_STEP = 0.001, PROGRESS_SECONDS = 0.05;

static void finalize(void *object)
{
    tpcgpu_context *context = object;
    if (context->device) context->backend->close(context->device);
}

const HandleType CONTEXT_TYPE = {"tpcgpu_context", finalize};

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

tpcgpu_status context_progress(tpcgpu_context *context, double fraction)
{
    Account *account = context->working;
    if (!context->options.progress || !account) return TPCGPU_OK;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    const double seconds = (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
    fraction = fmin(fmax(fraction, account->reported_fraction), 1 - PROGRESS_STEP);
    if (!account->is_cancelled && (fraction >= account->reported_fraction + PROGRESS_STEP ||
                                   seconds >= account->reported_seconds + PROGRESS_SECONDS)) {
        account->reported_fraction = fraction;
        account->reported_seconds = seconds;
        account->is_cancelled = context->options.progress(context->options.user, fraction) != 0;
    }
    if (!account->is_cancelled) return TPCGPU_OK;
    return FAIL(TPCGPU_ERROR_CANCELLED, "the progress callback cancelled the call at %.1f %%",
                100 * account->reported_fraction);
}

void context_report_success(tpcgpu_context *context)
{
    if (context->options.progress) context->options.progress(context->options.user, 1);
}

static tpcgpu_status import_options(tpcgpu_context_options *ours,
                                    const tpcgpu_context_options *theirs)
{
    if (!theirs) return TPCGPU_OK;
    TRY(struct_import(ours, sizeof *ours, theirs,
                      SIZE_THROUGH(tpcgpu_context_options, memory_limit_bytes), "options"));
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
    IN_DEFAULT_MODE;
    REQUIRE_POINTER(context);
    *context = NULL;
    tpcgpu_context *created = handle_create(&CONTEXT_TYPE, sizeof *created);
    if (!created) return TPCGPU_ERROR_MEMORY;
    SavedError earlier;
    error_save(&earlier);
    tpcgpu_status status = import_options(&created->options, options);
    if (status == TPCGPU_OK) status = open_chosen_backend(created);
    if (status != TPCGPU_OK) {
        handle_release(created);
        return status;
    }
    error_restore(&earlier);
    *context = created;
    return TPCGPU_OK;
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
    memcpy(ours.held_bytes, context->held_bytes, sizeof ours.held_bytes);
    memcpy(ours.peak_bytes, context->peak_bytes, sizeof ours.peak_bytes);
    return struct_export(info, SIZE_THROUGH(tpcgpu_context_info, peak_bytes), &ours, sizeof ours,
                         "info");
}
