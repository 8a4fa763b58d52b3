/* The kinds of output that processors have. */
#ifndef TPCGPU_LIB_OUTPUTS_H
#define TPCGPU_LIB_OUTPUTS_H

#include <tpcgpu/records.h>

typedef enum OutputKind {
    OUT_DIGITS,
    OUT_CLUSTERS,
    OUT_COUNTS,
    OUT_LABELS,
    OUT_LABEL_OFFSETS,
    OUT_TRACKS,
    OUT_HITS,
    OUT_ATTACHMENT,
    OUT_EXTRAS,
    OUT_ITS_TRACKS,
    OUT_ARCHIVE,
    OUT_FLAT,
    OUTPUT_KINDS
} OutputKind;

#define HAS(kind) (1u << (kind))

typedef struct OutputType {
    tpcgpu_record record;
    const char *argument;
} OutputType;

extern const OutputType OUTPUT_TYPES[OUTPUT_KINDS];

#endif
