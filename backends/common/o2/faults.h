/* Faults in the input. A fault is one number, made so that the lowest is the one to report: threads
 * keep a minimum, and the message is the same whichever came first. */
#ifndef TPCGPU_COMMON_O2_FAULTS_H
#define TPCGPU_COMMON_O2_FAULTS_H

#include "common/o2/format.h"

/* Faults are ordered by stage, which is the upper hex digit of their kind, then by record. */
typedef enum O2FaultKind {
    /* The compressor's. */
    O2_COUNTS_SUM = 0x00,
    O2_LIST_TOO_LONG = 0x10,
    O2_LIST_OUTSIDE,
    O2_HIT_OUTSIDE,
    O2_HIT_IN_OTHER_ROW,
    O2_HIT_WITHOUT_WORD,
    O2_HIT_TWICE,
    O2_UNKNOWN_OWNER = 0x20,

    /* The decompressor's. */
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

typedef uint64_t O2Fault;
#define O2_NO_FAULT UINT64_MAX

/* `record` is a track, a cluster or a column, and `entry` a place in that track. */
MATHS O2Fault o2_fault(O2FaultKind kind, uint32_t record, uint32_t entry)
{
    return (uint64_t)(kind >> 4) << 56 | (uint64_t)record << 24 | (uint64_t)entry << 8 | kind;
}

/* Whether the fault is of an earlier stage, which may have left the input unsafe to work on. */
MATHS bool o2_fault_precedes(O2Fault fault, O2FaultKind kind)
{
    return fault >> 56 < (uint64_t)(kind >> 4);
}

/* Copies from a job's array, in whatever memory that is, to the host. */
typedef struct O2Reader {
    tpcgpu_status (*copy)(const void *user, void *to, const void *from, uint64_t bytes);
    const void *user;
} O2Reader;

/* These record the message and give the status, which is TPCGPU_OK for O2_NO_FAULT. */
SHARED tpcgpu_status o2_explain_input(const tpcgpu_o2_compressor_job *job, O2Fault fault,
                                      O2Reader reader);
SHARED tpcgpu_status o2_explain_flat(const tpcgpu_o2_header *header, uint64_t bytes, O2Fault fault);

#endif
