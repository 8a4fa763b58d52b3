/* Sorts rows canonically: quickly if they are nearly sorted, or spread evenly over their time. */
#ifndef TPCGPU_CPU_CLUSTERS_SORT_H
#define TPCGPU_CPU_CLUSTERS_SORT_H

#include "common/clusters/order.h"
#include "cpu/device.h"

/* The threads' room. It starts as all zero. */
typedef struct RowSorter {
    Pool *pool;
    Scratch memory;
    uint32_t room; /* of each thread, in clusters */
} RowSorter;

/* Makes room for the rows that have these `rows` + 1 starts. */
tpcgpu_status row_sorter_reserve(const tpcgpu_device *device, RowSorter *sorter,
                                 const uint32_t *starts, uint32_t rows);
tpcgpu_status row_sorter_bound(const tpcgpu_device *dry_run, uint64_t clusters);

/* From a task. `to` may be `from`. */
void sort_row(const RowSorter *sorter, uint32_t worker, const PackedCluster *from, uint32_t count,
              PackedCluster *to);

#endif
