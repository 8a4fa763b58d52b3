/* A piece is some whole sectors. All threads pack its batches, then search its rows, and then
 * copy the rows' clusters to the output. */
#ifndef TPCGPU_CPU_CLUSTERIZER_PIECE_H
#define TPCGPU_CPU_CLUSTERIZER_PIECE_H

#include <stdatomic.h>

#include "cpu/clusterizer/row.h"
#include "cpu/device.h"

/* A row of a sector that has digits. */
typedef struct Row {
    uint64_t first_batch;
    uint64_t first_found, first_output;
    uint32_t batches, index;
    uint32_t room, clusters;
} Row;

/* Kept between calls. */
typedef struct PieceMemory {
    Scratch records, segments, rows, found, workers;
    Scratch record_digits, footprints; /* beside `records` and `found` */
    bool needs_full_room; /* a row once had more clusters than is usual for its digits */
} PieceMemory;

typedef struct Piece {
    const tpcgpu_device *device;
    const FinderRules *rules;
    const PadLayout *layout;
    const tpcgpu_digit *digits; /* the frame's */
    const float *gains;         /* or NULL */
    uint32_t *counts;           /* the frame's */
    Batch *batches;
    uint64_t batch_count;
    bool keeps_footprints; /* and which digit each record is: all that labels need */
    PieceMemory *memory;

    atomic_bool is_refused; /* a digit is faulty or out of order */
    uint64_t row_count;
    uint64_t clusters;
} Piece;

/* Sets is_refused, or else `clusters` and the counts of the piece's rows. */
tpcgpu_status piece_find(Piece *piece);
tpcgpu_status piece_copy_out(const Piece *piece, tpcgpu_cluster *output);

typedef struct PieceSize {
    uint64_t digits, batches;
    uint64_t segments; /* for which the batches leave room */
} PieceSize;

tpcgpu_status piece_bound(const tpcgpu_device *dry_run, const PadLayout *layout, PieceSize most,
                          bool keeps_footprints);
void piece_memory_release(tpcgpu_context *context, PieceMemory *memory);

static inline Row *piece_row(const Piece *piece, uint64_t index)
{
    return (Row *)piece->memory->rows.data + index;
}
void piece_describe_row(const Piece *piece, const Row *row, uint32_t worker, RowTask *task);
Footprint *piece_footprints(const Piece *piece, const Row *row);

#endif
