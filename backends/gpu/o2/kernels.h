/* What the kernels of both directions share. */
#ifndef TPCGPU_GPU_O2_KERNELS_H
#define TPCGPU_GPU_O2_KERNELS_H

#include "common/o2/faults.h"
#include "common/o2/follow.h"
#include "gpu/clusters/kernels.h"

namespace gpu::o2 {

using namespace clusters;

/* Small blocks, since tracks of very different lengths hold each one up. */
constexpr uint32_t follow_threads = 64;

/* Every thread of the block must call it. */
GPU_DEVICE const O2Tables *share_tables(const O2Tables *tables)
{
    auto *copy = reinterpret_cast<float *>(&shared<O2Tables>());
    for (uint32_t i = thread_index(); i < sizeof *tables / sizeof *copy; i += follow_threads)
        copy[i] = reinterpret_cast<const float *>(tables)[i];
    barrier();
    return &shared<O2Tables>();
}

} // namespace gpu::o2

#endif
