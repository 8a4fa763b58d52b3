/* One pass of the cluster finder, over a piece of a frame: some whole sectors.
 *
 *   plan_slabs   cuts each sector's time into slabs, and each slab's digits into batches
 *   pack         checks a batch's digits, cuts them to 32 bits and regroups them by row; it is the
 *                only kernel that reads them all
 *   find_noise   tests those rows exactly that pack's counts leave in doubt
 *   plan_tiles   cuts each row of each slab into tiles, and finds the batches that each needs
 *   find         fills a tile in shared memory and builds its clusters, into slots
 *   gather       moves them to their places in the output
 *
 * The host does not know what the digits hold, and does not wait to learn it. It guesses how much
 * scratch memory a pass needs; the kernels report the truth, and do nothing if it is more.
 */
#ifndef TPCGPU_GPU_CLUSTERIZER_PASS_H
#define TPCGPU_GPU_CLUSTERIZER_PASS_H

#include "common/clusterizer/faults.h"
#include "common/clusterizer/peaks.h"
#include "gpu/algorithms.h"
#include "gpu/wave.h"

namespace gpu::finder {

/* A record is a cell's value under its position, time * pitch + pad, modulo 2^17. Slabs are short
 * enough for that to be unambiguous near a tile. */
constexpr uint32_t position_count = 1u << (32 - VALUE_BITS);
constexpr uint32_t max_slab_bins = 1024;

/* Records move four at a time. A batch may begin up to three digits after an aligned address. */
constexpr uint32_t batch_digits = 7680 - 4;
MATHS uint32_t padding_quads(uint32_t rows) { return 3 * rows / 4 + 2; }

/* Four ordinary tiles fit a multiprocessor. The widest rows need more to hold their halo. */
#ifndef X_CELLS
#define X_CELLS 15872
#endif
constexpr uint32_t tile_cells = X_CELLS, wide_tile_cells = 18688, widest_ordinary_pitch = 384;
MATHS uint32_t tile_lines(uint32_t cells, uint32_t pitch) { return (cells - TILE_GUARD) / pitch; }

/* Pack counts each pad's digits, in a byte, if a sector has no more columns than this. */
constexpr uint32_t max_counted_columns = 16384;

constexpr uint32_t slots_per_claim = 1024;

/* How every sector's time is cut. No slab straddles two fragments. */
struct Slabs {
    uint32_t bins;
    uint32_t per_fragment;
    uint32_t per_sector;
};

/* How every slab's rows are cut. */
struct Tiling {
    PadLayout layout;
    uint32_t first_tile[TPCGPU_MAX_ROWS + 1];
    uint32_t tile_bins[TPCGPU_MAX_ROWS];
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

/* One row's records of a batch: those that beat their neighbours along the row, then the rest. */
struct alignas(8) Segment {
    uint32_t first_quad;
    uint16_t quads;
    uint16_t maxima;
};

struct alignas(16) Tile {
    uint32_t first_batch, batches;                      /* no batches: nothing to find */
    uint32_t begin : 18, bins : 13, has_noisy_pads : 1; /* the time in which it owns the peaks */
    uint32_t sector : 8, row : 8, pads : 16;
};

/* A tile has a slot for each of its candidates, in their order. One without a cluster has q_tot 0.
 */
struct alignas(16) Slots {
    uint64_t first;
    uint32_t count;
};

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

struct Piece {
    uint32_t slabs, chunks, tiles; /* 0 if it does not fit */
    uint32_t suspects;
    uint64_t slots;
    uint64_t clusters_before;
    uint32_t first_slab[TPCGPU_MAX_SECTORS + 1];
};

struct Pass {
    FinderRules rules;
    Slabs slabs;
    uint32_t sectors, rows, columns, tiles_per_slab;
    uint32_t cells; /* of a tile */
    const Tiling *tiling;
    const float *gains; /* or nullptr */

    const tpcgpu_digit *digits;
    uint64_t digit_count;
    uint64_t piece_begin, piece_end; /* the piece is the sectors whose first digit is in between */
    uint32_t chunk_batches;          /* that one block packs, one after the other */
    uint32_t counted_chunks;         /* for which `pad_counts` has room */
    Room room;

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
    uint16_t *noisy_from; /* per column of the rows that have noisy pads */
    Tile *tiles;          /* in the output's order */
    Slots *tile_slots;
    uint32_t *tile_clusters; /* their number, and later the number before them */
    tpcgpu_cluster *slots;

    tpcgpu_cluster *clusters;
    uint64_t cluster_capacity;
    uint32_t *counts;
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

GPU_DEVICE bool pads_are_counted(const Pass &pass)
{
    return pass.piece->chunks <= pass.counted_chunks;
}

/* Lists a row for the exact test of its pads. `row` counts over all sectors. */
GPU_DEVICE void mark_suspect(const Pass &pass, uint32_t row)
{
    if (!(atomic_or(&pass.row_flags[row], row_is_suspect) & row_is_suspect))
        pass.suspects[atomic_add(&pass.piece->suspects, 1)] = row;
}

/* Each queues its kernels in the device's stream. */
tpcgpu_status plan_slabs(const Device &device, const Pass &pass);
tpcgpu_status pack(const Device &device, const Pass &pass);
tpcgpu_status find_noise(const Device &device, const Pass &pass);
tpcgpu_status plan_tiles(const Device &device, const Pass &pass);
tpcgpu_status find(const Device &device, const Pass &pass);
tpcgpu_status gather(const Device &device, const Pass &pass, Workspace &workspace);

/* The slots that find's blocks may claim and leave unused. */
uint64_t spare_slots(const Device &device);

} // namespace gpu::finder

#endif
