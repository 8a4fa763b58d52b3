/* Joins the lists of a cluster's digits into one that names each particle once. */
#ifndef TPCGPU_CPU_CLUSTERIZER_LABELS_MERGE_H
#define TPCGPU_CPU_CLUSTERIZER_LABELS_MERGE_H

#include "common/clusterizer/labels/lists.h"

typedef struct LabelSpan {
    uint64_t begin, end;
} LabelSpan;

/* Counts every label, and stores those that fit. */
typedef struct LabelSink {
    uint64_t *labels;
    uint64_t room, count;
} LabelSink;

/* Memory for a hash table of particles. */
typedef struct ParticleTable {
    uint64_t *slots;
    uint64_t size;
} ParticleTable;

/* Returns 0, or else does nothing and returns the size that the table must have. */
uint64_t merge_lists(const uint64_t *labels, const LabelSpan *spans, uint32_t span_count,
                     ParticleTable table, LabelSink *sink);

#endif
