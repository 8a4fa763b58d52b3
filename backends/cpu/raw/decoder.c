/* The CPU's decoder: a reader, whose digits all go to the output. */
#include <stdlib.h>

#include "common/frame_time.h"
#include "cpu/raw/reader.h"

static tpcgpu_status create(tpcgpu_device *device, void **state)
{
    return create_state(device, sizeof(PageReader), state);
}

static void destroy(void *state)
{
    page_reader_release(state);
    free(state);
}

/* Duplicates are a fault that comes before a lack of room, and change the room that is needed. */
static tpcgpu_status write_all(void *output, PageReader *reader, bool *has_duplicates)
{
    tpcgpu_array *digits = output;
    const bool fits = tpcgpu_can_hold(digits, reader->tally.digits);
    *has_duplicates = !fits && !reader->knows_duplicates;
    if (*has_duplicates) return TPCGPU_OK;
    TRY(services->resize(digits, reader->tally.digits));
    pool_begin_stage(reader->device->pool, PAGES_LISTED_AT, 1);
    return read_sectors(reader, 0, reader->rules.sectors, digits->data, has_duplicates);
}

static tpcgpu_status run(void *state, const void *untyped_job)
{
    const tpcgpu_decoder_job *job = untyped_job;
    return read_pages(state, job, frame_time_end(job->settings.last_time_bin), write_all,
                      job->digits);
}

static tpcgpu_status bound_memory(const tpcgpu_device *device, const tpcgpu_bound_request *request,
                                  tpcgpu_memory_bound *bound)
{
    const tpcgpu_device dry_run = dry_run_on(device, bound);
    const tpcgpu_decoder_settings *settings = request->settings;
    bound_decoder_outputs(request, bound);
    return page_reader_bound(&dry_run, request, frame_time_end(settings->last_time_bin));
}

const tpcgpu_processor_table CPU_DECODER = {
    .create = create, .destroy = destroy, .wait = run, .bound = bound_memory};
