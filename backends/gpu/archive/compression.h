/* One call of the archive's compressor, as its kernels see it. */
#ifndef TPCGPU_GPU_ARCHIVE_COMPRESSION_H
#define TPCGPU_GPU_ARCHIVE_COMPRESSION_H

#include "common/archive/lineup.h"
#include "common/archive/sharing.h"
#include "gpu/algorithms.h"
#include "gpu/archive/streams.h"

namespace gpu::archive {

/* What kernels tell the host. */
struct Outcome {
    uint32_t chains, links, latest_time, longest_stream;
    FeatureProducts products;
    uint64_t chunk_words[TPCGPU_MAX_SECTORS];
    uint32_t checksums[TPCGPU_MAX_SECTORS];
};

/* A cell holds a note, and later the words that take its place. A stream has one more cell than
 * clusters, and its words grow down from the last, so they never reach a note that is still needed.
 */
struct Cells {
    uint64_t *pieces;
    uint32_t per_stream;
};
constexpr uint32_t cell_pieces = sizeof(PackedNote) / sizeof(uint64_t);
static_assert(MAX_CLUSTER_WORDS <= cell_pieces * piece_words);

GPU_DEVICE uint64_t *cell_of(Cells cells, uint32_t stream, uint32_t place)
{
    const uint64_t cell = uint64_t(stream / piece_stride) * cells.per_stream + place;
    return cells.pieces + cell * cell_pieces * piece_stride + stream % piece_stride;
}

GPU_DEVICE void store_note(uint64_t *cell, const PackedNote &note)
{
    UNROLL
    for (size_t i = 0; i < cell_pieces; i++)
        cell[i * piece_stride] = note.word[2 * i] | uint64_t(note.word[2 * i + 1]) << 32;
}

GPU_DEVICE PackedNote load_note(const uint64_t *cell)
{
    PackedNote note;
    UNROLL
    for (size_t i = 0; i < cell_pieces; i++) {
        const Words2 piece = load_once(reinterpret_cast<const Words2 *>(cell + i * piece_stride));
        note.word[2 * i] = piece.word[0];
        note.word[2 * i + 1] = piece.word[1];
    }
    return note;
}

struct PlacedStream {
    StreamPlan plan;
    uint32_t chunk;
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
    RowFacts *facts;
    Outcome *outcome;
    Cells cells;
    FeatureRow *features; /* of the sample for the weights */
    Census *censuses;     /* several, since atomics on one address queue up */
    uint32_t census_count;
    Tree *trees;
    Roots *roots;
    Spans *spans;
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

/* In notes.cpp. */
tpcgpu_status sum_products(const Device &device, const Compression &call, Sample sample);
tpcgpu_status take_notes(const Device &device, const Compression &call);

/* In tables.cpp. */
tpcgpu_status fit_tables(const Device &device, const Compression &call, Sample sample);

/* In write.cpp. */
tpcgpu_status write_streams(const Device &device, Workspace &workspace, const Compression &call);
tpcgpu_status assemble_chunks(const Device &device, const Compression &call,
                              const ChunkStreams &chunks, const tpcgpu_archive_contents &contents,
                              uint8_t *archive);

} // namespace gpu::archive

#endif
