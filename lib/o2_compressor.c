#include <inttypes.h>

#include "budget.h"
#include "clusters.h"
#include "o2_format.h"
#include "tracks.h"

struct tpcgpu_o2_compressor {
    Processor processor;
    tpcgpu_o2_compressor_job job;
};

static const ProcessorType TYPE =
    PROCESSOR_TYPE(tpcgpu_o2_compressor, TPCGPU_PROCESSOR_O2_COMPRESSOR, .outputs = HAS(OUT_FLAT));

tpcgpu_status tpcgpu_o2_compressor_create(tpcgpu_context *context, const tpcgpu_detector *detector,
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

tpcgpu_status tpcgpu_o2_compressor_bound_memory(const tpcgpu_o2_compressor *compressor,
                                                const tpcgpu_call_size *size,
                                                tpcgpu_memory_bound *bound)
{
    return budget_bound(compressor, &TYPE, size, bound);
}

tpcgpu_status tpcgpu_o2_compressor_start(tpcgpu_o2_compressor *compressor,
                                         const tpcgpu_clusters *clusters,
                                         const tpcgpu_tracks *tracks, tpcgpu_buffer *flat)
{
    TRY(call_begin(compressor, &TYPE));
    Processor *processor = &compressor->processor;
    tpcgpu_o2_compressor_job *job = &compressor->job;
    TRY(call_input_clusters(processor, clusters, &job->clusters, &job->counts));
    if (job->clusters->length > UINT32_MAX)
        return FAIL(TPCGPU_ERROR_DATA,
                    "there are %" PRIu64 " clusters, but O2's format holds at most 2^32 - 1",
                    job->clusters->length);
    if (job->settings.find_tracks && !tracks && job->clusters->length > TPCGPU_MAX_SORTED_CLUSTERS)
        return FAIL(TPCGPU_ERROR_DATA,
                    "there are %" PRIu64 " clusters, but find_tracks takes at most 2^31 - 1",
                    job->clusters->length);
    TRY(call_input_tracks(processor, tracks, job->clusters->length, job->settings.reject,
                          (TrackInputs){&job->tracks, &job->hits, &job->attachment}));
    TRY(call_output(processor, flat, OUT_FLAT, &job->flat));
    job->rows = o2_rows(processor);
    job->plane = &processor->detector->plane;
    job->places = &processor->detector->places;
    return call_start(processor);
}

tpcgpu_status tpcgpu_o2_compressor_wait(tpcgpu_o2_compressor *compressor)
{
    return call_wait(compressor, &TYPE);
}

tpcgpu_status tpcgpu_o2_compressor_run(tpcgpu_o2_compressor *compressor,
                                       const tpcgpu_clusters *clusters, const tpcgpu_tracks *tracks,
                                       tpcgpu_buffer *flat)
{
    TRY(tpcgpu_o2_compressor_start(compressor, clusters, tracks, flat));
    return tpcgpu_o2_compressor_wait(compressor);
}
