/* Sorts rows canonically, in the first of three ways that works:
 *
 *   1. in tiles, if every cluster is near its place;
 *   2. by dealing the clusters into short stretches of time, and then in tiles;
 *   3. with the vendor's sort.
 */
#ifndef TPCGPU_GPU_CLUSTERS_SORT_H
#define TPCGPU_GPU_CLUSTERS_SORT_H

#include "common/clusters/rounding.h"
#include "common/clusters/rows.h"
#include "gpu/algorithms.h"

namespace gpu::clusters {

/* The clusters come in groups. Either each group is a row, or it is a sector and each cluster says
 * which of its rows it is in. All arrays are on the device. */
struct Sorting {
    const PackedCluster *clusters;
    const uint32_t *group_starts; /* groups + 1 */
    const uint8_t *cluster_rows;  /* NULL if the groups are rows */
    uint32_t count, groups, group_rows;
    Rounding rounding; /* which comes first */

    PackedCluster *sorted;
    uint32_t *row_starts, *row_counts; /* results for sectors; for rows, `group_starts` and NULL */
};

class RowSorter {
public:
    /* Queues the first way. It is safe even if the starts of rows are senseless. */
    tpcgpu_status start(const Device &device, const Sorting &sorting);

    /* The result is complete on return. */
    tpcgpu_status wait(const Device &device, Arena &arena);

    tpcgpu_status reserve_most(const Device &device, Arena &arena, uint64_t count, uint64_t rows);

private:
    tpcgpu_status clear_verdict(const Device &device);
    tpcgpu_status sort_tiles(const Device &device, const uint32_t *order);
    tpcgpu_status deal(const Device &device, Arena &arena, uint32_t **order);
    tpcgpu_status sort_by_keys(const Device &device, Arena &arena);

    Sorting sorting_ = {};
    ScratchArray<uint32_t> verdict_; /* whether the tiles have failed, then a word per seam */
    PinnedArray<uint32_t> has_failed_;
    Workspace workspace_;
};

} // namespace gpu::clusters

#endif
