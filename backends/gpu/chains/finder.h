/* The chain finder on a GPU: all sectors at once, row by row. */
#ifndef TPCGPU_GPU_CHAINS_FINDER_H
#define TPCGPU_GPU_CHAINS_FINDER_H

#include "common/chains/filter.h"
#include "common/clusters/rows.h"
#include "gpu/memory.h"

namespace gpu {

class ChainFinder {
public:
    /* Adds chains to rows.next, among the clusters that are in none. `places` must not be zeros.
     * It waits once for the device's stream, to learn the rows' sizes, and queues its work there.
     */
    tpcgpu_status run(const Device &device, Arena &arena, const tpcgpu_pad_plane &plane,
                      const tpcgpu_pad_places &places, const SortedRows &rows);

    tpcgpu_status reserve_most(const Device &device, Arena &arena, const tpcgpu_pad_plane &plane,
                               uint64_t clusters);

private:
    tpcgpu_status reserve_tables(const Device &device, const tpcgpu_pad_plane &plane);

    PinnedArray<uint32_t> row_starts_;
    PinnedArray<ChainRow> planes_;
};

} // namespace gpu

#endif
