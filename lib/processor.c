#include "processor.h"

#include <stdlib.h>
#include <string.h>

#include "call.h"
#include "settings.h"

static tpcgpu_status set_up(Processor *processor, const tpcgpu_detector *detector)
{
    if (detector) processor->detector = handle_retain((tpcgpu_detector *)detector);
    else TRY(tpcgpu_detector_create(NULL, &processor->detector));
    TRY(tpcgpu_buffer_create(processor->context, TPCGPU_RECORD_BYTE, TPCGPU_MEMORY_PINNED,
                             &processor->staging));
    settings_reset(processor->type->kind, (char *)processor + processor->type->settings_offset);
    processor->plugin = processor->context->backend->processors[processor->type->kind];
    if (!processor->plugin)
        return FAIL(TPCGPU_ERROR_BACKEND, "back end %s has no %s",
                    processor->context->backend->name, processor->type->handle.name);
    return processor->plugin->create(processor->context->device, &processor->state);
}

tpcgpu_status processor_create(const ProcessorType *type, tpcgpu_context *context,
                               const tpcgpu_detector *detector, void *result)
{
    IN_DEFAULT_MODE;
    if (!result)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "the place for the new %s is NULL", type->handle.name);
    memset(result, 0, sizeof(void *));
    TRY(handle_check(context, &CONTEXT_TYPE, "context"));
    if (detector) TRY(handle_check(detector, &DETECTOR_TYPE, "detector"));
    void *object = handle_create(&type->handle, type->bytes);
    if (!object) return TPCGPU_ERROR_MEMORY;
    Processor *processor = object;
    processor->type = type;
    processor->context = handle_retain(context);
    const tpcgpu_status status = set_up(processor, detector);
    if (status == TPCGPU_OK) memcpy(result, &object, sizeof object);
    else handle_release(object);
    return status;
}

void processor_finalize(void *object)
{
    Processor *processor = object;
    if (processor->is_started) call_wait(object, processor->type);
    if (processor->state) processor->plugin->destroy(processor->state);
    for (int kind = 0; kind < CALIBRATION_KINDS; kind++)
        handle_release(processor->calibrations[kind]);
    free(processor->buffers);
    free(processor->page_arrays);
    handle_release(processor->staging);
    handle_release(processor->detector);
    handle_release(processor->context);
}

tpcgpu_status processor_check_idle(const void *object, const ProcessorType *type)
{
    TRY(handle_check(object, &type->handle, "the processor"));
    if (((const Processor *)object)->is_started)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "this %s is started; wait for it first",
                    type->handle.name);
    return TPCGPU_OK;
}

tpcgpu_status processor_set(void *object, const ProcessorType *type, const char *name, double value)
{
    IN_DEFAULT_MODE;
    TRY(processor_check_idle(object, type));
    return settings_set(type->kind, (char *)object + type->settings_offset, name, value);
}

tpcgpu_status processor_get(const void *object, const ProcessorType *type, const char *name,
                            double *value)
{
    IN_DEFAULT_MODE;
    TRY(handle_check(object, &type->handle, "the processor"));
    return settings_get(type->kind, (const char *)object + type->settings_offset, name, value);
}

tpcgpu_status processor_drop_scratch(Processor *processor)
{
    void *fresh;
    TRY(processor->plugin->create(processor->context->device, &fresh));
    processor->plugin->destroy(processor->state);
    processor->state = fresh;
    return TPCGPU_OK;
}
