/* What the processors that take or make TPC tracks share. */
#ifndef TPCGPU_LIB_TRACKS_H
#define TPCGPU_LIB_TRACKS_H

#include "call.h"

/* The members of a job that receive the tracks; they get NULL for what is not there. */
typedef struct TrackInputs {
    const tpcgpu_array **tracks, **hits, **attachment;
} TrackInputs;

/* `theirs` may be NULL, unless the setting `reject` needs tracks. */
tpcgpu_status call_input_tracks(Processor *processor, const tpcgpu_tracks *theirs,
                                uint64_t clusters, int32_t reject, TrackInputs job);

/* Likewise. The first two are always there. */
typedef struct TrackOutputs {
    tpcgpu_array **tracks, **hits, **attachment, **extras;
} TrackOutputs;

tpcgpu_status call_output_tracks(Processor *processor, const tpcgpu_tracks *theirs,
                                 TrackOutputs job);

/* processor_create, for a processor that needs to know where the pads lie. */
tpcgpu_status track_processor_create(const ProcessorType *type, tpcgpu_context *context,
                                     const tpcgpu_detector *detector, void *result);

/* The detector's coefficients for the time of the call, or NULL. */
const float *call_field_map(Processor *processor);

#endif
