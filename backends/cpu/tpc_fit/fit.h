/* The TPC fit on a CPU: a track in each lane of a vector. */
#ifndef TPCGPU_CPU_TPC_FIT_FIT_H
#define TPCGPU_CPU_TPC_FIT_FIT_H

#include "common/tpc_fit/candidates.h"
#include "cpu/device.h"

/* Kept between calls. All zero at first. */
typedef struct TpcFitMemory {
    Scratch order, steps;
} TpcFitMemory;

/* Fits in place, with all of the device's threads. */
tpcgpu_status tpc_fit_run(const tpcgpu_device *device, TpcFitMemory *memory,
                          const TpcFitSetup *setup, const TpcCandidates *candidates);

tpcgpu_status tpc_fit_bound(const tpcgpu_device *dry_run, uint64_t tracks);
void tpc_fit_release(const tpcgpu_device *device, TpcFitMemory *memory);

#endif
