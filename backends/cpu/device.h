/* What a processor gets from its context: threads, and scratch memory or a bound on it. */
#ifndef TPCGPU_CPU_DEVICE_H
#define TPCGPU_CPU_DEVICE_H

#include "common/bounds.h"
#include "cpu/isa.h"
#include "cpu/pool.h"

struct tpcgpu_device {
    tpcgpu_context *context;
    Pool *pool;
    uint32_t threads;
    Isa isa;
    uint64_t *dry_run_bytes; /* NULL, except in a copy from dry_run_on() */
};

/* A processor's state, all zero but for its first member, which is its device. To be freed. */
tpcgpu_status create_state(tpcgpu_device *device, size_t bytes, void **state);

tpcgpu_status reserve_bytes(const tpcgpu_device *device, Scratch *scratch, uint64_t bytes);

/* Sets `pointer` to a scratch array, with room for `length` elements. */
#define RESERVE_ARRAY(device, scratch, pointer, length)                    \
    do {                                                                   \
        TRY(reserve_bytes(device, scratch, (length) * sizeof *(pointer))); \
        (pointer) = (scratch)->data;                                       \
    } while (0)

/* The same for an owner of a `device` and of numbered `arrays`. */
#define RESERVE_SLOT(owner, slot, pointer, length) \
    RESERVE_ARRAY((owner)->device, &(owner)->arrays[slot], pointer, length)

/* A copy on which reserving only adds to the bound. A function named *_bound takes one, and runs
 * the code that reserves for a call, with the greatest sizes. So the two cannot drift apart. */
tpcgpu_device dry_run_on(const tpcgpu_device *device, tpcgpu_memory_bound *bound);

/* For counts that are refused, before anything is reserved, if they do not fit 32 bits. */
static inline uint32_t capped_u32(uint64_t count) { return (uint32_t)min_u64(count, UINT32_MAX); }

extern const tpcgpu_processor_table CPU_DECODER, CPU_CLUSTERIZER;

extern const tpcgpu_processor_table CPU_COMPRESSOR, CPU_DECOMPRESSOR;
extern const tpcgpu_processor_table CPU_O2_COMPRESSOR, CPU_O2_DECOMPRESSOR;

extern const tpcgpu_processor_table CPU_ITS_FITTER, CPU_TPC_FITTER, CPU_TRACKER;

#endif
