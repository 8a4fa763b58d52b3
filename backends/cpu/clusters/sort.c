#include "cpu/clusters/sort.h"

#include "cpu/sums.h"

/* A thread has a copy of its row, and as many buckets. */
enum { ROOM_BYTES = sizeof(PackedCluster) + sizeof(uint32_t), ROOM_ALIGNMENT = 16 };
enum { SPARE_BYTES = 8 << 20 }; /* that all threads together may take, however few the clusters */

/* One huge row does not get its room once for every thread. */
static tpcgpu_status reserve(const tpcgpu_device *device, RowSorter *sorter, uint32_t clusters,
                             uint32_t longest)
{
    const uint32_t share = max_u32(clusters, SPARE_BYTES / ROOM_BYTES) / device->threads;
    sorter->pool = device->pool;
    sorter->room =
        (uint32_t)round_up(min_u32(min_u32(max_u32(longest, 1), share), INT32_MAX), ROOM_ALIGNMENT);
    return reserve_bytes(device, &sorter->memory,
                         (uint64_t)device->threads * sorter->room * ROOM_BYTES);
}

tpcgpu_status row_sorter_reserve(const tpcgpu_device *device, RowSorter *sorter,
                                 const uint32_t *starts, uint32_t rows)
{
    uint32_t longest = 0;
    for (uint32_t row = 0; row < rows; row++)
        longest = max_u32(longest, starts[row + 1] - starts[row]);
    return reserve(device, sorter, starts[rows], longest);
}

tpcgpu_status row_sorter_bound(const tpcgpu_device *dry_run, uint64_t clusters)
{
    return reserve(dry_run, &(RowSorter){0}, capped_u32(clusters), capped_u32(clusters));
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
    sum_before_u32(starts, count);
    for (size_t i = 0; i < count; i++)
        to[starts[time_bucket(buckets, packed_time(from[i]))]++] = from[i];
}

static uint64_t key_of(PackedCluster cluster, bool is_shape)
{
    return is_shape ? shape_key(cluster) : position_key(cluster);
}

static uint64_t varying_bits(const PackedCluster *clusters, size_t count, bool is_shape)
{
    uint64_t bits = 0;
    for (size_t i = 1; i < count; i++)
        bits |= key_of(clusters[i], is_shape) ^ key_of(clusters[0], is_shape);
    return bits;
}

/* Splits at the highest bit that varies. qsort would take memory of its own, and cannot
 * be stopped. */
static void sort_in_place(Pool *pool, uint32_t worker, PackedCluster *clusters, size_t count)
{
    enum { FEW = 24, MANY = 1 << 16 };
    if (count <= FEW && sort_by_insertion(clusters, count, clusters)) return;
    if (count >= MANY && !pool_goes_on(pool, worker, 0)) return;
    uint64_t bits = varying_bits(clusters, count, false);
    const bool is_shape = !bits;
    if (is_shape) bits = varying_bits(clusters, count, true);
    if (!bits) return;
    const int shift = 63 - __builtin_clzll(bits);
    size_t low = 0;
    for (size_t i = 0; i < count; i++) {
        const PackedCluster cluster = clusters[i];
        clusters[i] = clusters[low];
        clusters[low] = cluster;
        low += ~key_of(cluster, is_shape) >> shift & 1;
    }
    sort_in_place(pool, worker, clusters, low);
    sort_in_place(pool, worker, clusters + low, count - low);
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
    sort_in_place(sorter->pool, worker, to, count);
}
