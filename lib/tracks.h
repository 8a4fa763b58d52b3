/* The tracks that both compressors take. */
#ifndef TPCGPU_LIB_TRACKS_H
#define TPCGPU_LIB_TRACKS_H

#include "processor.h"

/* The members of a job that receive the tracks; they get NULL for what is not there. */
typedef struct TrackInputs {
    const tpcgpu_array **tracks, **hits, **attachment;
} TrackInputs;

/* `theirs` may be NULL, unless the setting `reject` needs tracks. */
tpcgpu_status processor_input_tracks(Processor *processor, const tpcgpu_tracks *theirs,
                                     uint64_t clusters, int32_t reject, TrackInputs job);

#endif
