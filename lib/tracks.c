#include "tracks.h"

#include <inttypes.h>
#include <string.h>

static tpcgpu_status import_tracks(tpcgpu_tracks *ours, const tpcgpu_tracks *theirs,
                                   const char *argument)
{
    return struct_import(ours, sizeof *ours, theirs, SIZE_THROUGH(tpcgpu_tracks, extras), argument);
}

static tpcgpu_status add_tracks(Processor *processor, const tpcgpu_tracks *theirs,
                                uint64_t clusters, TrackInputs job)
{
    tpcgpu_tracks ours;
    TRY(import_tracks(&ours, theirs, "tracks"));
    TRY(call_input(processor, ours.tracks, TPCGPU_RECORD_TRACK, "tracks->tracks", job.tracks));
    TRY(call_input(processor, ours.hits, TPCGPU_RECORD_TRACK_HIT, "tracks->hits", job.hits));
    if ((*job.tracks)->length > TPCGPU_ATTACH_OWNER + 1)
        return FAIL(TPCGPU_ERROR_DATA,
                    "there are %" PRIu64 " tracks, but at most 2^26 can own clusters",
                    (*job.tracks)->length);
    if (!ours.attachment) return TPCGPU_OK;
    TRY(call_input(processor, ours.attachment, TPCGPU_RECORD_U32, "tracks->attachment",
                   job.attachment));
    if ((*job.attachment)->length != clusters)
        return FAIL(TPCGPU_ERROR_DATA,
                    "there are %" PRIu64 " attachment words for %" PRIu64 " clusters",
                    (*job.attachment)->length, clusters);
    return TPCGPU_OK;
}

tpcgpu_status call_input_tracks(Processor *processor, const tpcgpu_tracks *theirs,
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

tpcgpu_status call_output_tracks(Processor *processor, const tpcgpu_tracks *theirs,
                                 TrackOutputs job)
{
    tpcgpu_tracks ours;
    TRY(import_tracks(&ours, theirs, "output"));
    TRY(call_output(processor, ours.tracks, OUT_TRACKS, job.tracks));
    TRY(call_output(processor, ours.hits, OUT_HITS, job.hits));
    *job.attachment = *job.extras = NULL;
    if (ours.attachment)
        TRY(call_output(processor, ours.attachment, OUT_ATTACHMENT, job.attachment));
    if (ours.extras) TRY(call_output(processor, ours.extras, OUT_EXTRAS, job.extras));
    return TPCGPU_OK;
}

tpcgpu_status track_processor_create(const ProcessorType *type, tpcgpu_context *context,
                                     const tpcgpu_detector *detector, void *result)
{
    IN_DEFAULT_MODE;
    if (result) memset(result, 0, sizeof(void *));
    if (detector) {
        TRY(handle_check(detector, &DETECTOR_TYPE, "detector"));
        if (!tpcgpu_has_places(&detector->places))
            return FAIL(TPCGPU_ERROR_ARGUMENT,
                        "tracks need the places of the pads, but the detector has no row_x_cm, "
                        "pad_width_cm, pad_length_cm, drift_length_cm and drift_cm_per_bin");
    }
    return processor_create(type, context, detector, result);
}

const float *call_field_map(Processor *processor)
{
    const Calibration *map = call_calibration(processor, FIELD_MAP);
    return map ? (const float *)map->data : NULL;
}
