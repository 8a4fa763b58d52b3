/* The labels that come with the digits. */
#ifndef TPCGPU_CPU_CLUSTERIZER_LABELS_DIGIT_LABELS_H
#define TPCGPU_CPU_CLUSTERIZER_LABELS_DIGIT_LABELS_H

#include "cpu/device.h"

/* With valid offsets. */
typedef struct DigitLabels {
    const uint64_t *labels, *offsets;
    const uint64_t *origins; /* if the digits were sorted, where each was before; else NULL */
} DigitLabels;

tpcgpu_status check_label_offsets(const tpcgpu_device *device, const tpcgpu_clusterizer_job *job,
                                  bool *are_valid);

#endif
