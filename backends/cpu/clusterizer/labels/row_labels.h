/* The labels of one row's clusters. */
#ifndef TPCGPU_CPU_CLUSTERIZER_LABELS_ROW_LABELS_H
#define TPCGPU_CPU_CLUSTERIZER_LABELS_ROW_LABELS_H

#include "cpu/clusterizer/labels/digit_labels.h"
#include "cpu/clusterizer/labels/merge.h"
#include "cpu/clusterizer/row.h"

/* The lists of the digits in the latest time bins, at their cell_number() modulo the size. It is
 * never cleared, since a footprint names only cells that hold a digit. */
enum { RING_BINS = 8, RING_CELLS = RING_BINS << FOOTPRINT_PAD_BITS };
typedef struct LabelRing {
    LabelSpan cells[RING_CELLS];
} LabelRing;

typedef struct RowLabelTask {
    const RowTask *row;
    const uint16_t *record_digits; /* the piece's */
    const DigitLabels *input;
    const Footprint *footprints;
    uint32_t clusters;
    LabelRing *ring;
    ParticleTable table;
} RowLabelTask;

/* Gives `sink` the lists, and `ends` its count after each. Returns 0, or else the size that the
 * table must have for those to be complete. */
uint64_t label_row(const RowLabelTask *task, LabelSink *sink, uint64_t *ends);

#endif
