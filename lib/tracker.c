#include <inttypes.h>
#include <tpcgpu/tracker.h>

#include "budget.h"
#include "clusters.h"
#include "tracks.h"

struct tpcgpu_tracker {
    Processor processor;
    tpcgpu_tracker_job job;
};

static const ProcessorType TYPE = PROCESSOR_TYPE(tpcgpu_tracker, TPCGPU_PROCESSOR_TRACKER,
                                                 .outputs = HAS(OUT_TRACKS) | HAS(OUT_HITS) |
                                                            HAS(OUT_ATTACHMENT) | HAS(OUT_EXTRAS));

tpcgpu_status tpcgpu_tracker_create(tpcgpu_context *context, const tpcgpu_detector *detector,
                                    tpcgpu_tracker **tracker)
{
    return track_processor_create(&TYPE, context, detector, tracker);
}

tpcgpu_status tpcgpu_tracker_destroy(tpcgpu_tracker *tracker)
{
    return handle_destroy(tracker, &TYPE.handle);
}

tpcgpu_status tpcgpu_tracker_set(tpcgpu_tracker *tracker, const char *name, double value)
{
    return processor_set(tracker, &TYPE, name, value);
}

tpcgpu_status tpcgpu_tracker_get(const tpcgpu_tracker *tracker, const char *name, double *value)
{
    return processor_get(tracker, &TYPE, name, value);
}

tpcgpu_status tpcgpu_tracker_bound_memory(const tpcgpu_tracker *tracker,
                                          const tpcgpu_call_size *size, tpcgpu_memory_bound *bound)
{
    return budget_bound(tracker, &TYPE, size, bound);
}

tpcgpu_status tpcgpu_tracker_start(tpcgpu_tracker *tracker, const tpcgpu_clusters *clusters,
                                   const tpcgpu_tracks *output)
{
    TRY(call_begin(tracker, &TYPE));
    Processor *processor = &tracker->processor;
    tpcgpu_tracker_job *job = &tracker->job;
    TRY(call_input_clusters(processor, clusters, &job->clusters, &job->counts));
    if (job->clusters->length > TPCGPU_MAX_SORTED_CLUSTERS)
        return FAIL(TPCGPU_ERROR_DATA,
                    "there are %" PRIu64 " clusters, but the tracker takes at most 2^31 - 1",
                    job->clusters->length);
    TRY(call_output_tracks(
        processor, output,
        (TrackOutputs){&job->tracks, &job->hits, &job->attachment, &job->extras}));
    job->plane = &processor->detector->plane;
    job->places = &processor->detector->places;
    job->field_map = call_field_map(processor);
    return call_start(processor);
}

tpcgpu_status tpcgpu_tracker_wait(tpcgpu_tracker *tracker) { return call_wait(tracker, &TYPE); }

tpcgpu_status tpcgpu_tracker_run(tpcgpu_tracker *tracker, const tpcgpu_clusters *clusters,
                                 const tpcgpu_tracks *output)
{
    TRY(tpcgpu_tracker_start(tracker, clusters, output));
    return tpcgpu_tracker_wait(tracker);
}
