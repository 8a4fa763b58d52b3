/* The work on one row of one sector: first its noisy pads, then its clusters. */
#ifndef TPCGPU_CPU_CLUSTERIZER_ROW_H
#define TPCGPU_CPU_CLUSTERIZER_ROW_H

#include "common/clusterizer/footprint.h"
#include "cpu/clusterizer/batch.h"
#include "cpu/pool.h"

typedef struct RowTask {
    const FinderRules *rules;
    RowLayout layout;
    const Batch *batches; /* the sector's */
    uint32_t batch_count;
    const uint32_t *records; /* the piece's */
    const Segment *segments; /* this row's, of the first batch */
    uint32_t rows;           /* from one batch's segment to the next */
    Pool *pool;
    uint32_t worker;

    uint16_t noisy_from[TPCGPU_MAX_PADS + 4]; /* per column: the first fragment, or NEVER_NOISY */
    uint32_t first_noisy;                     /* the least of them */
} RowTask;

typedef struct RecordRange {
    const uint32_t *begin, *end;
} RecordRange;

MATHS RecordRange row_records(const RowTask *task, uint32_t batch)
{
    const Segment segment = task->segments[(size_t)batch * task->rows];
    const uint32_t *begin = task->records + task->batches[batch].first_record + segment.first;
    return (RecordRange){begin, begin + segment.count};
}

/* Segments lie far apart, where no hardware prefetcher looks. */
MATHS void prefetch_after(const RowTask *task, uint32_t batch)
{
    if (batch + 2 >= task->batch_count) return;
    const RecordRange range = row_records(task, batch + 2);
    for (const uint32_t *record = range.begin; record < range.end; record += 16)
        __builtin_prefetch(record);
}

/* One row may be the whole frame. So at every so many of its `steps` it reports, and gives up if
 * the call is cancelled. */
static inline bool row_goes_on(const RowTask *task, uint32_t step, uint32_t steps, uint32_t every)
{
    return (step + 1) % every || pool_goes_on(task->pool, task->worker, (double)step / steps);
}

/* Fills noisy_from and first_noisy. */
void find_noisy_pads(RowTask *task);

/* A tile holds a slab, after the last lines of the slab before. */
enum { CARRIED_LINES = 2 * HALO_BINS, TILE_LINES = CARRIED_LINES + SLAB_BINS, TILE_SLACK = 256 };

MATHS uint64_t tile_cells(uint32_t pitch)
{
    return round_up((uint64_t)TILE_LINES * pitch + TILE_SLACK, 512);
}

/* Cells, claims, candidate bits, and a position for the candidates that every 2 x 2 cells
 * can hold. */
MATHS uint64_t tile_bytes(uint32_t pitch) { return tile_cells(pitch) / 8 * (16 + 8 + 1 + 8); }

/* Returns the number of clusters. They are all stored if that is at most `capacity`; one record
 * more may be overwritten. So are their footprints, unless that is NULL. */
typedef uint32_t FindClusters(const RowTask *task, void *tile_memory, tpcgpu_cluster *clusters,
                              Footprint *footprints, uint32_t capacity);
ISA_DECLARE(FindClusters, find_clusters);

#endif
