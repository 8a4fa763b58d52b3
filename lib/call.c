#include "call.h"

#include <stdlib.h>
#include <string.h>

#include "budget.h"

const OutputType OUTPUT_TYPES[OUTPUT_KINDS] = {
    [OUT_DIGITS] = {TPCGPU_RECORD_DIGIT, "output->digits"},
    [OUT_CLUSTERS] = {TPCGPU_RECORD_CLUSTER, "output->clusters"},
    [OUT_COUNTS] = {TPCGPU_RECORD_U32, "output->counts"},
    [OUT_LABELS] = {TPCGPU_RECORD_U64, "output->labels"},
    [OUT_LABEL_OFFSETS] = {TPCGPU_RECORD_U64, "output->label_offsets"},
    [OUT_TRACKS] = {TPCGPU_RECORD_TRACK, "output->tracks"},
    [OUT_HITS] = {TPCGPU_RECORD_TRACK_HIT, "output->hits"},
    [OUT_ATTACHMENT] = {TPCGPU_RECORD_U32, "output->attachment"},
    [OUT_EXTRAS] = {TPCGPU_RECORD_TRACK_EXTRA, "output->extras"},
    [OUT_ITS_TRACKS] = {TPCGPU_RECORD_ITS_TRACK, "tracks"},
    [OUT_ARCHIVE] = {TPCGPU_RECORD_BYTE, "archive"},
    [OUT_FLAT] = {TPCGPU_RECORD_BYTE, "flat"}};

tpcgpu_status call_begin(void *object, const ProcessorType *type)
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

tpcgpu_status call_input(Processor *processor, const tpcgpu_buffer *buffer, tpcgpu_record record,
                         const char *argument, const tpcgpu_array **array)
{
    TRY(add_buffer(processor, (CallBuffer){.buffer = (tpcgpu_buffer *)buffer, .argument = argument},
                   record));
    *array = &buffer->array;
    return TPCGPU_OK;
}

tpcgpu_status call_output(Processor *processor, tpcgpu_buffer *buffer, OutputKind kind,
                          tpcgpu_array **array)
{
    const OutputType *type = &OUTPUT_TYPES[kind];
    TRY(add_buffer(processor, (CallBuffer){buffer, type->argument, true, kind}, type->record));
    *array = &buffer->array;
    return TPCGPU_OK;
}

const Calibration *call_calibration(Processor *processor, CalibrationKind kind)
{
    handle_release(processor->calibrations[kind]);
    return processor->calibrations[kind] = detector_retain_calibration(processor->detector, kind);
}

static void hold_buffers(Processor *processor)
{
    for (uint64_t i = 0; i < processor->buffer_count; i++) {
        tpcgpu_buffer *buffer = handle_retain(processor->buffers[i].buffer);
        if (processor->buffers[i].is_output) buffer->is_written = true;
        else buffer->readers++;
    }
    processor->is_started = true;
}

static void empty_outputs(Processor *processor)
{
    for (uint64_t i = 0; i < processor->buffer_count; i++) {
        tpcgpu_buffer *buffer = processor->buffers[i].buffer;
        if (processor->buffers[i].is_output) buffer->array.length = buffer->needed = 0;
    }
}

static tpcgpu_status end_call(Processor *processor, tpcgpu_status status)
{
    budget_settle(processor);
    processor->context->working = NULL;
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

static const void *job_of(const Processor *processor)
{
    return (const char *)processor + processor->type->job_offset;
}

static tpcgpu_status start_plugin(Processor *processor)
{
    const tpcgpu_processor_table *plugin = processor->plugin;
    return plugin->start ? plugin->start(processor->state, job_of(processor)) : TPCGPU_OK;
}

tpcgpu_status call_run_again(Processor *processor)
{
    TRY(start_plugin(processor));
    return processor->plugin->wait(processor->state, job_of(processor));
}

static tpcgpu_status start_work(Processor *processor)
{
    Account *account = &processor->account;
    memcpy(account->inherited_bytes, account->scratch_bytes, sizeof account->inherited_bytes);
    account->met_limit = false;
    account->bound = (tpcgpu_memory_bound){0};
    empty_outputs(processor);
    TRY(context_progress(processor->context, 0));
    if (processor->type->prepare) TRY(processor->type->prepare(processor));
    TRY(budget_admit(processor));
    return start_plugin(processor);
}

static tpcgpu_status finish_work(Processor *processor)
{
    TRY(processor->plugin->wait(processor->state, job_of(processor)));
    return processor->type->finish ? processor->type->finish(processor) : TPCGPU_OK;
}

/* Scratch memory from calls of another shape may be in the way of one that was admitted. */
static bool needs_fresh_start(const Processor *processor, tpcgpu_status status)
{
    const Account *account = &processor->account;
    return status == TPCGPU_ERROR_MEMORY && account->met_limit &&
           total_bytes(account->inherited_bytes);
}

static tpcgpu_status start_afresh(Processor *processor)
{
    TRY(processor_drop_scratch(processor));
    return start_work(processor);
}

tpcgpu_status call_start(Processor *processor)
{
    IN_DEFAULT_MODE;
    SavedError earlier;
    error_save(&earlier);
    hold_buffers(processor);
    budget_measure(processor);
    processor->account.is_cancelled = false;
    processor->account.reported_fraction = -1;
    processor->context->working = &processor->account;
    tpcgpu_status status = start_work(processor);
    if (needs_fresh_start(processor, status)) status = start_afresh(processor);
    if (status != TPCGPU_OK) return end_call(processor, status);
    processor->context->working = NULL;
    error_restore(&earlier);
    return TPCGPU_OK;
}

tpcgpu_status call_wait(void *object, const ProcessorType *type)
{
    IN_DEFAULT_MODE;
    TRY(handle_check(object, &type->handle, "the processor"));
    Processor *processor = object;
    if (!processor->is_started)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "this %s was not started", type->handle.name);
    SavedError earlier;
    error_save(&earlier);
    processor->context->working = &processor->account;
    tpcgpu_status status = finish_work(processor);
    if (needs_fresh_start(processor, status)) {
        status = start_afresh(processor);
        if (status == TPCGPU_OK) status = finish_work(processor);
    }
    if (status == TPCGPU_OK) {
        error_restore(&earlier);
        context_report_success(processor->context);
    }
    return end_call(processor, status);
}
