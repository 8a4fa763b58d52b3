/* The slow path: digits that the fast one refused are either faulty, or merely out of order. */
#ifndef TPCGPU_CPU_CLUSTERIZER_SORT_H
#define TPCGPU_CPU_CLUSTERIZER_SORT_H

#include "common/clusterizer/faults.h"
#include "cpu/device.h"

typedef struct SortedDigits {
    Scratch memory;
    const tpcgpu_digit *digits;
    const uint64_t *origins; /* where each was in the job's */
} SortedDigits;

/* Names the job's first fault, or leaves its digits in `sorted`, in order. */
tpcgpu_status sort_digits(const tpcgpu_device *device, const tpcgpu_clusterizer_job *job,
                          const PadLayout *layout, SortedDigits *sorted);
void sort_digits_bound(const tpcgpu_device *dry_run, const tpcgpu_bound_request *request);

#endif
