/* The TPC fit on a GPU: a track in each thread. */
#ifndef TPCGPU_GPU_TPC_FIT_FIT_H
#define TPCGPU_GPU_TPC_FIT_FIT_H

#include "common/tpc_fit/model.h"
#include "gpu/algorithms.h"

namespace gpu {

class TpcFit {
public:
    /* Fits in place. It queues its work in the device's stream, and does not wait. The counts may
     * be upper bounds, if the spare tracks have no hits. The pads must be the same in every call.
     */
    tpcgpu_status run(const Device &device, Arena &arena, const TpcFitSetup &setup,
                      const TpcCandidates &candidates);

    tpcgpu_status reserve_most(const Device &device, Arena &arena, uint64_t tracks, uint64_t hits);

private:
    Workspace workspace_;
    PinnedArray<TpcTables> tables_;
};

} // namespace gpu

#endif
