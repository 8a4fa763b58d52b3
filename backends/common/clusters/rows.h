/* Clusters in canonical order: by sector and row, and within a row ascending by time, pad,
 * sigma_time, sigma_pad, q_max, q_tot and flags. */
#ifndef TPCGPU_COMMON_CLUSTERS_ROWS_H
#define TPCGPU_COMMON_CLUSTERS_ROWS_H

#include "common/services.h"

/* A tpcgpu_cluster, as words. */
typedef struct PackedCluster {
    uint32_t time_flags, pad_widths, charges;
} PackedCluster;

MATHS uint32_t packed_time(PackedCluster cluster) { return cluster.time_flags & 0xFFFFFF; }
MATHS uint32_t packed_pad(PackedCluster cluster) { return cluster.pad_widths & 0xFFFF; }

/* A chain is clusters of one sector, each of which names the next. Its rows only rise or only
 * fall, by 1 to CHAIN_MAX_STEP at a time. No cluster is the next of two. */
enum { CHAIN_MAX_STEP = 7 };
#define CHAIN_END UINT32_MAX

/* The arrays are in the back end's memory. */
typedef struct SortedRows {
    const PackedCluster *clusters;
    const uint32_t *row_starts; /* sectors * rows + 1 */
    uint32_t *next;             /* per cluster: an index or CHAIN_END. NULL if none is wanted */
    uint32_t count, sectors, rows;
} SortedRows;

/* What a decoder has: clusters by sector, and in any order within it. */
typedef struct LooseClusters {
    const PackedCluster *clusters; /* in the back end's memory */
    const uint8_t *cluster_rows;   /* likewise; each is below `rows` */
    const uint32_t *sector_starts; /* in host memory: sectors + 1, the first of them 0 */
    uint32_t sectors, rows;
} LooseClusters;

#endif
