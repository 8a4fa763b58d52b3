/* Faults in a flat buffer. */
#ifndef TPCGPU_COMMON_O2_FAULTS_H
#define TPCGPU_COMMON_O2_FAULTS_H

#include "common/clusters/faults.h"
#include "common/o2/format.h"

/* Kinds of an InputFault. */
typedef enum O2FaultKind {
    O2_SHORT_BUFFER = 0x40,
    O2_FOREIGN_POINTER,
    O2_TOTAL_SIZE,
    O2_UNKNOWN_MASK,
    O2_TRACKS_WITHOUT_MODEL,
    O2_TOO_MANY_ROWS,
    O2_RESIDUAL_COUNT,
    O2_TOO_MANY_CLUSTERS,
    O2_FIELD_NOT_FINITE,
    O2_COLUMN_OUTSIDE,
    O2_COLUMNS_OVERLAP,
    O2_ROW_LENGTHS_SUM = 0x50,
    O2_EMPTY_TRACK = 0x60,
    O2_TRACK_LENGTHS_SUM = 0x70,
    O2_UNKNOWN_ROW = 0x80,
    O2_UNKNOWN_SECTOR,
    O2_MODEL_STOPS = 0x90
} O2FaultKind;

/* Records the message and gives the status, which is TPCGPU_OK for NO_INPUT_FAULT. */
SHARED tpcgpu_status o2_explain_flat(const tpcgpu_o2_header *header, uint64_t bytes,
                                     InputFault fault);

#endif
