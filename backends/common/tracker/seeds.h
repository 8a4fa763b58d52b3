/* The first steps: index the rows, list the chains, and in each round take a seed from every chain
 * that still has a long stretch of clusters without an owner. */
#ifndef TPCGPU_COMMON_TRACKER_SEEDS_H
#define TPCGPU_COMMON_TRACKER_SEEDS_H

#include "common/atomics.h"
#include "common/clusters/track_links.h"
#include "common/tracker/tracking.h"

enum { SEED_CLUSTERS = 14, HEAD_GROUP = 32 };

MATHS void describe_row(const Tracking *t, uint32_t row)
{
    const uint32_t *starts = t->sorted.row_starts + row;
    t->rows[row] = indexed_row(&t->index, starts[0], starts[1]);
    if (starts[0] < starts[1]) return;
    /* A search needs a cluster to start from. The one after the last lies in no window. */
    const IndexedRow stand_in = {t->sorted.count, t->sorted.count + 1, 0, 0, 0};
    t->rows[row] = stand_in;
}

MATHS void place_stand_in(const Tracking *t, uint32_t i)
{
    t->index.spots[t->sorted.count + i] = INT32_MAX;
    if (i == 0) t->index.buckets[t->sorted.count] = t->sorted.count;
}

/* The one step that is told its item's row. */
MATHS void enter_cluster(const Tracking *t, const IndexedRow *row, uint32_t i)
{
    index_cluster(&t->index, row, i);
    if (t->sorted.next[i] != CHAIN_END) t->is_linked[t->sorted.next[i]] = true;

    const PackedCluster *sorted = t->sorted.clusters;
    const uint32_t home = find_first_equal(sorted, row->first, row->end, i, t->given[i]);
    if (has_twin(sorted, home, row->end)) shared_lower(&t->origins[home], i);
    else t->origins[home] = i;
}

/* ---- Chains. Items are groups of HEAD_GROUP clusters. ---- */

MATHS uint32_t heads_in(const Tracking *t, uint32_t group)
{
    const uint32_t first = group * HEAD_GROUP, count = min_u32(t->sorted.count - first, HEAD_GROUP);
    uint32_t heads = 0;
    for (uint32_t i = 0; i < count; i++)
        heads |= (uint32_t)((t->sorted.next[first + i] != CHAIN_END) & !t->is_linked[first + i])
                 << i;
    return heads;
}

MATHS void count_heads(const Tracking *t, uint32_t group)
{
    t->sums[group] = count_set_bits(heads_in(t, group));
}

/* A cluster's row, if that is not before `low`. */
MATHS uint32_t find_row(const Tracking *t, uint32_t low, uint32_t cluster)
{
    for (uint32_t high = t->sorted.sectors * t->sorted.rows; high - low > 1;) {
        const uint32_t middle = (low + high) / 2;
        if (t->sorted.row_starts[middle] <= cluster) low = middle;
        else high = middle;
    }
    return low;
}

MATHS void list_chains(const Tracking *t, uint32_t group)
{
    if (t->sums[group] == t->sums[group + 1]) return;
    Chain *chain = &t->chains[t->sums[group]];
    for (uint32_t heads = heads_in(t, group); heads; heads &= heads - 1, chain++) {
        chain->head = group * HEAD_GROUP + lowest_set_bit(heads);
        chain->row = find_row(t, 0, chain->head);
        chain->most_free = t->sorted.rows;
    }
}

/* ---- Seeds. Items are chains. ---- */

typedef struct Stretch {
    uint32_t first, length;
} Stretch;

/* Two owned clusters in a row end a stretch. */
MATHS Stretch longest_free_stretch(const Tracking *t, uint32_t head)
{
    Stretch longest = {head, 0}, current = longest;
    bool was_owned = false;
    for (uint32_t i = head; i != CHAIN_END; i = t->sorted.next[i]) {
        const bool is_owned = t->first_piece > 0 && t->bids[i] != 0;
        if (current.length == 0) current.first = i;
        if (!is_owned) current.length++;
        else if (was_owned) current.length = 0;
        if (current.length > longest.length) longest = current;
        was_owned = is_owned;
    }
    return longest;
}

/* A chain may jump between particles, so each round takes another part of its stretch. */
MATHS void choose_seed(const Tracking *t, uint32_t i)
{
    Chain *chain = &t->chains[i];
    t->sums[i] = 0;
    if (chain->most_free < t->shortest_stretch) return;
    const Stretch stretch = longest_free_stretch(t, chain->head);
    chain->most_free = stretch.length;
    if (stretch.length < t->shortest_stretch) return;

    const uint32_t spare = stretch.length - min_u32(stretch.length, SEED_CLUSTERS);
    chain->seed = stretch.first;
    for (uint32_t skipped = 0; skipped < spare * t->seed_eighths / 8; skipped++)
        chain->seed = t->sorted.next[chain->seed];
    t->sums[i] = 1;
}

MATHS void plant_seed(const Tracking *t, uint32_t i)
{
    const uint32_t rank = t->sums[i];
    if (rank == t->sums[i + 1]) return;
    Piece *piece = &t->pieces[t->first_piece + rank];
    piece->clusters = t->piece_clusters + (size_t)rank * t->sorted.rows;
    piece->sectors = t->piece_sectors + (size_t)rank * t->sorted.rows;

    uint32_t cluster = t->chains[i].seed;
    const uint32_t first = find_row(t, t->chains[i].row, cluster), sector = first / t->sorted.rows;
    const uint32_t *row_ends = t->sorted.row_starts + (size_t)sector * t->sorted.rows + 1;
    uint32_t row = first % t->sorted.rows;
    piece->end_rows[INNER] = (uint16_t)row;
    for (uint32_t left = min_u32(t->chains[i].most_free, SEED_CLUSTERS); left > 0; row++) {
        const bool is_here = cluster < row_ends[row];
        piece->clusters[row] = is_here ? cluster : NOTHING;
        piece->sectors[row] = (uint8_t)sector;
        if (is_here) cluster = t->sorted.next[cluster], left--;
    }
    piece->end_rows[OUTER] = piece->seed_row = (uint16_t)(row - 1);
    piece->bend = 0;
    piece->hits = 1;
}

#endif
