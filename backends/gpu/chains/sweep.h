/* What the chain finder's kernels work on: a group of sectors, all at the same front. */
#ifndef TPCGPU_GPU_CHAINS_SWEEP_H
#define TPCGPU_GPU_CHAINS_SWEEP_H

#include "common/chains/sweep.h"
#include "gpu/device.h"

namespace gpu::chains {

struct PlacedTrail {
    Trail trail;
    uint32_t sector;
};

struct PlacedSeed {
    Seed seed;
    uint32_t sector;
};

/* A cluster's pairs lie together. */
struct alignas(16) Pair {
    int32_t first, second;
    float lone_bits;
    uint16_t sector;
    uint8_t order, siblings; /* its place among them, and their number */
};

/* Pairs are listed for blocks of this many clusters. */
constexpr uint32_t pair_threads = 128;

/* A trail is stored in pieces, each in an array of its own. */
constexpr uint32_t trail_pieces = (sizeof(PlacedTrail) + sizeof(Words4) - 1) / sizeof(Words4);

/* What a front leaves for the next. */
struct Tally {
    uint64_t pairs;
    uint32_t trails, seeds;
};

struct Sweep {
    ChainIndex index;
    SearchedRow *searched_rows;
    ChainRow *planes; /* per row */
    const uint32_t *row_starts;
    uint32_t *next;
    uint64_t *bids;    /* per cluster; zeros at first */
    Words4 *trails[2]; /* of even and odd fronts */
    Pair *pairs;
    PlacedSeed *seeds;
    Tally *tallies; /* one before the first front, and one for each; zeros at first */
    uint32_t first_cluster, cluster_count, sectors, rows, trail_capacity;
    uint32_t batch_blocks; /* whose pairs have room */
};

tpcgpu_status build_index(const Device &device, const Sweep &sweep);

/* Settles the bids that were made at the front before, and makes the trails' at this one. */
tpcgpu_status advance_trails(const Device &device, const Sweep &sweep, uint32_t front);

/* Finds a row's seeds, and makes their bids. No sector has more than `widest` clusters there. */
tpcgpu_status find_seeds(const Device &device, const Sweep &sweep, uint32_t row, uint32_t widest);

} // namespace gpu::chains

#endif
