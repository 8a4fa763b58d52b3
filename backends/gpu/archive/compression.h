/* One call of the archive's compressor, as its kernels see it. */
#ifndef TPCGPU_GPU_ARCHIVE_COMPRESSION_H
#define TPCGPU_GPU_ARCHIVE_COMPRESSION_H

#include "common/archive/lineup.h"
#include "gpu/algorithms.h"
#include "gpu/archive/kernels.h"

namespace gpu::archive {

/* What kernels tell the host. */
struct Outcome {
    uint32_t chains, links, latest_time;
    FeatureProducts products;
    uint64_t chunk_words[TPCGPU_MAX_SECTORS];
    uint32_t checksums[TPCGPU_MAX_SECTORS];
};

/* A note, and later the words that take its place. A stream has one more cell than clusters, and
 * its words grow down from the last, so they never reach a note that is still needed. */
struct Cell {
    Words4 half[2];
};
constexpr uint32_t cell_words = sizeof(Cell) / sizeof(uint16_t);
static_assert(MAX_CLUSTER_WORDS <= cell_words);

struct PlacedStream {
    StreamPlan plan;
    uint32_t chunk, first_cell;
};

struct ChunkStreams {
    uint32_t count;
    uint32_t first_stream[TPCGPU_MAX_SECTORS + 1];
    uint8_t sector[TPCGPU_MAX_SECTORS];
};

constexpr uint32_t feature_columns = 32;
static_assert(FEATURES <= feature_columns);
struct FeatureRow {
    Words4 pairs[feature_columns / 8]; /* of int16_t */
};

struct Compression {
    Lineup lineup;
    uint32_t
        *places; /* with chains, per cluster and one more: length_from, then the sums of that */
    PlacedStream *streams;
    uint32_t stream_count;
    Model model;
    Tables *tables;
    Outcome *outcome;
    Cell *cells;
    FeatureRow *features; /* of the sample for the weights */
    Census *census;
    uint64_t *words; /* per stream, and one more: its words, then the sums of them */
};

inline uint32_t streams_in(const Compression &call, Sample sample)
{
    return uint32_t(divide_up(call.stream_count, sample.stride));
}

/* In lineup.cpp. */
tpcgpu_status measure_chains(const Device &device, Workspace &workspace, const Compression &call);
tpcgpu_status cut_streams(const Device &device, const Compression &call,
                          const ChunkStreams &chunks);

/* In notes.cpp. A census is of notes that have been taken. */
tpcgpu_status sum_products(const Device &device, const Compression &call, Sample sample);
tpcgpu_status take_notes(const Device &device, const Compression &call, Sample sample);
tpcgpu_status take_census(const Device &device, const Compression &call, Sample sample);

/* In write.cpp. */
tpcgpu_status write_streams(const Device &device, Workspace &workspace, const Compression &call);
tpcgpu_status assemble_chunks(const Device &device, const Compression &call,
                              const ChunkStreams &chunks, const tpcgpu_archive_contents &contents,
                              uint8_t *archive);

} // namespace gpu::archive

#endif
