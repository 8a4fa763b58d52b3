#include "processor.h"

#include <fenv.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "settings.h"

typedef tpcgpu_status JobStep(void *state, const void *job);

static const tpcgpu_processor_table *table_of(const Processor *processor)
{
    return processor->context->backend->processors[processor->type->kind];
}

static tpcgpu_status set_up(Processor *processor, tpcgpu_detector *detector)
{
    if (detector) processor->detector = handle_retain(detector);
    else TRY(tpcgpu_detector_create(NULL, &processor->detector));
    TRY(tpcgpu_buffer_create(processor->context, TPCGPU_RECORD_BYTE, TPCGPU_MEMORY_PINNED,
                             &processor->staging));
    settings_reset(processor->type->kind, (char *)processor + processor->type->settings_offset);
    if (!table_of(processor))
        return FAIL(TPCGPU_ERROR_BACKEND, "back end %s has no %s",
                    processor->context->backend->name, processor->type->handle.name);
    return table_of(processor)->create(processor->context->device, &processor->state);
}

tpcgpu_status processor_create(const ProcessorType *type, tpcgpu_context *context,
                               tpcgpu_detector *detector, void *result)
{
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
    if (processor->is_started) processor_wait(object, processor->type);
    if (processor->state) table_of(processor)->destroy(processor->state);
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
    TRY(processor_check_idle(object, type));
    return settings_set(type->kind, (char *)object + type->settings_offset, name, value);
}

tpcgpu_status processor_get(const void *object, const ProcessorType *type, const char *name,
                            double *value)
{
    TRY(handle_check(object, &type->handle, "the processor"));
    return settings_get(type->kind, (const char *)object + type->settings_offset, name, value);
}

tpcgpu_status processor_begin(void *object, const ProcessorType *type)
{
    TRY(processor_check_idle(object, type));
    ((Processor *)object)->buffer_count = 0;
    return TPCGPU_OK;
}

static tpcgpu_status add_buffer(Processor *processor, CallBuffer added, tpcgpu_record record)
{
    TRY(buffer_check(added.buffer, processor->context, record, added.is_output, added.argument));
    for (uint64_t i = 0; added.is_output && i < processor->buffer_count; i++) {
        const CallBuffer *earlier = &processor->buffers[i];
        if (buffer_overlaps(added.buffer, earlier->buffer, earlier->is_output))
            return FAIL(TPCGPU_ERROR_ARGUMENT, "%s overlaps %s", added.argument, earlier->argument);
    }
    if (processor->buffer_count == processor->buffer_capacity) {
        const uint64_t capacity = 2 * processor->buffer_capacity + 8;
        CallBuffer *longer = realloc(processor->buffers, capacity * sizeof *longer);
        if (!longer) return FAIL(TPCGPU_ERROR_MEMORY, "out of host memory for a list of buffers");
        processor->buffers = longer;
        processor->buffer_capacity = capacity;
    }
    processor->buffers[processor->buffer_count++] = added;
    return TPCGPU_OK;
}

tpcgpu_status processor_input(Processor *processor, tpcgpu_buffer *buffer, tpcgpu_record record,
                              const char *argument, const tpcgpu_array **array)
{
    TRY(add_buffer(processor, (CallBuffer){buffer, argument, false}, record));
    *array = &buffer->array;
    return TPCGPU_OK;
}

tpcgpu_status processor_output(Processor *processor, tpcgpu_buffer *buffer, tpcgpu_record record,
                               const char *argument, tpcgpu_array **array)
{
    TRY(add_buffer(processor, (CallBuffer){buffer, argument, true}, record));
    *array = &buffer->array;
    return TPCGPU_OK;
}

tpcgpu_status processor_input_clusters(Processor *processor, const tpcgpu_clusters *input,
                                       const tpcgpu_array **clusters, const tpcgpu_array **counts)
{
    tpcgpu_clusters ours;
    TRY(import_clusters(&ours, input, true, "clusters"));
    TRY(processor_input(processor, ours.clusters, TPCGPU_RECORD_CLUSTER, "clusters->clusters",
                        clusters));
    TRY(processor_input(processor, ours.counts, TPCGPU_RECORD_U32, "clusters->counts", counts));
    const tpcgpu_pad_plane *plane = &processor->detector->plane;
    if ((*counts)->length != (uint64_t)plane->sectors * plane->rows)
        return FAIL(TPCGPU_ERROR_DATA,
                    "there are %" PRIu64
                    " cluster counts, but the detector has %u sectors of %u rows",
                    (*counts)->length, plane->sectors, plane->rows);
    return TPCGPU_OK;
}

tpcgpu_status processor_output_clusters(Processor *processor, const tpcgpu_clusters *ours,
                                        tpcgpu_array **clusters, tpcgpu_array **counts)
{
    TRY(processor_output(processor, ours->clusters, TPCGPU_RECORD_CLUSTER, "output->clusters",
                         clusters));
    TRY(processor_output(processor, ours->counts, TPCGPU_RECORD_U32, "output->counts", counts));
    const tpcgpu_pad_plane *plane = &processor->detector->plane;
    return buffer_check_room(ours->counts, (uint64_t)plane->sectors * plane->rows);
}

const Calibration *processor_calibration(Processor *processor, CalibrationKind kind)
{
    handle_release(processor->calibrations[kind]);
    return processor->calibrations[kind] = detector_retain_calibration(processor->detector, kind);
}

static void hold_buffers(Processor *processor)
{
    for (uint64_t i = 0; i < processor->buffer_count; i++) {
        tpcgpu_buffer *buffer = handle_retain(processor->buffers[i].buffer);
        if (processor->buffers[i].is_output) {
            buffer->is_written = true;
            buffer->array.length = buffer->needed = 0;
        } else {
            buffer->readers++;
        }
    }
    processor->is_started = true;
}

static tpcgpu_status end_call(Processor *processor, tpcgpu_status status)
{
    for (uint64_t i = 0; i < processor->buffer_count; i++) {
        tpcgpu_buffer *buffer = processor->buffers[i].buffer;
        if (processor->buffers[i].is_output) {
            buffer->is_written = false;
            if (status != TPCGPU_OK) buffer->array.length = 0;
        } else {
            buffer->readers--;
        }
        handle_release(buffer);
    }
    processor->is_started = false;
    return status;
}

/* The caller's rounding mode or flush-to-zero must not change a result. */
static tpcgpu_status run_step(Processor *processor, JobStep *step)
{
    fenv_t callers;
    fegetenv(&callers);
    fesetenv(FE_DFL_ENV);
    const tpcgpu_status status =
        step(processor->state, (const char *)processor + processor->type->job_offset);
    fesetenv(&callers);
    return status;
}

static tpcgpu_status start_plugin(Processor *processor)
{
    JobStep *start = table_of(processor)->start;
    return start ? run_step(processor, start) : TPCGPU_OK;
}

tpcgpu_status processor_run_again(Processor *processor)
{
    TRY(start_plugin(processor));
    return run_step(processor, table_of(processor)->wait);
}

tpcgpu_status processor_start(Processor *processor)
{
    hold_buffers(processor);
    tpcgpu_status status =
        processor->type->prepare ? processor->type->prepare(processor) : TPCGPU_OK;
    if (status == TPCGPU_OK) status = start_plugin(processor);
    return status == TPCGPU_OK ? status : end_call(processor, status);
}

tpcgpu_status processor_wait(void *object, const ProcessorType *type)
{
    TRY(handle_check(object, &type->handle, "the processor"));
    Processor *processor = object;
    if (!processor->is_started)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "this %s was not started", type->handle.name);
    tpcgpu_status status = run_step(processor, table_of(processor)->wait);
    if (status == TPCGPU_OK && type->finish) status = type->finish(object);
    return end_call(processor, status);
}

static tpcgpu_status check_labels(const tpcgpu_buffer *labels, const tpcgpu_buffer *offsets,
                                  bool may_have_labels, const char *argument)
{
    if (!may_have_labels && (labels || offsets))
        return FAIL(TPCGPU_ERROR_ARGUMENT, "%s has buffers for labels, but the input has no labels",
                    argument);
    if (!labels != !offsets)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "%s must have both labels and label_offsets, or neither",
                    argument);
    return TPCGPU_OK;
}

tpcgpu_status import_digits(tpcgpu_digits *ours, const tpcgpu_digits *theirs, bool may_have_labels,
                            const char *argument)
{
    TRY(struct_import(ours, sizeof *ours, theirs, SIZE_THROUGH(tpcgpu_digits, first_index),
                      argument));
    return check_labels(ours->labels, ours->label_offsets, may_have_labels, argument);
}

tpcgpu_status import_clusters(tpcgpu_clusters *ours, const tpcgpu_clusters *theirs,
                              bool may_have_labels, const char *argument)
{
    TRY(struct_import(ours, sizeof *ours, theirs, SIZE_THROUGH(tpcgpu_clusters, counts), argument));
    return check_labels(ours->labels, ours->label_offsets, may_have_labels, argument);
}
