#include "pages.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static tpcgpu_status make_room(Processor *processor, uint64_t arrays)
{
    if (arrays <= processor->page_array_capacity) return TPCGPU_OK;
    tpcgpu_array *longer = reallocarray(processor->page_arrays, arrays, sizeof *longer);
    if (!longer)
        return FAIL(TPCGPU_ERROR_MEMORY, "out of host memory for a list of %" PRIu64 " buffers",
                    arrays);
    processor->page_arrays = longer;
    processor->page_array_capacity = arrays;
    return TPCGPU_OK;
}

/* The index is put into words only for a buffer that is refused. */
static tpcgpu_status take_buffer(Processor *processor, const tpcgpu_pages *pages, uint64_t index,
                                 const tpcgpu_array **array)
{
    tpcgpu_buffer *buffer = pages->buffers[index];
    const tpcgpu_status status =
        call_input(processor, buffer, TPCGPU_RECORD_PAGE, "one of input->buffers", array);
    if (status != TPCGPU_ERROR_ARGUMENT) return status;
    char argument[48];
    snprintf(argument, sizeof argument, "input->buffers[%" PRIu64 "]", index);
    buffer_check(buffer, processor->context, TPCGPU_RECORD_PAGE, false, argument);
    return status;
}

tpcgpu_status page_list_fill(PageList *list, Processor *processor, const tpcgpu_pages *pages)
{
    tpcgpu_pages input;
    TRY(struct_import(&input, sizeof input, pages, SIZE_THROUGH(tpcgpu_pages, buffer_count),
                      "input"));
    if (input.buffer_count) REQUIRE_POINTER(input.buffers);
    if (input.buffer_count > INT32_MAX)
        return FAIL(TPCGPU_ERROR_ARGUMENT,
                    "input->buffer_count is %" PRIu64 ", but may be at most %d", input.buffer_count,
                    INT32_MAX);
    TRY(make_room(processor, input.buffer_count));
    const Calibration *wiring = call_calibration(processor, WIRING);
    tpcgpu_raw_input *raw = &list->input;
    *raw = (tpcgpu_raw_input){.arrays = processor->page_arrays,
                              .wiring = wiring ? (const tpcgpu_wiring *)wiring->data : NULL,
                              .wiring_version = wiring ? wiring->version : 0,
                              .report = &list->report};
    for (uint64_t i = 0; i < input.buffer_count; i++) {
        const tpcgpu_array *array;
        TRY(take_buffer(processor, &input, i, &array));
        if (array->length) processor->page_arrays[raw->array_count++] = *array;
        raw->pages += array->length;
        if (raw->pages > INT32_MAX)
            return FAIL(TPCGPU_ERROR_ARGUMENT, "a frame may have at most %d pages", INT32_MAX);
    }
    return TPCGPU_OK;
}

tpcgpu_status page_list_report(const PageList *list, tpcgpu_page_report *report)
{
    return struct_export(report, SIZE_THROUGH(tpcgpu_page_report, reserved), &list->report,
                         sizeof list->report, "report");
}

const char *tpcgpu_page_fault_name(tpcgpu_page_fault fault)
{
    static const char *const NAMES[TPCGPU_MAX_PAGE_FAULTS] = {
        [TPCGPU_PAGE_HEADER] = "header",
        [TPCGPU_PAGE_VERSION] = "version",
        [TPCGPU_PAGE_MAGIC] = "magic",
        [TPCGPU_PAGE_SOURCE] = "source",
        [TPCGPU_PAGE_TIME] = "time",
        [TPCGPU_PAGE_LAYOUT] = "layout",
        [TPCGPU_PAGE_CHANNEL] = "channel",
        [TPCGPU_PAGE_SAMPLES] = "samples",
        [TPCGPU_PAGE_CONTINUATION] = "continuation",
        [TPCGPU_PAGE_DUPLICATE] = "duplicate"};
    return fault >= 0 && fault < TPCGPU_MAX_PAGE_FAULTS ? NAMES[fault] : NULL;
}
