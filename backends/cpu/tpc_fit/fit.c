#include "cpu/tpc_fit/fit.h"

#include "cpu/tpc_fit/group.h"

enum { TASK_GROUPS = 4, TASK_SIZE = TASK_GROUPS * WIDEST_GROUP };

typedef struct Work {
    Pool *pool;
    FitGroups *fit_groups;
    TpcModel model;
    const TpcCandidates *candidates;
    uint32_t *order;
    uint8_t *steps;
    uint64_t hits_up_to[MAX_FITTED_HITS + 1]; /* in the lists of at most each length */
} Work;

/* Longest first, so that a vector's lanes end together, and so do the threads. */
static void order_by_length(Work *work)
{
    const TpcCandidates *candidates = work->candidates;
    uint32_t next[MAX_FITTED_HITS + 1] = {0};
    for (uint32_t i = 0; i < candidates->track_count; i++)
        next[fitted_length(&candidates->tracks[i])]++;
    for (uint64_t length = 0, hits = 0; length <= MAX_FITTED_HITS; length++)
        work->hits_up_to[length] = hits += length * next[length];
    for (uint32_t length = 0, end = candidates->track_count; length <= MAX_FITTED_HITS; length++)
        next[length] = end -= next[length];
    for (uint32_t i = 0; i < candidates->track_count; i++)
        work->order[next[fitted_length(&candidates->tracks[i])]++] = i;
}

static void fit_task(void *argument, uint64_t task, uint32_t worker)
{
    const Work *work = argument;
    const uint32_t first = (uint32_t)task * TASK_SIZE;
    const uint64_t left =
        work->hits_up_to[fitted_length(&work->candidates->tracks[work->order[first]])];
    pool_note_done(work->pool, worker,
                   1 - (double)left / (double)max_u64(work->hits_up_to[MAX_FITTED_HITS], 1));
    work->fit_groups(&work->model, work->candidates, work->order + first,
                     min_u32(work->candidates->track_count - first, TASK_SIZE),
                     work->steps + (size_t)worker * GROUP_SCRATCH_BYTES);
}

static tpcgpu_status reserve(const tpcgpu_device *device, TpcFitMemory *memory, Work *work,
                             uint64_t tracks)
{
    RESERVE_ARRAY(device, &memory->order, work->order, tracks);
    RESERVE_ARRAY(device, &memory->steps, work->steps,
                  (uint64_t)device->threads * GROUP_SCRATCH_BYTES);
    return TPCGPU_OK;
}

tpcgpu_status tpc_fit_run(const tpcgpu_device *device, TpcFitMemory *memory,
                          const TpcFitSetup *setup, const TpcCandidates *candidates)
{
    if (!candidates->track_count) return TPCGPU_OK;
    TpcTables tables;
    tpc_fill_tables(setup, &tables);
    Work work = {.pool = device->pool,
                 .fit_groups = ISA_PICK(device->isa, tpc_fit_groups),
                 .model = tpc_model_of(setup, &tables),
                 .candidates = candidates};
    TRY(reserve(device, memory, &work, candidates->track_count));
    order_by_length(&work);
    return pool_run(device->pool, 1, divide_up(candidates->track_count, TASK_SIZE), fit_task,
                    &work);
}

tpcgpu_status tpc_fit_bound(const tpcgpu_device *dry_run, uint64_t tracks)
{
    return reserve(dry_run, &(TpcFitMemory){0}, &(Work){0}, tracks);
}

void tpc_fit_release(const tpcgpu_device *device, TpcFitMemory *memory)
{
    scratch_release(device->context, &memory->order);
    scratch_release(device->context, &memory->steps);
}
