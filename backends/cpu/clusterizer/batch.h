/* Packing: digits are checked, cut to 32 bits and regrouped by row, a batch at a time. */
#ifndef TPCGPU_CPU_CLUSTERIZER_BATCH_H
#define TPCGPU_CPU_CLUSTERIZER_BATCH_H

#include "common/clusterizer/pads.h"
#include "common/clusterizer/rules.h"
#include "cpu/isa.h"

enum {
    SLAB_BITS = 7, /* a slab is 2^SLAB_BITS time bins of a sector */
    SLAB_BINS = 1 << SLAB_BITS,
    BATCH_DIGITS = 32768,
    COPY_RECORDS = 16, /* records move in blocks of this many, so every array has that slack */

    /* A record is a digit's bin within its slab, its pad and its value. */
    RECORD_PAD_SHIFT = VALUE_BITS,
    RECORD_BIN_SHIFT = 32 - SLAB_BITS
};

MATHS uint32_t record_bin(uint32_t record) { return record >> RECORD_BIN_SHIFT; }
MATHS uint32_t record_pad(uint32_t record)
{
    return record >> RECORD_PAD_SHIFT & (TPCGPU_MAX_PADS - 1);
}
MATHS uint32_t record_value(uint32_t record) { return record & VALUE_MASK; }

/* Consecutive digits of one slab. */
typedef struct Batch {
    uint64_t first_digit;
    uint64_t first_record; /* within the records of its piece */
    uint32_t digits;
    uint32_t sector;
    uint32_t slab;
} Batch;

/* One row's records within a batch's, in the order of time and pad. */
typedef struct Segment {
    uint16_t first, count;
} Segment;

MATHS uint64_t batch_room(uint32_t digits, uint32_t rows)
{
    return digits + (uint64_t)min_u32(digits, rows) * COPY_RECORDS;
}

/* One thread's. */
typedef struct PackScratch {
    uint32_t records[BATCH_DIGITS + COPY_RECORDS];
    int32_t keys[1 + BATCH_DIGITS + COPY_RECORDS];
    uint16_t run_starts[BATCH_DIGITS + COPY_RECORDS];
    uint32_t by_row[BATCH_DIGITS + TPCGPU_MAX_ROWS * COPY_RECORDS];
} PackScratch;

typedef struct PackTask {
    const PadLayout *layout;
    const Batch *batch;
    const tpcgpu_digit *digits; /* the batch's */
    const float *gains;         /* its sector's, or NULL */
    uint32_t *records;          /* batch_room() of them */
    uint16_t *record_digits;    /* gets each record's digit within the batch; may be NULL */
    Segment *segments;          /* one per row */
} PackTask;

/* Returns false unless the digits are valid, belong to the batch's slab and ascend. */
typedef bool PackBatch(const PackTask *task, PackScratch *scratch);
ISA_DECLARE(PackBatch, pack_batch);

#endif
