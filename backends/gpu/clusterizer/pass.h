/* One pass of the cluster finder, over a piece of a frame: some whole sectors.
 *
 *   plan_slabs   cuts each sector's time into slabs, and each slab's digits into batches
 *   pack         checks a batch's digits, cuts them to 32 bits and regroups them by row; it is the
 *                only kernel that reads them all
 *   find_noise   tests those rows exactly that pack's counts leave in doubt
 *   plan_tiles   cuts each row of each slab into tiles, joins those with few digits, and finds
 *                the batches that each needs
 *   find         fills a tile in shared memory and builds its clusters, into slots; there is a
 *                kernel for dense tiles, and one for sparse ones
 *   gather       moves them to their places in the output
 *
 * The host does not know what the digits hold, and does not wait to learn it. It guesses how much
 * scratch memory a pass needs; the kernels report the truth, and do nothing if it is more.
 */
#ifndef TPCGPU_GPU_CLUSTERIZER_PASS_H
#define TPCGPU_GPU_CLUSTERIZER_PASS_H

#include "common/clusterizer/faults.h"
#include "common/clusterizer/footprint.h"
#include "gpu/algorithms.h"
#include "gpu/wave.h"

namespace gpu::finder {

/* A record is a cell's value under its position, time * pitch + pad, modulo 2^17. Slabs are short
 * enough for that to be unambiguous near a tile. */
constexpr uint32_t position_count = 1u << (32 - VALUE_BITS);
constexpr uint32_t max_slab_bins = 1024;

/* Records move four at a time, as a quad. A batch may begin up to three digits after an aligned
 * address. */
constexpr uint32_t batch_digits = 7680 - 4;
MATHS uint32_t padding_quads(uint32_t rows) { return 3 * rows / 4 + 2; }

constexpr uint32_t cluster_words = sizeof(tpcgpu_cluster) / sizeof(uint32_t);

/* What a dense tile may have. The widest rows need more to hold their halo. */
struct TileShape {
    uint32_t cells, batches;
};
constexpr TileShape ordinary_tile = {15360, 512}, wide_tile = {17664, 640};
constexpr uint32_t widest_ordinary_pitch = 384;

/* A sparse tile keeps only the cells within two pads of a digit: at most five for the first digit
 * of a run, and one for each of the others. */
constexpr uint32_t kept_by_first_digit = 5, kept_cells_unit = 16;

/* What some segments hold. */
struct Load {
    uint32_t quads, maxima, kept_cells;
};

/* Consecutive tiles become one sparse tile, if it has the room. */
constexpr TileShape sparse_tile = {65400, 64};
constexpr Load sparse_room = {384, 768, 3840};

/* Pack counts each pad's digits, in a byte, if a sector has no more columns than this. */
constexpr uint32_t max_counted_columns = 16384;

/* A block reserves slots for several tiles with one atomic addition. */
constexpr uint32_t dense_slots_per_claim = 1024, sparse_slots_per_claim = 256;

/* How every sector's time is cut. No slab straddles two fragments. */
struct Slabs {
    uint32_t bins;
    uint32_t per_fragment;
    uint32_t per_sector;
};

MATHS uint32_t slab_of(const FinderRules &rules, const Slabs &slabs, uint32_t time)
{
    const uint32_t fragment = fragment_of(&rules, time);
    return fragment * slabs.per_fragment + (time - fragment_begin(&rules, fragment)) / slabs.bins;
}

/* How every slab's rows are cut. */
struct Tiling {
    PadLayout layout;
    uint32_t first_tile[TPCGPU_MAX_ROWS + 1];
    uint32_t tile_bins[TPCGPU_MAX_ROWS];
    uint32_t sparse_bins[TPCGPU_MAX_ROWS]; /* the most of a sparse tile; no fewer than tile_bins */
};

/* A slab that has digits. */
struct Slab {
    uint64_t first_digit;
    uint64_t digits_before; /* in the piece */
    uint32_t digits;
    uint32_t first_batch, first_chunk;
    uint32_t sector;
    uint32_t begin, end; /* time bins */
};

struct TimeSpan {
    uint32_t first, last;
};

/* What a pad did in the part of a slab that lies in a window. */
struct PadSummary {
    uint64_t bins : 11, first_run : 11, last_run : 11, longest_run : 11, highest_value : VALUE_BITS;
};

constexpr uint32_t summary_count = 1 << 19;

/* Segments and tiles are loaded long before they are used. So they are plain words, which nothing
 * has to unpack, and wait for, on arrival. */

/* One row's records of a batch: those that beat their neighbours along the row, then the rest. */
struct alignas(8) Segment {
    uint32_t first_quad, sizes;

    GPU_DEVICE static Segment of(uint32_t first_quad, Load load)
    {
        const uint32_t kept =
            min_u32((load.kept_cells + kept_cells_unit - 1) / kept_cells_unit, 255);
        return {first_quad, load.quads << 21 | kept << 13 | load.maxima};
    }
    GPU_DEVICE uint32_t quads() const { return sizes >> 21; }
    GPU_DEVICE uint32_t maxima() const { return sizes & 0x1FFF; }
    /* Rounded up, or more than a sparse tile has. */
    GPU_DEVICE uint32_t kept_cells() const { return (sizes >> 13 & 0xFF) * kept_cells_unit; }
    static_assert(batch_digits < 1 << 13 && sparse_room.kept_cells < 255 * kept_cells_unit);
};

struct alignas(16) Tile {
    uint32_t first_batch, sizes;
    uint32_t time, place;

    static constexpr uint32_t max_bins = 0xFFF;

    GPU_DEVICE void set_sizes(uint32_t batches, uint32_t kept_cells)
    {
        sizes = kept_cells << 16 | batches;
    }
    GPU_DEVICE void set_time(uint32_t begin, uint32_t bins) { time = begin << 12 | bins; }
    GPU_DEVICE void set_place(uint32_t sector, uint32_t row, uint32_t pads, bool has_noisy_pads)
    {
        place = pads << 17 | uint32_t(has_noisy_pads) << 16 | sector << 8 | row;
    }

    GPU_DEVICE uint32_t batches() const { return sizes & 0xFFFF; }
    GPU_DEVICE uint32_t kept_cells() const { return sizes >> 16; } /* of a sparse tile, at most */
    /* The time in which it owns the peaks. */
    GPU_DEVICE uint32_t begin() const { return time >> 12; }
    GPU_DEVICE uint32_t bins() const { return time & max_bins; }
    GPU_DEVICE uint32_t row() const { return place & 0xFF; }
    GPU_DEVICE uint32_t sector() const { return place >> 8 & 0xFF; }
    GPU_DEVICE bool has_noisy_pads() const { return place >> 16 & 1; }
    GPU_DEVICE uint32_t pads() const { return place >> 17; }
};

/* A tile has a slot for each candidate, in their order. One with no cluster has q_tot 0. */
struct alignas(16) Slots {
    uint64_t first;
    uint32_t count;
};

/* Pieces bound the scratch memory, at about 6.5 bytes a digit. Each may overrun by a sector. */
constexpr uint64_t device_piece_digits = 128 << 20,
                   max_piece_digits = device_piece_digits + MAX_SECTOR_DIGITS;

/* What a piece needs, and a pass has. */
struct Room {
    uint64_t digits, slabs, slots;
};

enum : uint32_t { row_is_suspect = 1, row_has_noisy_pads = 2 };

/* Cleared before a frame, and read by the host after it. */
struct Report {
    uint32_t is_refused; /* a digit is faulty or out of order */
    uint64_t clusters;
    Room needed; /* the most of any piece */
};

struct TileCounts {
    uint32_t listed, taken;
};

struct Piece {
    uint32_t slabs, chunks, tiles; /* 0 if it does not fit */
    uint32_t suspects;
    TileCounts dense, sparse;
    uint64_t slots;
    uint64_t clusters_before;
    uint32_t first_slab[TPCGPU_MAX_SECTORS + 1];
};

struct Pass {
    /* From the job. */
    FinderRules rules;
    Slabs slabs;
    uint32_t sectors, rows, columns, tiles_per_slab;
    uint32_t tested_slabs; /* at most, in a sector */
    TileShape tile_shape;
    const Tiling *tiling;
    const float *gains; /* or nullptr */

    /* The piece, and the room for it. */
    const tpcgpu_digit *digits;
    uint64_t digit_count;
    uint64_t piece_begin, piece_end; /* the piece is the sectors whose first digit is in between */
    uint32_t chunk_batches;          /* that one block packs, one after the other */
    uint32_t counted_chunks;         /* for which `pad_counts` has room */
    Room room;

    /* Scratch memory. */
    Report *report;
    uint32_t *row_flags;
    Piece *piece;
    uint64_t *slab_starts; /* the first digit of every slab of every sector */
    Slab *slab;
    uint32_t *chunk_slab;
    TimeSpan *batch_time, *chunk_time;
    Segment *segments;
    Words4 *records;
    uint32_t *pad_counts; /* a byte for each column of each chunk */
    uint32_t *suspects;
    PadSummary *summaries;   /* per pad of each tested slab of each suspect */
    uint16_t *noisy_from;    /* per column of the rows that have noisy pads */
    Tile *tiles;             /* those that may have peaks: see TileList */
    uint32_t *tile_number;   /* of each of them, among all tiles in the output's order */
    Slots *tile_slots;       /* of each of them */
    uint32_t *tile_clusters; /* by number: how many, and later how many before them */
    tpcgpu_cluster *slots;
    Footprint *slot_footprints; /* if the output has footprints */

    /* The output, or its stand-in. */
    tpcgpu_cluster *clusters;
    Footprint *footprints; /* of each cluster, or nullptr; set before PassMemory::provide */
    uint64_t cluster_capacity;
    uint32_t *counts;

    uint32_t first_sector, end_sector; /* the piece has no others */
};

MATHS uint64_t most_batches(const Room &room) { return room.digits / batch_digits + room.slabs; }
MATHS uint64_t most_chunks(const Pass &pass)
{
    return pass.room.digits / (uint64_t(batch_digits) * pass.chunk_batches) + pass.room.slabs;
}
MATHS uint64_t most_tiles(const Pass &pass) { return pass.room.slabs * pass.tiles_per_slab; }
MATHS uint32_t batches_of(const Slab &slab)
{
    return uint32_t(divide_up(slab.digits, batch_digits));
}

/* The tiles of one kind, in any order. Dense ones fill the entries from the front, and sparse ones
 * from the back. */
struct TileList {
    uint32_t length, *taken;
    uint32_t first_entry, step;
    GPU_DEVICE uint32_t entry(uint32_t index) const { return first_entry + index * step; }
};

GPU_DEVICE TileList dense_tiles(const Pass &pass)
{
    return {pass.piece->dense.listed, &pass.piece->dense.taken, 0, 1};
}

GPU_DEVICE uint32_t sparse_entry(const Pass &pass, uint32_t index)
{
    return uint32_t(most_tiles(pass)) - 1 - index;
}

GPU_DEVICE TileList sparse_tiles(const Pass &pass)
{
    return {pass.piece->sparse.listed, &pass.piece->sparse.taken, sparse_entry(pass, 0),
            UINT32_MAX};
}

GPU_DEVICE bool pads_are_counted(const Pass &pass)
{
    return pass.piece->chunks <= pass.counted_chunks;
}

GPU_DEVICE void prefetch_segment(const Pass &pass, Segment segment)
{
    constexpr uint32_t line_quads = 8;
    const uint32_t end = segment.first_quad + segment.quads();
    ROLLED
    for (uint32_t quad = segment.first_quad; quad < end; quad = (quad | (line_quads - 1)) + 1)
        prefetch(pass.records + quad);
}

/* Lists a row for the exact test of its pads. `row` counts over all sectors. */
GPU_DEVICE void mark_suspect(const Pass &pass, uint32_t row)
{
    if (!(atomic_or(&pass.row_flags[row], row_is_suspect) & row_is_suspect))
        pass.suspects[atomic_add(&pass.piece->suspects, 1)] = row;
}

/* Each queues its kernels in the device's stream. */
/* Once for its digits. `counted`, unless nullptr, is where the device has their true number. */
tpcgpu_status find_slab_starts(const Device &device, const Pass &pass, const uint64_t *counted);
tpcgpu_status plan_slabs(const Device &device, const Pass &pass);
tpcgpu_status pack(const Device &device, const Pass &pass);
tpcgpu_status find_noise(const Device &device, const Pass &pass);
tpcgpu_status plan_tiles(const Device &device, const Pass &pass);
tpcgpu_status find_dense(const Device &device, const Pass &pass);
tpcgpu_status find_sparse(const Device &device, const Pass &pass);
inline tpcgpu_status find(const Device &device, const Pass &pass)
{
    TRY(find_sparse(device, pass));
    return find_dense(device, pass);
}
tpcgpu_status gather(const Device &device, const Pass &pass, Workspace &workspace);

/* The slots that find's blocks may claim and leave unused. */
inline uint64_t spare_slots(const Device &device)
{
    return uint64_t(device.multiprocessors) * (dense_finder_blocks * dense_slots_per_claim +
                                               sparse_finder_blocks * sparse_slots_per_claim);
}

} // namespace gpu::finder

#endif
