/* The device memory behind a Pass: the tables that follow from a job, and the scratch arrays. */
#ifndef TPCGPU_GPU_CLUSTERIZER_PASS_MEMORY_H
#define TPCGPU_GPU_CLUSTERIZER_PASS_MEMORY_H

#include "gpu/clusterizer/pass.h"

namespace gpu::finder {

/* The wish, but no more than a pass over that many digits may have. It suffices for one sector. */
Room limited(const Device &device, const Pass &pass, Room wish);

class PassMemory {
public:
    /* For a dry run: configures the pass, and gives it the most room for `digits`. */
    tpcgpu_status reserve_most(const Device &device, const tpcgpu_bound_request &request,
                               uint64_t digits, Pass &pass);

    /* Fills the pass's members that come from the job, and uploads what has changed. */
    tpcgpu_status configure(const Device &device, const tpcgpu_clusterizer_job &job, Pass &pass);

    /* Gives the pass scratch memory for that room, and queues the clearing of its report. */
    tpcgpu_status provide(const Device &device, const Room &room, Pass &pass);

    /* After a failure, which may have cut an upload short. */
    void forget_uploads();

private:
    tpcgpu_status reserve_gains(const Device &device, const Pass &pass);
    tpcgpu_status upload_gains(const Device &device, const tpcgpu_clusterizer_job &job,
                               const Pass &pass);

    Tiling tiling_ = {};
    uint64_t gain_version_ = 0;
    ScratchArray<Tiling> device_tiling_;
    PinnedArray<float> host_gains_;
    ScratchArray<float> gains_;
    ScratchArray<uint8_t> arrays_;
};

} // namespace gpu::finder

#endif
