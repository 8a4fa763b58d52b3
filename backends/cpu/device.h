#ifndef TPCGPU_CPU_DEVICE_H
#define TPCGPU_CPU_DEVICE_H

#include "cpu/isa.h"
#include "cpu/pool.h"

struct tpcgpu_device {
    tpcgpu_context *context;
    Pool *pool;
    uint32_t threads;
    Isa isa;
};

/* A processor's state, all zero but for its first member, which is its device. To be freed. */
tpcgpu_status create_state(tpcgpu_device *device, size_t bytes, void **state);

/* Sets `pointer` to a scratch array in host memory, with room for `length` elements. */
#define RESERVE_ARRAY(device, scratch, pointer, length)                                 \
    do {                                                                                \
        (scratch)->memory = TPCGPU_MEMORY_HOST;                                         \
        TRY(scratch_reserve((device)->context, scratch, (length) * sizeof *(pointer))); \
        (pointer) = (scratch)->data;                                                    \
    } while (0)

extern const tpcgpu_processor_table CPU_DECODER, CPU_CLUSTERIZER;

extern const tpcgpu_processor_table CPU_COMPRESSOR, CPU_DECOMPRESSOR;
extern const tpcgpu_processor_table CPU_O2_COMPRESSOR, CPU_O2_DECOMPRESSOR;

extern const tpcgpu_processor_table CPU_ITS_FITTER, CPU_TPC_FITTER, CPU_TRACKER;

#endif
