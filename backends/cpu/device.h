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

extern const tpcgpu_processor_table CPU_DECODER, CPU_CLUSTERIZER;

extern const tpcgpu_processor_table CPU_O2_COMPRESSOR, CPU_O2_DECOMPRESSOR;

extern const tpcgpu_processor_table CPU_ITS_FITTER;

#endif
