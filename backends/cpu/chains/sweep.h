/* One thread's sweep of one sector. */
#ifndef TPCGPU_CPU_CHAINS_SWEEP_H
#define TPCGPU_CPU_CHAINS_SWEEP_H

#include "common/clusters/rows.h"
#include "cpu/isa.h"
#include "cpu/pool.h"

typedef struct SweepJob {
    const tpcgpu_pad_plane *plane;
    const tpcgpu_pad_places *places;
    const SortedRows *rows;
    Pool *pool;
} SweepJob;

typedef struct Sweeper {
    uint64_t (*scratch_bytes)(const SortedRows *rows, uint32_t sector);
    uint64_t (*most_bytes)(const tpcgpu_pad_plane *plane, uint64_t clusters); /* of all sectors */
    void (*sweep)(const SweepJob *job, uint32_t sector, uint32_t worker, void *scratch);
} Sweeper;

ISA_DECLARE(const Sweeper, SWEEPER);

#endif
