/* A frame's way through the passes (see pass.h), and its outputs. An attempt is open();
 * make_room(); for each piece of digits on the device, take_digits() and its passes; close(); and
 * judge() once the stream is idle. */
#ifndef TPCGPU_GPU_CLUSTERIZER_FRAME_H
#define TPCGPU_GPU_CLUSTERIZER_FRAME_H

#include "gpu/attempts.h"
#include "gpu/clusterizer/download.h"
#include "gpu/clusterizer/labels/labeller.h"
#include "gpu/clusterizer/pass_memory.h"

namespace gpu::finder {

/* What is known of a frame's digits before any is read. */
struct DigitEstimate {
    uint64_t likely, most;
};

/* Whole sectors, on the device. */
struct Digits {
    const tpcgpu_digit *data;
    uint64_t first; /* in the frame */
    uint64_t count;
    const uint64_t *counted; /* nullptr, or where the device has their number, of at most `count` */
};

class Frame {
public:
    explicit Frame(const Device &device)
        : device_(device), labeller_(device, workspace_), download_(device)
    {
    }

    /* For a dry run: the most that frames of up to `digits` need. */
    tpcgpu_status reserve_most(const tpcgpu_bound_request &request, uint64_t digits);

    tpcgpu_status begin(const tpcgpu_clusterizer_job &job, DigitEstimate digits);

    tpcgpu_status open();
    tpcgpu_status make_room(uint64_t piece_digits);
    tpcgpu_status take_digits(const Digits &digits);
    /* Over the sectors whose first digit is in that range of those taken. `download_blocks` copy
     * its clusters to pinned memory. */
    tpcgpu_status queue_pass(uint64_t begin, uint64_t end, uint32_t download_blocks);
    tpcgpu_status close();

    /* Whether a digit was faulty or out of order. */
    bool is_refused() const { return host_report_.data()->is_refused; }
    /* Otherwise: makes more room if the attempt had too little. */
    tpcgpu_status judge(bool &must_repeat);
    tpcgpu_status deliver();

    /* The next attempt takes the digits in that order. */
    tpcgpu_status follow_sort(const uint64_t *order);

    void forget();

    const Pass &pass() const { return pass_; }
    Workspace &workspace() { return workspace_; }

private:
    tpcgpu_status grow_output(uint64_t clusters);
    tpcgpu_status choose_outputs();
    tpcgpu_status queue_kernels(uint32_t download_blocks);
    void ask_for_room(const Room &needed);
    void forget_needs();
    tpcgpu_status deliver_counts() const;

    const Device &device_;
    const tpcgpu_clusterizer_job *job_ = nullptr;
    uint64_t most_digits_ = 0;
    Pass pass_ = {};
    Room wanted_ = {};                           /* by the latest frame that had too little */
    uint32_t pass_sectors_ = TPCGPU_MAX_SECTORS; /* fewer if a frame had too many slabs */
    uint64_t unfit_clusters_ = 0;
    PassMemory memory_;
    Workspace workspace_;
    labels::Labeller labeller_;
    Download download_;
    ScratchArray<tpcgpu_cluster> stand_in_;
    StagedOutput<uint32_t> counts_;
    PinnedArray<Report> host_report_;
};

} // namespace gpu::finder

#endif
