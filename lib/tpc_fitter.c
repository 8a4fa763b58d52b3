#include <inttypes.h>
#include <tpcgpu/tpc_fitter.h>

#include "budget.h"
#include "clusters.h"
#include "tracks.h"

struct tpcgpu_tpc_fitter {
    Processor processor;
    tpcgpu_tpc_fitter_job job;
};

static const ProcessorType TYPE =
    PROCESSOR_TYPE(tpcgpu_tpc_fitter, TPCGPU_PROCESSOR_TPC_FITTER,
                   .outputs = HAS(OUT_TRACKS) | HAS(OUT_HITS) | HAS(OUT_EXTRAS));

tpcgpu_status tpcgpu_tpc_fitter_create(tpcgpu_context *context, const tpcgpu_detector *detector,
                                       tpcgpu_tpc_fitter **fitter)
{
    return track_processor_create(&TYPE, context, detector, fitter);
}

tpcgpu_status tpcgpu_tpc_fitter_destroy(tpcgpu_tpc_fitter *fitter)
{
    return handle_destroy(fitter, &TYPE.handle);
}

tpcgpu_status tpcgpu_tpc_fitter_set(tpcgpu_tpc_fitter *fitter, const char *name, double value)
{
    return processor_set(fitter, &TYPE, name, value);
}

tpcgpu_status tpcgpu_tpc_fitter_get(const tpcgpu_tpc_fitter *fitter, const char *name,
                                    double *value)
{
    return processor_get(fitter, &TYPE, name, value);
}

tpcgpu_status tpcgpu_tpc_fitter_bound_memory(const tpcgpu_tpc_fitter *fitter,
                                             const tpcgpu_call_size *size,
                                             tpcgpu_memory_bound *bound)
{
    return budget_bound(fitter, &TYPE, size, bound);
}

tpcgpu_status tpcgpu_tpc_fitter_start(tpcgpu_tpc_fitter *fitter, const tpcgpu_clusters *clusters,
                                      const tpcgpu_tracks *candidates, const tpcgpu_tracks *output)
{
    TRY(call_begin(fitter, &TYPE));
    Processor *processor = &fitter->processor;
    tpcgpu_tpc_fitter_job *job = &fitter->job;
    TRY(call_input_clusters(processor, clusters, &job->clusters, &job->counts));
    if (job->clusters->length > UINT32_MAX)
        return FAIL(TPCGPU_ERROR_DATA,
                    "there are %" PRIu64 " clusters, but hits can name at most 2^32 - 1",
                    job->clusters->length);
    REQUIRE_POINTER(candidates);
    const tpcgpu_array *unread;
    TRY(call_input_tracks(processor, candidates, job->clusters->length, 0,
                          (TrackInputs){&job->tracks, &job->hits, &unread}));
    tpcgpu_array *attachment;
    TRY(call_output_tracks(
        processor, output,
        (TrackOutputs){&job->fitted_tracks, &job->fitted_hits, &attachment, &job->extras}));
    if (attachment)
        return FAIL(TPCGPU_ERROR_ARGUMENT, "output->attachment must be NULL: a fit makes none");
    job->plane = &processor->detector->plane;
    job->places = &processor->detector->places;
    job->field_map = call_field_map(processor);
    return call_start(processor);
}

tpcgpu_status tpcgpu_tpc_fitter_wait(tpcgpu_tpc_fitter *fitter) { return call_wait(fitter, &TYPE); }

tpcgpu_status tpcgpu_tpc_fitter_run(tpcgpu_tpc_fitter *fitter, const tpcgpu_clusters *clusters,
                                    const tpcgpu_tracks *candidates, const tpcgpu_tracks *output)
{
    TRY(tpcgpu_tpc_fitter_start(fitter, clusters, candidates, output));
    return tpcgpu_tpc_fitter_wait(fitter);
}
