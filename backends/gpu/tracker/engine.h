/* The tracker's steps on a GPU: a kernel for each, and a thread for each item. */
#ifndef TPCGPU_GPU_TRACKER_ENGINE_H
#define TPCGPU_GPU_TRACKER_ENGINE_H

#include "common/tracker/plan.h"
#include "gpu/algorithms.h"

namespace gpu::tracker {

/* What the engine's functions work with. */
struct Machinery {
    const Device &device;
    Workspace &workspace;
    mutable uint32_t sums = 0; /* so far in this call */
};

TrackerEngine engine_of(const Machinery &machinery);

} // namespace gpu::tracker

#endif
