/* The label lists of the clusters that a pass of the cluster finder has just found.
 *
 *   plan          finds the stretches of time in which the piece has digits
 *   short_lists   makes nearly all lists, one in each thread, and checks the digits' offsets
 *   long_lists    makes the rest, one in each block
 *   flatten       moves them from the pool, where they lie in any order, to the output
 *
 * As in the finder, the host guesses the room that they need, and the kernels report the truth.
 */
#ifndef TPCGPU_GPU_CLUSTERIZER_LABELS_PASS_H
#define TPCGPU_GPU_CLUSTERIZER_LABELS_PASS_H

#include "common/clusterizer/footprint.h"
#include "common/clusterizer/labels/lists.h"
#include "gpu/clusterizer/pass.h"

namespace gpu::labels {

/* A tile is a period of a band of rows. It has a line for each time bin that its peaks reach.
 * Five of them leave a third of an H100's L1 memory as cache, which the labels need. */
constexpr uint32_t reach = 2, tile_lines = 56, period_bins = tile_lines - 2 * reach;
constexpr uint32_t band_columns = 33 * 32, band_rows = 16;

/* A cluster whose cells have more labels than this needs a table in device memory. */
constexpr uint32_t shared_table_labels = 512;
constexpr uint32_t table_words_per_label = 4;

/* Lists are summed up and flattened in groups. */
constexpr uint32_t group_lists = 256;

struct Bands {
    uint32_t count;
    uint16_t first_row[TPCGPU_MAX_ROWS + 1];
};

struct Period {
    uint64_t first_digit, end_digit; /* of all its lines */
    uint32_t sector, begin;
};

/* Where a cluster's list is in the pool. A long one has its length in the word before it. */
struct List {
    static constexpr uint32_t length_bits = 4, is_long = (1 << length_bits) - 1,
                              is_deferred = is_long - 1;
    uint64_t bits;

    GPU_DEVICE static List at(uint64_t place, uint32_t length)
    {
        return {place << length_bits | length};
    }
    GPU_DEVICE uint64_t place() const { return bits >> length_bits; }
    GPU_DEVICE uint32_t short_length() const { return bits & is_long; }
    GPU_DEVICE uint64_t length(const uint64_t *pool) const
    {
        return short_length() == is_long ? pool[place() - 1] : short_length();
    }

    /* Until long_lists makes it, it holds its cluster's row, counted over all sectors. */
    GPU_DEVICE static List deferred(uint32_t row) { return at(row, is_deferred); }
};

struct Room {
    uint64_t pool;
    uint64_t table_labels; /* of one cluster's cells, duplicates included */
};

/* Cleared before a frame, and read by the host after it. */
struct Report {
    uint32_t has_faulty_offset;
    uint64_t labels;
    Room needed; /* the most of any piece */
};

struct Piece {
    uint64_t first_digit, end_digit; /* none if the finder has refused them */
    uint64_t clusters_before, labels_before;
    uint32_t clusters; /* 0 if the finder had no room for them */
    uint32_t periods, deferred;
    uint64_t pooled;
};

/* The labels of the digits that the finder's pass has on the device, indexed like those. */
struct Source {
    const uint64_t *offsets;
    const uint64_t *labels; /* from `first_label` to `end_label` */
    uint64_t first_label, end_label;
    uint64_t frame_labels;
    bool begins_frame, ends_frame;
};

struct Pass {
    /* From the finder. */
    const PadLayout *layout;
    uint32_t sectors, rows, periods_per_sector;
    const tpcgpu_digit *digits;
    const Footprint *footprints;
    const uint32_t *counts;

    Source source;
    Bands bands;
    Room room;
    uint64_t most_periods, most_groups, table_count;

    /* Scratch memory. Clusters are counted from the piece's first. */
    Report *report;
    Piece *piece;
    Period *periods;
    uint32_t *row_starts; /* in the frame, modulo 2^32 */
    List *lists;
    uint32_t *deferred;
    uint64_t *pool, *tables;
    uint64_t *group_starts;

    /* The output, or its stand-in. */
    uint64_t *labels, *offsets;
    uint64_t label_capacity, offset_capacity;
};

/* Each queues its kernels in the device's stream. */
tpcgpu_status plan(const Device &device, const finder::Pass &found, const Pass &pass,
                   Workspace &workspace);
tpcgpu_status make_short_lists(const Device &device, const Pass &pass);
tpcgpu_status make_long_lists(const Device &device, const Pass &pass);
tpcgpu_status flatten(const Device &device, const Pass &pass, Workspace &workspace);

} // namespace gpu::labels

#endif
