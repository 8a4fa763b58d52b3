#include <inttypes.h>

#include "archive_head.h"
#include "budget.h"
#include "clusters.h"
#include "tracks.h"

struct tpcgpu_compressor {
    Processor processor;
    tpcgpu_compressor_job job;
    tpcgpu_archive_contents contents;
};

static tpcgpu_status clear_contents(void *object)
{
    ((tpcgpu_compressor *)object)->contents = (tpcgpu_archive_contents){0};
    return TPCGPU_OK;
}

static tpcgpu_status write_head(void *object)
{
    tpcgpu_compressor *compressor = object;
    return head_write(&compressor->job, compressor->processor.staging);
}

static const ProcessorType TYPE = PROCESSOR_TYPE(
    tpcgpu_compressor, TPCGPU_PROCESSOR_COMPRESSOR, .outputs = HAS(OUT_ARCHIVE),
    .prepare = clear_contents, .finish = write_head, .staging_bytes = TPCGPU_MAX_HEAD_BYTES);

tpcgpu_status tpcgpu_compressor_create(tpcgpu_context *context, const tpcgpu_detector *detector,
                                       tpcgpu_compressor **compressor)
{
    return processor_create(&TYPE, context, detector, compressor);
}

tpcgpu_status tpcgpu_compressor_destroy(tpcgpu_compressor *compressor)
{
    return handle_destroy(compressor, &TYPE.handle);
}

tpcgpu_status tpcgpu_compressor_set(tpcgpu_compressor *compressor, const char *name, double value)
{
    return processor_set(compressor, &TYPE, name, value);
}

tpcgpu_status tpcgpu_compressor_get(const tpcgpu_compressor *compressor, const char *name,
                                    double *value)
{
    return processor_get(compressor, &TYPE, name, value);
}

tpcgpu_status tpcgpu_compressor_bound_memory(const tpcgpu_compressor *compressor,
                                             const tpcgpu_call_size *size,
                                             tpcgpu_memory_bound *bound)
{
    return budget_bound(compressor, &TYPE, size, bound);
}

tpcgpu_status tpcgpu_compressor_start(tpcgpu_compressor *compressor,
                                      const tpcgpu_clusters *clusters, const tpcgpu_tracks *tracks,
                                      tpcgpu_buffer *archive)
{
    TRY(call_begin(compressor, &TYPE));
    Processor *processor = &compressor->processor;
    tpcgpu_compressor_job *job = &compressor->job;
    TRY(call_input_clusters(processor, clusters, &job->clusters, &job->counts));
    if (job->clusters->length > TPCGPU_MAX_SORTED_CLUSTERS)
        return FAIL(TPCGPU_ERROR_DATA,
                    "there are %" PRIu64 " clusters, but an archive holds at most 2^31 - 1",
                    job->clusters->length);
    TRY(call_input_tracks(processor, tracks, job->clusters->length, job->settings.reject,
                          (TrackInputs){&job->tracks, &job->hits, &job->attachment}));
    TRY(call_output(processor, archive, OUT_ARCHIVE, &job->archive));
    job->plane = &processor->detector->plane;
    job->places = &processor->detector->places;
    job->fixed_head_bytes = head_fixed_bytes(job->plane, job->places);
    job->index_entry_bytes = sizeof(IndexEntry);
    job->contents = &compressor->contents;
    return call_start(processor);
}

tpcgpu_status tpcgpu_compressor_wait(tpcgpu_compressor *compressor)
{
    return call_wait(compressor, &TYPE);
}

tpcgpu_status tpcgpu_compressor_run(tpcgpu_compressor *compressor, const tpcgpu_clusters *clusters,
                                    const tpcgpu_tracks *tracks, tpcgpu_buffer *archive)
{
    TRY(tpcgpu_compressor_start(compressor, clusters, tracks, archive));
    return tpcgpu_compressor_wait(compressor);
}
