/* One call of the decompressor, as its kernels see it.
 *
 * A tile is a fixed number of consecutive attached clusters. `starts` has a line for each row of
 * the detector, with an entry for each tile and a last one for the row's unattached clusters. It
 * first counts the clusters of each, and then, after one scan, holds their place in the output.
 * That needs only the small columns, so the rest can arrive, be decoded and leave in pieces.
 */
#ifndef TPCGPU_GPU_O2_DECOMPRESSION_H
#define TPCGPU_GPU_O2_DECOMPRESSION_H

#include "common/o2/decoding.h"
#include "gpu/o2/kernels.h"
#include "gpu/o2/resources.h"

namespace gpu::o2 {

constexpr uint32_t tile_clusters = 16384;
constexpr uint32_t piece_bits = 5, max_pieces = O2_SECTORS / 2;
static_assert(max_pieces < 1u << piece_bits);

/* What the device makes of the header. */
struct Plan {
    InputFault fault;
    bool may_run; /* the header is good, its columns are aligned, and all arrays have room */
    tpcgpu_o2_header header;
    O2Stream stream;
    uint32_t sector_starts[O2_SECTORS + 1]; /* in the output */
    uint32_t sector_tiles[O2_SECTORS];      /* no later tile has a cluster there */

    GPU_DEVICE bool allows(O2FaultKind stage) const
    {
        return may_run && !fault_precedes(fault, stage);
    }
};

/* The host may not have seen the header, so arrays and grids are sized by these. */
struct Room {
    uint32_t tracks, tiles;
    uint64_t clusters;
};

struct Range {
    uint32_t begin, end;
};

/* A share of the work. Its tiles are those whose tracks are all in it or in earlier pieces. */
struct Piece {
    Range tracks, tiles, rows;
};

struct Decompression {
    tpcgpu_o2_decompressor_settings settings;
    const uint8_t *flat;
    uint64_t flat_bytes;
    const O2Tables *tables;
    Room room;
    uint32_t piece_tracks; /* in each piece, so that the model takes them piece by piece */
    Piece piece;

    Plan *plan;
    uint32_t *row_sources; /* O2_ROWS + 1 starts in the columns of unattached clusters */
    uint64_t *firsts;      /* per track, and one more: its length, then the sum of those before */
    Queue queue;
    const uint64_t *order;
    O2Place *places;  /* per attached cluster */
    uint16_t *ranks;  /* likewise: how many of its tile come before it in its row */
    O2Point *points;  /* likewise */
    uint32_t *starts; /* O2_ROWS lines, and one entry more */

    uint32_t *clusters; /* as words */
    uint32_t *counts;

    GPU_DEVICE uint32_t &start(uint32_t row, uint32_t tile) const
    {
        return starts[uint64_t(row) * (room.tiles + 1) + tile];
    }
};

/* In decompress_places.cpp: checks the header and the small columns, and fills `starts`. */
tpcgpu_status place_clusters(const Device &device, Workspace &workspace, const Decompression &call);

/* In decompress_pieces.cpp. */
tpcgpu_status decode_tracks(const Device &device, const Decompression &call);
tpcgpu_status decode_rows(const Device &device, const Decompression &call);

/* Whether kernels can read the columns where they are. */
MATHS bool has_aligned_columns(const tpcgpu_o2_header &header)
{
    for (int c = 0; c < TPCGPU_O2_COLUMNS; c++)
        if (o2_column_length(&header, c) && (header.column_offset[c] & (o2_entry_bytes(c) - 1)))
            return false;
    return true;
}

} // namespace gpu::o2

#endif
