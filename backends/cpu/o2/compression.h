/* One call of the compressor, as its tasks see it. */
#ifndef TPCGPU_CPU_O2_COMPRESSION_H
#define TPCGPU_CPU_O2_COMPRESSION_H

#include <stdatomic.h>

#include "common/o2/encoding.h"
#include "cpu/o2/follow.h"
#include "cpu/o2/workshop.h"

/* A task is this many consecutive rows. */
enum { O2_TASK_ROWS = 8 };
_Static_assert((int)TASK_TRACKS <= O2_BATCH_TRACKS, "a batch may hold all tracks of a task");
_Static_assert(O2_ROWS % O2_TASK_ROWS == 0, "every task has as many rows");

/* One thread's room for a batch of tracks. */
typedef struct O2Desk {
    tpcgpu_track_hit candidates[O2_BATCH_ROOM];
    O2Point points[O2_BATCH_ROOM];
    O2Shape shapes[O2_BATCH_ROOM];
    SeenClusters seen;
} O2Desk;

typedef struct O2Stored {
    uint32_t tracks, clusters;
} O2Stored;

typedef struct O2Compression {
    O2Workshop *shop;
    O2Settings settings;
    ClusterInput input;
    uint32_t *derived_words; /* NULL unless there are tracks without words */
    O2Desk *desks;

    /* Per cluster: attached or dropped. Bytes, which threads can set without a lock. */
    uint8_t *is_taken;

    uint8_t *is_unwanted; /* per track */
    O2Span *spans;        /* likewise */
    O2Point *points;      /* per candidate, in the order in which batches claimed them */
    O2Shape *shapes;      /* likewise */
    atomic_uint claimed;

    /* Per task and per row. Each is first what it holds, and then the sum of those before it. */
    O2Stored *stored;
    uint32_t *unattached;

    uint32_t *latest_time; /* per task of rows */
    O2Columns columns;
} O2Compression;

/* A task of tracks, in compress_tracks.c. */
PoolTask o2_encode_tracks;

/* Tasks of rows, in compress_rows.c. */
PoolTask o2_clear_rows, o2_count_rows;

/* Gives whether all of them survive the decoder's clamps. */
typedef bool O2Gather(const O2Compression *call, const tpcgpu_track_hit *candidates, size_t count,
                      O2Point *points, O2Shape *shapes);

ISA_DECLARE(O2Gather, o2_gather);
ISA_DECLARE(PoolTask, o2_write_tracks);
ISA_DECLARE(PoolTask, o2_write_rows);

#endif
