/* "Head" */
#ifndef TPCGPU_TESTS_ARCHIVE_ORACLE_HEAD_H
#define TPCGPU_TESTS_ARCHIVE_ORACLE_HEAD_H

#include "archive_oracle/notation.h"

typedef struct IndexEntry {
    uint64_t sector, clusters, streams, checksum, bytes;
} IndexEntry;

typedef struct Head {
    Int head_bytes, charge_bits, clusters, model_bytes, chunks, sectors, rows, pad_runs;
    Int pads[256];
    float drift_cm_per_bin, row_x_cm[256], pad_width_cm[256], pad_length_cm[256];
    const uint8_t *model;
    IndexEntry index[256];
} Head;

/* Gives NULL, or the name of the first bad part. */
const char *read_head(const uint8_t *bytes, size_t length, Head *head);

#endif
