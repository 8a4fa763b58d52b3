/* One call of the archive's decompressor, as its kernels see it. */
#ifndef TPCGPU_GPU_ARCHIVE_DECOMPRESSION_H
#define TPCGPU_GPU_ARCHIVE_DECOMPRESSION_H

#include "gpu/archive/streams.h"

namespace gpu::archive {

struct ChunkToRead {
    tpcgpu_chunk chunk;
    const uint32_t *directory;
    uint32_t first_stream, first_cluster;
};

struct StreamToRead {
    const uint16_t *words;
    uint32_t entry, first_cluster, chunk;
};

struct Verdicts {
    uint32_t checksums[TPCGPU_MAX_SECTORS];
    uint32_t has_bad_directory[TPCGPU_MAX_SECTORS], has_bad_stream[TPCGPU_MAX_SECTORS];
};

/* What the host makes of the head. Only the tables in use are copied. */
struct Legend {
    RowFacts facts;
    Roots roots;
};

struct Decompression {
    ChunkToRead *chunks;
    StreamToRead *streams;
    uint32_t stream_count;
    Model model;
    Legend *legend;
    uint32_t table_count;
    Spans *spans;
    Pairs *pairs;
    Verdicts *verdicts;
    PackedCluster *clusters; /* in the streams' order */
    uint8_t *rows;
};

/* In read.cpp. */
tpcgpu_status read_directories(const Device &device, const Decompression &call, uint32_t chunks);
tpcgpu_status read_streams(const Device &device, const Decompression &call);

} // namespace gpu::archive

#endif
