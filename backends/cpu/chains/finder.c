#include "cpu/chains/finder.h"

#include "cpu/chains/sweep.h"

/* Each thread has a part of the scratch, or each sector, whichever takes less. */
typedef struct Work {
    SweepJob job;
    const Sweeper *sweeper;
    uint8_t *scratch;
    uint64_t worker_bytes, sector_offsets[TPCGPU_MAX_SECTORS + 1];
    bool is_by_sector;
} Work;

static uint64_t share_scratch(Work *work, uint32_t threads)
{
    const SortedRows *rows = work->job.rows;
    for (uint32_t sector = 0; sector < rows->sectors; sector++) {
        const uint64_t bytes = work->sweeper->scratch_bytes(rows, sector);
        work->worker_bytes = max_u64(work->worker_bytes, bytes);
        work->sector_offsets[sector + 1] = work->sector_offsets[sector] + bytes;
    }
    const uint64_t by_sector = work->sector_offsets[rows->sectors];
    work->is_by_sector = by_sector < work->worker_bytes * threads;
    return work->is_by_sector ? by_sector : work->worker_bytes * threads;
}

static void sweep_sector(void *argument, uint64_t sector, uint32_t worker)
{
    const Work *work = argument;
    const uint64_t offset =
        work->is_by_sector ? work->sector_offsets[sector] : worker * work->worker_bytes;
    work->sweeper->sweep(&work->job, (uint32_t)sector, worker, work->scratch + offset);
}

tpcgpu_status chain_finder_run(ChainFinder *finder, const tpcgpu_device *device,
                               const tpcgpu_pad_plane *plane, const tpcgpu_pad_places *places,
                               const SortedRows *rows)
{
    if (rows->count == 0) return TPCGPU_OK;
    Work work = {.job = {plane, places, rows, device->pool},
                 .sweeper = ISA_PICK(device->isa, SWEEPER)};
    TRY(reserve_bytes(device, &finder->scratch, share_scratch(&work, device->threads)));
    work.scratch = finder->scratch.data;
    return pool_run(device->pool, 1, rows->sectors, sweep_sector, &work);
}

void chain_finder_bound(const tpcgpu_device *dry_run, const tpcgpu_pad_plane *plane,
                        uint64_t clusters)
{
    *dry_run->dry_run_bytes += ISA_PICK(dry_run->isa, SWEEPER)->most_bytes(plane, clusters);
}

void chain_finder_release(ChainFinder *finder, const tpcgpu_device *device)
{
    scratch_release(device->context, &finder->scratch);
}
