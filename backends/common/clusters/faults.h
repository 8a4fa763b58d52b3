/* Faults in the input. A fault is one number, made so that the lowest is the one to report: threads
 * keep a minimum, and the message is the same whichever came first. */
#ifndef TPCGPU_COMMON_CLUSTERS_FAULTS_H
#define TPCGPU_COMMON_CLUSTERS_FAULTS_H

#include "common/clusters/input.h"

/* Faults are ordered by stage, which is the upper hex digit of their kind, then by record. */
enum {
    FAULT_COUNTS_SUM = 0x00,
    FAULT_LIST_TOO_LONG = 0x10,
    FAULT_LIST_OUTSIDE,
    FAULT_HIT_OUTSIDE,
    FAULT_HIT_IN_OTHER_ROW,
    FAULT_HIT_WITHOUT_WORD,
    FAULT_HIT_TWICE,
    FAULT_UNKNOWN_OWNER = 0x20
};

typedef uint64_t InputFault;
#define NO_INPUT_FAULT UINT64_MAX

/* `record` is a track, a cluster or a column, and `entry` a place in that track. */
MATHS InputFault input_fault(uint32_t kind, uint32_t record, uint32_t entry)
{
    return (uint64_t)(kind >> 4) << 56 | (uint64_t)record << 24 | (uint64_t)entry << 8 | kind;
}

MATHS uint32_t fault_kind(InputFault fault) { return fault & 0xFF; }
MATHS uint32_t fault_record(InputFault fault) { return (uint32_t)(fault >> 24); }
MATHS uint32_t fault_entry(InputFault fault) { return fault >> 8 & 0xFFFF; }

/* Whether the fault is of an earlier stage, which may have left the input unsafe to work on. */
MATHS bool fault_precedes(InputFault fault, uint32_t kind) { return fault >> 56 < kind >> 4; }

MATHS InputFault check_counts_sum(const ClusterInput *input, uint64_t sum)
{
    return sum == input->cluster_count ? NO_INPUT_FAULT : input_fault(FAULT_COUNTS_SUM, 0, 0);
}

/* Copies from a job's array to the host. `copy` is NULL if all arrays are there already. */
typedef struct ArrayReader {
    tpcgpu_status (*copy)(const void *user, void *to, const void *from, uint64_t bytes);
    const void *user;
} ArrayReader;

/* Records the message and gives the status, which is TPCGPU_OK for NO_INPUT_FAULT. */
SHARED tpcgpu_status explain_input_fault(const ClusterArrays *arrays, InputFault fault,
                                         ArrayReader reader);

#endif
