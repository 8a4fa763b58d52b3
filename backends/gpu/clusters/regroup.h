/* A decoder's last step: puts its clusters in canonical order, and counts the rows. */
#ifndef TPCGPU_GPU_CLUSTERS_REGROUP_H
#define TPCGPU_GPU_CLUSTERS_REGROUP_H

#include "gpu/clusters/sort.h"

namespace gpu::clusters {

class Regrouper {
public:
    explicit Regrouper(const Device &device) : device_(device) {}

    /* Queues work in the device's stream. The outputs are on the device: all clusters, which must
     * not overlap the loose ones, and sectors * rows counts. */
    tpcgpu_status start(const LooseClusters &loose, PackedCluster *clusters, uint32_t *counts)
    {
        const uint32_t starts = loose.sectors + 1;
        TRY(reserve(loose.sectors, loose.rows));
        memcpy(host_starts_.data(), loose.sector_starts, starts * sizeof(uint32_t));
        TRY(copy(device_.stream, starts_.data(), host_starts_.data(), starts * sizeof(uint32_t)));
        return sorter_.start(device_,
                             {loose.clusters, starts_.data(), loose.cluster_rows,
                              loose.sector_starts[loose.sectors], loose.sectors, loose.rows,
                              Rounding{}, clusters, starts_.data() + starts, counts});
    }

    /* The outputs are complete on return, and not before. It may be left out if they are not
     * wanted. */
    tpcgpu_status wait() { return sorter_.wait(device_, arena_); }

    tpcgpu_status reserve_most(uint64_t clusters, uint64_t sectors, uint64_t rows)
    {
        TRY(reserve(sectors, rows));
        return sorter_.reserve_most(device_, arena_, clusters, sectors * rows);
    }

private:
    tpcgpu_status reserve(uint64_t sectors, uint64_t rows)
    {
        TRY(host_starts_.reserve(device_, sectors + 1));
        return starts_.reserve(device_, sectors + 1 + sectors * rows + 1);
    }

    const Device &device_;
    PinnedArray<uint32_t> host_starts_;
    ScratchArray<uint32_t> starts_; /* of the sectors, then of the rows */
    RowSorter sorter_;
    Arena arena_;
};

} // namespace gpu::clusters

#endif
