#include "cpu/clusters/sort.h"

#include <stdlib.h>

/* A thread has a copy of its row, and as many buckets. */
enum { ROOM_BYTES = sizeof(PackedCluster) + sizeof(uint32_t), ROOM_ALIGNMENT = 16 };
enum { SPARE_BYTES = 8 << 20 }; /* that all threads together may take, however few the clusters */

tpcgpu_status row_sorter_reserve(const tpcgpu_device *device, RowSorter *sorter,
                                 const uint32_t *starts, uint32_t rows)
{
    uint32_t longest = 1;
    for (uint32_t row = 0; row < rows; row++)
        longest = max_u32(longest, starts[row + 1] - starts[row]);
    /* One huge row does not get its room once for every thread. */
    const uint32_t share = max_u32(starts[rows], SPARE_BYTES / ROOM_BYTES) / device->threads;
    sorter->room = (uint32_t)round_up(min_u32(longest, share), ROOM_ALIGNMENT);
    return scratch_reserve(device->context, &sorter->memory,
                           (uint64_t)device->threads * sorter->room * ROOM_BYTES);
}

/* Gives up, leaving the clusters in some order, if they are far from sorted. */
static bool sort_by_insertion(const PackedCluster *from, size_t count, PackedCluster *to)
{
    uint64_t moves = 0, highest = 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch((const char *)&from[i] + 2048); /* across pages, too */
        const PackedCluster cluster = from[i];
        const uint64_t key = position_key(cluster);
        size_t place = i;
        if (key > highest) {
            highest = key;
        } else if (moves <= 8 * i + 1024) {
            for (; place && cluster_precedes(cluster, to[place - 1]); place--)
                to[place] = to[place - 1];
            moves += i - place;
        } else {
            memmove(to + i, from + i, (count - i) * sizeof *to);
            return false;
        }
        to[place] = cluster;
    }
    return true;
}

static void deal_by_time(const PackedCluster *from, uint32_t count, uint32_t *starts,
                         PackedCluster *to)
{
    uint32_t earliest = UINT32_MAX, latest = 0;
    for (size_t i = 0; i < count; i++) {
        earliest = min_u32(earliest, packed_time(from[i]));
        latest = max_u32(latest, packed_time(from[i]));
    }
    const TimeBuckets buckets = time_buckets(earliest, latest, count);
    memset(starts, 0, count * sizeof *starts);
    for (size_t i = 0; i < count; i++) starts[time_bucket(buckets, packed_time(from[i]))]++;
    for (uint32_t bucket = 0, sum = 0; bucket < count; bucket++) {
        const uint32_t size = starts[bucket];
        starts[bucket] = sum;
        sum += size;
    }
    for (size_t i = 0; i < count; i++)
        to[starts[time_bucket(buckets, packed_time(from[i]))]++] = from[i];
}

static int compare_clusters(const void *left, const void *right)
{
    const PackedCluster *a = left, *b = right;
    return cluster_precedes(*b, *a) - cluster_precedes(*a, *b);
}

void sort_row(const RowSorter *sorter, uint32_t worker, const PackedCluster *from, uint32_t count,
              PackedCluster *to)
{
    if (sort_by_insertion(from, count, to)) return;
    if (count <= sorter->room) {
        char *room = (char *)sorter->memory.data + (size_t)worker * sorter->room * ROOM_BYTES;
        PackedCluster *dealt = (PackedCluster *)room;
        deal_by_time(to, count, (uint32_t *)(dealt + count), dealt);
        if (sort_by_insertion(dealt, count, to)) return;
    }
    qsort(to, count, sizeof *to, compare_clusters);
}
