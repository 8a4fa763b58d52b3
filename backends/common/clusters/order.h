/* The canonical order within a row, as two numbers of 40 and 56 bits. */
#ifndef TPCGPU_COMMON_CLUSTERS_ORDER_H
#define TPCGPU_COMMON_CLUSTERS_ORDER_H

#include "common/clusters/rows.h"

enum { POSITION_KEY_BITS = 40, SHAPE_KEY_BITS = 56 };

MATHS uint64_t position_key(PackedCluster cluster)
{
    return (uint64_t)packed_time(cluster) << 16 | packed_pad(cluster);
}

MATHS uint64_t shape_key(PackedCluster cluster)
{
    const uint32_t widths = (cluster.pad_widths >> 8 & 0xFF00) | cluster.pad_widths >> 24;
    const uint32_t charges = cluster.charges << 16 | cluster.charges >> 16;
    return (uint64_t)widths << 40 | (uint64_t)charges << 8 | cluster.time_flags >> 24;
}

MATHS bool cluster_precedes(PackedCluster a, PackedCluster b)
{
    if (position_key(a) != position_key(b)) return position_key(a) < position_key(b);
    return shape_key(a) < shape_key(b);
}

/* Deals times into `count` buckets of equal width, in order. The outer two take those outside. */
typedef struct TimeBuckets {
    uint32_t earliest, last;
    float per_time;
} TimeBuckets;

MATHS TimeBuckets time_buckets(uint32_t earliest, uint32_t latest, uint32_t count)
{
    const TimeBuckets buckets = {earliest, count - 1,
                                 (float)count / (float)(latest - earliest + 1)};
    return buckets;
}

MATHS uint32_t time_bucket(TimeBuckets buckets, uint32_t time)
{
    const float place = (float)(int32_t)(time - min_u32(time, buckets.earliest)) * buckets.per_time;
    return place < (float)buckets.last ? (uint32_t)place : buckets.last;
}

#endif
