/* Copies each piece's clusters on to pinned memory while the next piece is worked on. Kernels do
 * that, since only the device knows how many there are. */
#ifndef TPCGPU_GPU_CLUSTERIZER_DOWNLOAD_H
#define TPCGPU_GPU_CLUSTERIZER_DOWNLOAD_H

#include "gpu/clusterizer/pass.h"

namespace gpu::finder {

/* Blocks that fill the bus. Fewer write in a trickle, which holds up an upload's requests less. */
constexpr uint32_t full_download_blocks = 64;

struct ClusterRange {
    uint64_t begin, end;
};

class Download {
public:
    explicit Download(const Device &device) : device_(device) {}

    tpcgpu_status reserve();

    /* With nullptr, the other calls do nothing. */
    tpcgpu_status open(tpcgpu_cluster *pinned);
    tpcgpu_status queue_piece(const Pass &pass, uint32_t blocks);
    tpcgpu_status close() const;

private:
    const Device &device_;
    tpcgpu_cluster *pinned_ = nullptr;
    uint32_t pieces_ = 0;
    ScratchArray<ClusterRange> ranges_;
};

} // namespace gpu::finder

#endif
