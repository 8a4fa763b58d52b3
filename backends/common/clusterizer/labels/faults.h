/* What can be wrong with the offsets of the digits' labels, in the same words on every back end. */
#ifndef TPCGPU_COMMON_CLUSTERIZER_LABELS_FAULTS_H
#define TPCGPU_COMMON_CLUSTERIZER_LABELS_FAULTS_H

#include "common/services.h"

/* `index` runs from 0 to `digits`. `previous` is the offset before it, and unused for the first. */
MATHS bool label_offset_is_valid(uint64_t index, uint64_t offset, uint64_t previous,
                                 uint64_t digits, uint64_t labels)
{
    return (index == 0 ? offset == 0 : offset >= previous) && (index < digits || offset == labels);
}

SHARED tpcgpu_status fail_label_offset(const tpcgpu_clusterizer_job *job, uint64_t index,
                                       uint64_t offset, uint64_t previous);

/* Names the first invalid one of offsets in host memory, if there is one. */
SHARED tpcgpu_status check_label_offsets_on_host(const tpcgpu_clusterizer_job *job);

#endif
