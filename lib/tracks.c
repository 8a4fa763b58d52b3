#include "tracks.h"

#include <inttypes.h>

static tpcgpu_status add_tracks(Processor *processor, const tpcgpu_tracks *theirs,
                                uint64_t clusters, TrackInputs job)
{
    tpcgpu_tracks ours;
    TRY(struct_import(&ours, sizeof ours, theirs, SIZE_THROUGH(tpcgpu_tracks, attachment),
                      "tracks"));
    TRY(processor_input(processor, ours.tracks, TPCGPU_RECORD_TRACK, "tracks->tracks", job.tracks));
    TRY(processor_input(processor, ours.hits, TPCGPU_RECORD_TRACK_HIT, "tracks->hits", job.hits));
    if ((*job.tracks)->length > TPCGPU_ATTACH_OWNER + 1)
        return FAIL(TPCGPU_ERROR_DATA,
                    "there are %" PRIu64 " tracks, but at most 2^26 can own clusters",
                    (*job.tracks)->length);
    if (!ours.attachment) return TPCGPU_OK;
    TRY(processor_input(processor, ours.attachment, TPCGPU_RECORD_U32, "tracks->attachment",
                        job.attachment));
    if ((*job.attachment)->length != clusters)
        return FAIL(TPCGPU_ERROR_DATA,
                    "there are %" PRIu64 " attachment words for %" PRIu64 " clusters",
                    (*job.attachment)->length, clusters);
    return TPCGPU_OK;
}

tpcgpu_status processor_input_tracks(Processor *processor, const tpcgpu_tracks *theirs,
                                     uint64_t clusters, int32_t reject, TrackInputs job)
{
    *job.tracks = *job.hits = *job.attachment = NULL;
    if (!theirs && reject)
        return FAIL(TPCGPU_ERROR_SETTING, "setting reject is %d, which needs tracks", reject);
    if (!theirs) return TPCGPU_OK;
    TRY(add_tracks(processor, theirs, clusters, job));
    if (reject == 2 && clusters && !(*job.tracks)->length)
        return FAIL(TPCGPU_ERROR_DATA, "there are no tracks, so reject=2 would drop every cluster");
    return TPCGPU_OK;
}
