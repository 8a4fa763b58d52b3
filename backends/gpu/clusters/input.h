/* The caller's clusters and tracks, on their way to the device. */
#ifndef TPCGPU_GPU_CLUSTERS_INPUT_H
#define TPCGPU_GPU_CLUSTERS_INPUT_H

#include "common/clusters/faults.h"
#include "gpu/memory.h"

namespace gpu::clusters {

inline tpcgpu_call_size without_tracks(tpcgpu_call_size size)
{
    size.tracks = size.track_hits = 0;
    return size;
}

class StagedClusters {
public:
    /* Queues the copies. */
    tpcgpu_status stage(const Device &device, const ClusterArrays &arrays, uint32_t rows,
                        Rejection rejection);
    tpcgpu_status reserve_most(const Device &device, const tpcgpu_call_size &size,
                               const tpcgpu_pad_plane &plane);

    /* After that, if there are tracks: queues the copy of their words, or else their making. */
    tpcgpu_status stage_words(const Device &device);
    tpcgpu_status reserve_most_words(const Device &device, const tpcgpu_call_size &size);

    /* Queues the writing of the rows' starts, and of the counts' fault or NO_INPUT_FAULT. */
    tpcgpu_status find_starts(const Device &device, uint32_t *row_starts, InputFault *fault) const;

    /* Unchecked, and without `row_starts`. */
    const ClusterInput &on_device() const { return input_; }
    const uint32_t *counts() const { return counts_.data(); }

    /* Records the message and gives the status, which is TPCGPU_OK for NO_INPUT_FAULT. */
    tpcgpu_status explain(const Device &device, InputFault fault) const;

private:
    ClusterArrays arrays_ = {};
    ClusterInput input_ = {};
    StagedInput<PackedCluster> clusters_;
    StagedInput<uint32_t> counts_, words_;
    StagedInput<tpcgpu_track> tracks_;
    StagedInput<tpcgpu_track_hit> hits_;
    ScratchArray<uint32_t> derived_words_;
};

} // namespace gpu::clusters

#endif
