/* The chain finder on the CPU: a task for each sector. */
#ifndef TPCGPU_CPU_CHAINS_FINDER_H
#define TPCGPU_CPU_CHAINS_FINDER_H

#include "common/clusters/rows.h"
#include "cpu/device.h"

/* Starts as zeros. */
typedef struct ChainFinder {
    Scratch scratch;
} ChainFinder;

/* Adds chains to rows->next, among the clusters that are in none. `places` must not be zeros. */
tpcgpu_status chain_finder_run(ChainFinder *finder, const tpcgpu_device *device,
                               const tpcgpu_pad_plane *plane, const tpcgpu_pad_places *places,
                               const SortedRows *rows);
void chain_finder_bound(const tpcgpu_device *dry_run, const tpcgpu_pad_plane *plane,
                        uint64_t clusters);
void chain_finder_release(ChainFinder *finder, const tpcgpu_device *device);

#endif
