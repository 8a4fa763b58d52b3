#ifndef TPCGPU_TOOLS_DECOMPRESS_H
#define TPCGPU_TOOLS_DECOMPRESS_H

#include "compression.h"

/* The chunks that the latest run found bad. */
typedef struct Damage {
    uint32_t chunks, whole_chunks;
    uint64_t clusters;
    tpcgpu_chunk_info first;
    uint32_t first_index;
} Damage;

/* `clusters` becomes the number that was decoded. */
bool summarize_reading(Job *job, const Arrays *arrays, Damage *damage, uint64_t *extra_bytes);

#endif
