/* The labels of a piece's clusters. All threads gather them row by row, and then copy them out. */
#ifndef TPCGPU_CPU_CLUSTERIZER_LABELS_PIECE_LABELS_H
#define TPCGPU_CPU_CLUSTERIZER_LABELS_PIECE_LABELS_H

#include "cpu/clusterizer/labels/digit_labels.h"
#include "cpu/clusterizer/piece.h"

/* Kept between calls. */
typedef struct LabelMemory {
    Scratch rows, ends, gathered, workers, tables;
} LabelMemory;

typedef struct PieceLabels {
    const Piece *piece; /* searched with keeps_footprints, and not refused */
    const DigitLabels *input;
    LabelMemory *memory;
    uint64_t count;
} PieceLabels;

/* Sets `count`. */
tpcgpu_status piece_labels_gather(PieceLabels *labels);

/* The lists go to `output` from index `first` on, and the index after each to `ends`. */
tpcgpu_status piece_labels_copy_out(const PieceLabels *labels, uint64_t *output, uint64_t first,
                                    uint64_t *ends);
tpcgpu_status piece_labels_bound(const tpcgpu_device *dry_run, const tpcgpu_bound_request *request);
void label_memory_release(tpcgpu_context *context, LabelMemory *memory);

#endif
