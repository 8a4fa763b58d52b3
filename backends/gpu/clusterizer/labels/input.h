/* The digits' labels on their way to the device, and through the sort of the digits. */
#ifndef TPCGPU_GPU_CLUSTERIZER_LABELS_INPUT_H
#define TPCGPU_GPU_CLUSTERIZER_LABELS_INPUT_H

#include "gpu/clusterizer/labels/pass.h"

namespace gpu::labels {

class Input {
public:
    tpcgpu_status reserve_most(const Device &device, const tpcgpu_call_size &size,
                               Workspace &workspace);

    void take(const tpcgpu_clusterizer_job &job);

    /* Queues the upload of what some consecutive digits need and the device lacks. */
    tpcgpu_status stage(const Device &device, uint64_t first_digit, uint64_t digits,
                        Source &source);

    /* Names the job's first faulty offset, if it has one. May wait for the device. */
    tpcgpu_status check(const Device &device, const tpcgpu_clusterizer_job &job);

    /* Checks the offsets, and goes on with a copy in which digit i has the labels of order[i]. */
    tpcgpu_status reorder(const Device &device, const tpcgpu_clusterizer_job &job,
                          const uint64_t *order, Workspace &workspace);

private:
    tpcgpu_array labels_ = {}, offsets_ = {}; /* the job's, or their reordered copies */
    bool are_labels_staged_ = false;          /* all of them */
    StagedInput<uint64_t> staged_labels_, staged_offsets_;
    ScratchArray<uint64_t> reordered_labels_, reordered_offsets_, fault_;
};

} // namespace gpu::labels

#endif
