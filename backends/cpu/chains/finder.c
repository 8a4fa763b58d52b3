#include "cpu/chains/finder.h"

#include "common/chains/sweep.h"
#include "cpu/chains/sweep.h"

typedef struct Work {
    SweepJob job;
    const Sweeper *sweeper;
    uint8_t *scratch;
    uint64_t worker_bytes;
    bool is_scratch_by_sector; /* since there are more threads than sectors */
} Work;

static SweepSizes largest_sizes(const SortedRows *rows)
{
    SweepSizes sizes = {0, 0, 0};
    for (uint32_t sector = 0; sector < rows->sectors; sector++) {
        const uint32_t *starts = rows->row_starts + (size_t)sector * rows->rows;
        sizes.clusters = max_u32(sizes.clusters, starts[rows->rows] - starts[0]);
        sizes.trails = max_u32(sizes.trails, most_in_rows(starts, 1, rows->rows, TRAIL_ROWS));
        sizes.seeds = max_u32(sizes.seeds, most_in_rows(starts, 1, rows->rows, 1));
    }
    return sizes;
}

static void sweep_sector(void *argument, uint64_t sector, uint32_t worker)
{
    const Work *work = argument;
    const uint64_t part = work->is_scratch_by_sector ? sector : worker;
    work->sweeper->sweep(&work->job, (uint32_t)sector, work->scratch + part * work->worker_bytes);
}

tpcgpu_status chain_finder_run(ChainFinder *finder, const tpcgpu_device *device,
                               const tpcgpu_pad_plane *plane, const tpcgpu_pad_places *places,
                               const SortedRows *rows)
{
    if (rows->count == 0) return TPCGPU_OK;
    Work work = {.job = {plane, places, rows, largest_sizes(rows)},
                 .sweeper = ISA_PICK(device->isa, SWEEPER),
                 .is_scratch_by_sector = rows->sectors < device->threads};
    work.worker_bytes = work.sweeper->scratch_bytes(&work.job.sizes);
    TRY(scratch_reserve(device->context, &finder->scratch,
                        work.worker_bytes * min_u32(rows->sectors, device->threads)));
    work.scratch = finder->scratch.data;
    pool_run(device->pool, rows->sectors, sweep_sector, &work);
    return TPCGPU_OK;
}

void chain_finder_release(ChainFinder *finder, const tpcgpu_device *device)
{
    scratch_release(device->context, &finder->scratch);
}
