/* A compressor's input, on its way to the device. */
#ifndef TPCGPU_GPU_CLUSTERS_INPUT_H
#define TPCGPU_GPU_CLUSTERS_INPUT_H

#include "common/clusters/faults.h"
#include "gpu/memory.h"

namespace gpu::clusters {

class StagedClusters {
public:
    /* Queues the copies, and the making of words for tracks that come without. */
    tpcgpu_status stage(const Device &device, const ClusterArrays &arrays, uint32_t rows,
                        Rejection rejection);

    /* Unchecked, and without `row_starts`. */
    const ClusterInput &on_device() const { return input_; }
    const uint32_t *counts() const { return counts_.data(); }

    /* Records the message and gives the status, which is TPCGPU_OK for NO_INPUT_FAULT. */
    tpcgpu_status explain(const Device &device, InputFault fault) const;

private:
    tpcgpu_status stage_tracks(const Device &device);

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
