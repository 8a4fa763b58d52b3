#include <inttypes.h>

#include "o2_format.h"

struct tpcgpu_o2_compressor {
    Processor processor;
    tpcgpu_o2_compressor_job job;
};

static const ProcessorType TYPE =
    PROCESSOR_TYPE(tpcgpu_o2_compressor, TPCGPU_PROCESSOR_O2_COMPRESSOR);

tpcgpu_status tpcgpu_o2_compressor_create(tpcgpu_context *context, tpcgpu_detector *detector,
                                          tpcgpu_o2_compressor **compressor)
{
    return o2_processor_create(&TYPE, context, detector, compressor);
}

tpcgpu_status tpcgpu_o2_compressor_destroy(tpcgpu_o2_compressor *compressor)
{
    return handle_destroy(compressor, &TYPE.handle);
}

tpcgpu_status tpcgpu_o2_compressor_set(tpcgpu_o2_compressor *compressor, const char *name,
                                       double value)
{
    return processor_set(compressor, &TYPE, name, value);
}

tpcgpu_status tpcgpu_o2_compressor_get(const tpcgpu_o2_compressor *compressor, const char *name,
                                       double *value)
{
    return processor_get(compressor, &TYPE, name, value);
}

static tpcgpu_status add_tracks(tpcgpu_o2_compressor *compressor, const tpcgpu_tracks *theirs)
{
    Processor *processor = &compressor->processor;
    tpcgpu_o2_compressor_job *job = &compressor->job;
    tpcgpu_tracks ours;
    TRY(struct_import(&ours, sizeof ours, theirs, SIZE_THROUGH(tpcgpu_tracks, attachment),
                      "tracks"));
    TRY(processor_input(processor, ours.tracks, TPCGPU_RECORD_TRACK, "tracks->tracks",
                        &job->tracks));
    TRY(processor_input(processor, ours.hits, TPCGPU_RECORD_TRACK_HIT, "tracks->hits", &job->hits));
    if (job->tracks->length > TPCGPU_ATTACH_OWNER + 1)
        return FAIL(TPCGPU_ERROR_DATA,
                    "there are %" PRIu64 " tracks, but at most 2^26 can own clusters",
                    job->tracks->length);
    if (!ours.attachment) return TPCGPU_OK;
    TRY(processor_input(processor, ours.attachment, TPCGPU_RECORD_U32, "tracks->attachment",
                        &job->attachment));
    if (job->attachment->length != job->clusters->length)
        return FAIL(TPCGPU_ERROR_DATA,
                    "there are %" PRIu64 " attachment words for %" PRIu64 " clusters",
                    job->attachment->length, job->clusters->length);
    return TPCGPU_OK;
}

tpcgpu_status tpcgpu_o2_compressor_start(tpcgpu_o2_compressor *compressor,
                                         const tpcgpu_clusters *clusters,
                                         const tpcgpu_tracks *tracks, tpcgpu_buffer *flat)
{
    TRY(processor_begin(compressor, &TYPE));
    Processor *processor = &compressor->processor;
    tpcgpu_o2_compressor_job *job = &compressor->job;
    TRY(processor_input_clusters(processor, clusters, &job->clusters, &job->counts));
    if (job->clusters->length > UINT32_MAX)
        return FAIL(TPCGPU_ERROR_DATA,
                    "there are %" PRIu64 " clusters, but O2's format holds at most 2^32 - 1",
                    job->clusters->length);
    job->tracks = job->hits = job->attachment = NULL;
    if (tracks) TRY(add_tracks(compressor, tracks));
    else if (job->settings.reject)
        return FAIL(TPCGPU_ERROR_SETTING, "setting reject is %d, which needs tracks",
                    job->settings.reject);
    if (job->settings.reject == 2 && job->clusters->length && !job->tracks->length)
        return FAIL(TPCGPU_ERROR_DATA, "there are no tracks, so reject=2 would drop every cluster");
    TRY(processor_output(processor, flat, TPCGPU_RECORD_BYTE, "flat", &job->flat));
    job->rows = o2_rows(processor);
    return processor_start(processor);
}

tpcgpu_status tpcgpu_o2_compressor_wait(tpcgpu_o2_compressor *compressor)
{
    return processor_wait(compressor, &TYPE);
}

tpcgpu_status tpcgpu_o2_compressor_run(tpcgpu_o2_compressor *compressor,
                                       const tpcgpu_clusters *clusters, const tpcgpu_tracks *tracks,
                                       tpcgpu_buffer *flat)
{
    TRY(tpcgpu_o2_compressor_start(compressor, clusters, tracks, flat));
    return tpcgpu_o2_compressor_wait(compressor);
}
