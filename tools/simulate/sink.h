/* Where a generator puts one of its arrays: in a file, or else in memory. */
#ifndef TPCGPU_TOOLS_SIMULATE_SINK_H
#define TPCGPU_TOOLS_SIMULATE_SINK_H

#include "npy/writer.h"

/* A zeroed sink collects in memory. */
typedef struct RecordSink {
    NpyWriter writer; /* used if it was created */
    void *records;    /* otherwise these, to be freed */
    uint64_t length, capacity;
} RecordSink;

bool sink_put(RecordSink *sink, uint64_t first, const void *records, uint64_t count,
              size_t record_bytes);

#define SINK_PUT(sink, first, records, count) \
    sink_put(sink, first, records, count, sizeof *(records))
#define SINK_APPEND(sink, records, count) SINK_PUT(sink, (sink)->length, records, count)

/* Told how much of a stage is done, from 0 to 1. */
typedef void SimulationProgress(const char *stage, double share);

#endif
