/* A decoder's last step: puts its clusters in canonical order, and counts the rows. */
#ifndef TPCGPU_CPU_CLUSTERS_REGROUP_H
#define TPCGPU_CPU_CLUSTERS_REGROUP_H

#include "cpu/clusters/sort.h"

/* What it keeps between calls. It starts as all zero. */
typedef struct Regrouper {
    Scratch starts;
    RowSorter sorter;
} Regrouper;

/* Writes all clusters, which must not overlap the loose ones, and sectors * rows counts. */
tpcgpu_status regroup(const tpcgpu_device *device, Regrouper *regrouper, const LooseClusters *loose,
                      PackedCluster *clusters, uint32_t *counts);

/* For any detector. */
tpcgpu_status regrouper_bound(const tpcgpu_device *dry_run, uint64_t clusters);
void regrouper_release(const tpcgpu_device *device, Regrouper *regrouper);

#endif
