/* Follows the cluster finder through a job, and gives its clusters their labels (see pass.h).
 * In a job without labels every call does nothing. */
#ifndef TPCGPU_GPU_CLUSTERIZER_LABELS_LABELLER_H
#define TPCGPU_GPU_CLUSTERIZER_LABELS_LABELLER_H

#include "gpu/clusterizer/labels/input.h"

namespace gpu::labels {

class Labeller {
public:
    Labeller(const Device &device, Workspace &workspace) : device_(device), workspace_(workspace) {}

    /* For a dry run, in which the finder's pass has the most room. */
    tpcgpu_status reserve_most(const tpcgpu_call_size &size, const finder::Pass &found);

    void begin(const tpcgpu_clusterizer_job &job);
    void forget_needs() { wanted_ = {}; } /* after a failure, which they may have caused */

    /* For each run of the frame, in this order. The finder's outputs have been chosen. */
    tpcgpu_status open_frame(finder::Pass &found);
    tpcgpu_status stage(uint64_t first_digit, uint64_t digits); /* those of the next passes */
    tpcgpu_status queue_pass(const finder::Pass &found);
    tpcgpu_status close_frame();

    /* After a run, as the finder acts on its report. */
    tpcgpu_status follow_sort(const uint64_t *order);
    tpcgpu_status name_fault();
    tpcgpu_status make_room(uint64_t clusters, bool &had_room);
    tpcgpu_status deliver(uint64_t clusters);

private:
    tpcgpu_status choose_outputs(uint64_t most_clusters);
    tpcgpu_status reserve_for_frame(const finder::Pass &found);
    void choose_room(const finder::Pass &found);
    tpcgpu_status lay_out(const finder::Pass &found, uint64_t words_of_tables);

    const Device &device_;
    Workspace &workspace_;
    const tpcgpu_clusterizer_job *job_ = nullptr; /* if it has labels */
    Pass pass_ = {};
    Room wanted_ = {}; /* by the latest frame that had too little */
    Input input_;
    ScratchArray<Footprint> footprints_;
    ScratchArray<Report> report_;
    PinnedArray<Report> host_report_;
    ScratchArray<uint8_t> arrays_;
    ScratchArray<uint64_t> label_stand_in_, offset_stand_in_;
};

} // namespace gpu::labels

#endif
