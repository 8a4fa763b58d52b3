/* Finds tracks for a caller who has none. */
#ifndef TPCGPU_GPU_O2_FOUND_TRACKS_H
#define TPCGPU_GPU_O2_FOUND_TRACKS_H

#include "common/o2/found_tracks.h"
#include "gpu/chains/finder.h"
#include "gpu/clusters/intake.h"

namespace gpu::o2 {

class TrackFinder {
public:
    explicit TrackFinder(const Device &device) : device_(device), intake_(device, arena_) {}

    tpcgpu_status start(const tpcgpu_o2_compressor_job &job)
    {
        return intake_.start(o2_intake_job(&job));
    }

    /* Gives the job's clusters in canonical order, with their tracks, for work that follows in the
     * device's stream. They last until the next start. */
    tpcgpu_status wait(const tpcgpu_o2_compressor_job &job, const O2Tables *tables,
                       ClusterArrays *arrays);

    tpcgpu_status reserve_most(const tpcgpu_bound_request &request);

private:
    tpcgpu_status reserve_clusters(uint64_t clusters);
    tpcgpu_status reserve_tracks(uint64_t tracks);

    const Device &device_;
    Arena arena_;
    clusters::Intake intake_;
    ChainFinder chains_;
    O2FoundArrays arrays_ = {};
    ScratchArray<uint32_t> ranks_, firsts_;
    ScratchArray<tpcgpu_track> tracks_;
    ScratchArray<tpcgpu_track_hit> hits_;
    Workspace workspace_;
};

} // namespace gpu::o2

#endif
