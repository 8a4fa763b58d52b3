/* The chain finder's view of the rows: a spot for each cluster, and buckets that lead from a time
 * to the spots near it. Clusters are counted from the first of the sectors at hand. */
#ifndef TPCGPU_COMMON_CHAINS_INDEX_H
#define TPCGPU_COMMON_CHAINS_INDEX_H

#include "common/clusters/rows.h"

/* A spot is a coarse time, whether a chain has claimed the cluster, and a coarse pad. Coarse
 * coordinates are in half bins and half pads. No window reaches the pad of SPOT_GIVEN. */
enum {
    SPOT_COARSENING = 5,
    SPOT_TIME_SHIFT = 12,
    SPOT_CLAIMED = 0x800,
    SPOT_PAD = 0x7FF,
    SPOT_GIVEN = SPOT_CLAIMED | SPOT_PAD, /* the cluster is in one of the caller's chains */
    SPOT_LAST_PAD = SPOT_PAD - 1,
    SPOT_LAST_TIME = (1 << (24 - SPOT_COARSENING)) - 1
};

/* A search reads this many spots at most, so that many must follow the last. */
enum { SPOTS_SEARCHED = 32 };

/* The density of clusters is measured over this many on either side. */
enum { SPOTS_AROUND = 8 };

/* A row has as many buckets as clusters, which share its span of time evenly. */
typedef struct IndexedRow {
    uint32_t first, end;
    int32_t first_time, last_time; /* coarse */
    uint64_t buckets_per_time;     /* in 2^-20 */
} IndexedRow;

typedef struct ChainIndex {
    const PackedCluster *clusters;
    int32_t *spots;
    uint32_t *buckets; /* the first cluster that is not in an earlier bucket */
} ChainIndex;

MATHS int32_t coarse_time_of(const PackedCluster *cluster)
{
    return (int32_t)(cluster->time_flags & 0xFFFFFF) >> SPOT_COARSENING;
}

MATHS IndexedRow indexed_row(const ChainIndex *index, uint32_t first, uint32_t end)
{
    IndexedRow row = {first, end, 0, 0, 0};
    if (first == end) return row;
    row.first_time = coarse_time_of(&index->clusters[first]);
    row.last_time = coarse_time_of(&index->clusters[end - 1]);
    row.buckets_per_time =
        ((uint64_t)(end - first) << 20) / (uint32_t)(row.last_time - row.first_time + 1);
    return row;
}

MATHS uint32_t bucket_of(const IndexedRow *row, int32_t time)
{
    time = time < row->last_time ? time : row->last_time;
    time = time > row->first_time ? time : row->first_time;
    return row->first +
           (uint32_t)((uint32_t)(time - row->first_time) * row->buckets_per_time >> 20);
}

/* Writes a cluster's spot, and the buckets that lead to it. */
MATHS void index_cluster(const ChainIndex *index, const IndexedRow *row, uint32_t i)
{
    const PackedCluster *cluster = &index->clusters[i];
    const int32_t time = coarse_time_of(cluster);
    const uint32_t pad = min_u32((cluster->pad_widths & 0xFFFF) >> SPOT_COARSENING, SPOT_LAST_PAD);
    index->spots[i] = time << SPOT_TIME_SHIFT | (int32_t)pad;

    const uint32_t last = bucket_of(row, time);
    uint32_t bucket = i == row->first ? i : bucket_of(row, coarse_time_of(cluster - 1)) + 1;
    for (; bucket <= last; bucket++) index->buckets[bucket] = i;
}

/* A cluster at most a few before the first that has this coarse time or a later one. The row must
 * not be empty. */
MATHS uint32_t cluster_before(const ChainIndex *index, const IndexedRow *row, int32_t time)
{
    enum { FEW = 8 };
    const int32_t spot = time << SPOT_TIME_SHIFT;
    uint32_t low = index->buckets[bucket_of(row, time)], high = row->end;
    if (index->spots[min_u32(low + FEW, high - 1)] >= spot) return low;
    while (high - low > FEW) { /* the clusters come in bursts */
        const uint32_t middle = low + (high - low) / 2;
        if (index->spots[middle] < spot) low = middle;
        else high = middle;
    }
    return low;
}

MATHS bool is_free(const ChainIndex *index, uint32_t i)
{
    return !(index->spots[i] & SPOT_CLAIMED);
}

/* Some clusters around one, and the coarse time that they take. */
typedef struct Surroundings {
    uint32_t first, count;
    int32_t duration;
} Surroundings;

MATHS Surroundings surroundings_of(const ChainIndex *index, const IndexedRow *row, uint32_t i)
{
    const uint32_t first = max_u32(i, row->first + SPOTS_AROUND) - SPOTS_AROUND;
    const uint32_t last = min_u32(i + SPOTS_AROUND, row->end - 1);
    const Surroundings around = {first, last - first + 1,
                                 (index->spots[last] >> SPOT_TIME_SHIFT) -
                                     (index->spots[first] >> SPOT_TIME_SHIFT) + 2};
    return around;
}

MATHS uint32_t count_free(const ChainIndex *index, const Surroundings *around)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < around->count; i++) count += is_free(index, around->first + i);
    return count;
}

#endif
