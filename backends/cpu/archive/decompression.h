/* One call of the archive's decompressor, as its tasks see it. */
#ifndef TPCGPU_CPU_ARCHIVE_DECOMPRESSION_H
#define TPCGPU_CPU_ARCHIVE_DECOMPRESSION_H

#include "common/archive/tables.h"
#include "cpu/device.h"

enum { BUNDLE_STREAMS = 16 };

/* A task: neighbouring streams of one chunk. */
typedef struct Bundle {
    const uint8_t *words;
    uint32_t entries[BUNDLE_STREAMS];
    uint32_t streams; /* 0 if the chunk is known to be bad */
    uint32_t first_cluster;
    bool is_bad;
} Bundle;

typedef struct Lookup {
    Spans spans;
    Roots roots;
    uint8_t guesses[ALL_CONTEXTS][STRETCHES];
} Lookup;

typedef struct Decompression {
    Model model;
    RowFacts facts;
    Lookup *lookup;
    Bundle *bundles;
    PackedCluster *clusters; /* in the streams' order */
    uint8_t *rows;
} Decompression;

ISA_DECLARE(PoolTask, read_bundle);

#endif
