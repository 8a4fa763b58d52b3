/* Finds tracks for a caller who has none. */
#ifndef TPCGPU_CPU_O2_FOUND_TRACKS_H
#define TPCGPU_CPU_O2_FOUND_TRACKS_H

#include "common/o2/found_tracks.h"
#include "cpu/chains/finder.h"
#include "cpu/clusters/intake.h"

/* What it keeps between calls. It starts as all zero. */
typedef struct O2TrackFinder {
    Intake intake;
    ChainFinder chains;
    Scratch is_first, tracks, hits;
    O2FoundArrays arrays;
} O2TrackFinder;

#define O2_FOUND_AT 0.8

/* Gives the job's clusters in canonical order, with their tracks. They last until the next call.
 * It takes the call to O2_FOUND_AT. */
tpcgpu_status o2_find_tracks(const tpcgpu_device *device, O2TrackFinder *finder,
                             const tpcgpu_o2_compressor_job *job, const O2Tables *tables,
                             ClusterArrays *arrays);

tpcgpu_status o2_track_finder_bound(const tpcgpu_device *dry_run,
                                    const tpcgpu_bound_request *request);
void o2_track_finder_release(const tpcgpu_device *device, O2TrackFinder *finder);

#endif
