/* One call of the archive's compressor, as its tasks see it. */
#ifndef TPCGPU_CPU_ARCHIVE_COMPRESSION_H
#define TPCGPU_CPU_ARCHIVE_COMPRESSION_H

#include <stdatomic.h>

#include "common/archive/lineup.h"
#include "common/archive/tables.h"
#include "cpu/device.h"

/* A task is this many streams: the lanes of the widest vector. */
enum { TASK_STREAMS = 16 };

/* One thread's room. Its words are read as vectors, a cluster of each stream at a time. */
typedef struct Desk {
    _Alignas(64) uint32_t entries[LONGEST_STREAM * 4 * TASK_STREAMS];
    _Alignas(64) uint32_t notes[LONGEST_STREAM * 8 * TASK_STREAMS];
    uint16_t words[TASK_STREAMS][LONGEST_STREAM * MAX_CLUSTER_WORDS + 32];
    FeatureProducts products;
    Census census;
    bool has_census; /* of this call */
} Desk;

typedef struct Fitting {
    Spans spans;
    Roots roots;
} Fitting;

typedef struct Written {
    uint64_t first_word;
    uint32_t words;
} Written;

typedef struct Compression {
    Lineup lineup;
    StreamPlan *streams;
    uint32_t stream_count;
    Model model;
    RowFacts facts;
    Fitting *fitting;
    Sample sample; /* the streams that the tasks now take */
    Desk *desks;

    Written *written; /* per stream */
    uint16_t *words;  /* in the order in which tasks claimed them, as far as there is room */
    uint64_t word_room;
    atomic_uint_fast64_t claimed_words;
} Compression;

ISA_DECLARE(PoolTask, sum_products);
ISA_DECLARE(PoolTask, take_census);
ISA_DECLARE(PoolTask, write_streams);

#endif
