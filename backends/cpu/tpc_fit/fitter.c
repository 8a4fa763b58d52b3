/* The CPU's TPC fitter: checks the caller's lists, copies them to the output, and fits
 * them there. */
#include <stdlib.h>

#include "common/tpc_fit/job.h"
#include "cpu/clusters/track_lists.h"
#include "cpu/sums.h"
#include "cpu/tpc_fit/fit.h"

typedef struct Fitter {
    const tpcgpu_device *device;
    Scratch row_starts, task_starts, seen;
    TpcFitMemory memory;
} Fitter;

typedef struct Work {
    ClusterInput input;
    SeenClusters *seen;    /* per thread */
    uint64_t *task_starts; /* in the output's hits; at first each task's number of them */
    InputFault fault;
    TpcCandidates copies;
} Work;

static void check_lists(void *argument, uint64_t task, uint32_t worker)
{
    Work *work = argument;
    const ClusterInput input = work->input;
    uint64_t hits = 0;
    for (uint32_t i = (uint32_t)task * TASK_TRACKS; i < end_of_track_task(&input, task); i++) {
        const uint32_t length = check_list(&input, i, &work->seen[worker], &work->fault);
        for (uint32_t entry = 0; entry < length; entry++) {
            const tpcgpu_track_hit hit = input.hits[(uint64_t)input.tracks[i].first_hit + entry];
            const InputFault fault = check_hit_place(&input, i, entry, hit);
            if (fault != NO_INPUT_FAULT) report_fault(&work->fault, fault);
        }
        hits += length;
    }
    work->task_starts[task] = hits;
}

static void copy_lists(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const Work *work = argument;
    const ClusterInput *input = &work->input;
    uint32_t next = (uint32_t)work->task_starts[task];
    for (uint32_t i = (uint32_t)task * TASK_TRACKS; i < end_of_track_task(input, task); i++) {
        const tpcgpu_track *track = &input->tracks[i];
        work->copies.tracks[i] = *track;
        work->copies.tracks[i].first_hit = next;
        if (track->n_hits)
            memcpy(work->copies.hits + next, input->hits + track->first_hit,
                   track->n_hits * sizeof *input->hits);
        next += track->n_hits;
    }
}

static tpcgpu_status reserve(Fitter *fitter, Work *work, uint64_t rows)
{
    const tpcgpu_device *device = fitter->device;
    RESERVE_ARRAY(device, &fitter->row_starts, work->input.row_starts, rows + 1);
    RESERVE_ARRAY(device, &fitter->task_starts, work->task_starts, count_track_tasks(&work->input));
    RESERVE_ARRAY(device, &fitter->seen, work->seen, device->threads);
    return TPCGPU_OK;
}

static tpcgpu_status check_input(Fitter *fitter, const tpcgpu_tpc_fitter_job *job, Work *work)
{
    TRY(reserve(fitter, work, job->counts->length));
    work->fault = find_row_starts(&work->input, job->counts->data, fitter->row_starts.data);
    if (work->fault == NO_INPUT_FAULT)
        TRY(run_over_tracks(fitter->device, 0.04, &work->input, check_lists, work));
    const ClusterArrays arrays = arrays_to_fit(job);
    return explain_input_fault(&arrays, work->fault, (ArrayReader){0});
}

static tpcgpu_status size_outputs(const tpcgpu_tpc_fitter_job *job, Work *work)
{
    const uint64_t hits = sum_before_u64(work->task_starts, count_track_tasks(&work->input));
    TRY(check_listed_hits(hits));
    const uint32_t tracks = work->input.track_count;
    TRY(size_fitted_outputs(job, hits));
    work->copies = (TpcCandidates){.clusters = work->input.clusters,
                                   .tracks = job->fitted_tracks->data,
                                   .hits = job->fitted_hits->data,
                                   .extras = job->extras ? job->extras->data : NULL,
                                   .track_count = tracks,
                                   .hit_count = (uint32_t)hits};
    return TPCGPU_OK;
}

static tpcgpu_status fit_all(void *state, const void *fitter_job)
{
    Fitter *fitter = state;
    const tpcgpu_tpc_fitter_job *job = fitter_job;
    Work work = {.input = input_to_fit(job)};
    work.input.clusters = job->clusters->data;
    work.input.tracks = job->tracks->data;
    work.input.hits = job->hits->data;
    pool_begin_stage(fitter->device->pool, 0, 1);
    TRY(check_input(fitter, job, &work));
    TRY(size_outputs(job, &work));
    TRY(run_over_tracks(fitter->device, 0.02, &work.input, copy_lists, &work));
    const TpcFitSetup setup = setup_to_fit(job);
    return tpc_fit_run(fitter->device, &fitter->memory, &setup, &work.copies);
}

static tpcgpu_status create(tpcgpu_device *device, void **state)
{
    return create_state(device, sizeof(Fitter), state);
}

static void destroy(void *state)
{
    Fitter *fitter = state;
    scratch_release(fitter->device->context, &fitter->row_starts);
    scratch_release(fitter->device->context, &fitter->task_starts);
    scratch_release(fitter->device->context, &fitter->seen);
    tpc_fit_release(fitter->device, &fitter->memory);
    free(fitter);
}

static tpcgpu_status bound_memory(const tpcgpu_device *device, const tpcgpu_bound_request *request,
                                  tpcgpu_memory_bound *bound)
{
    const tpcgpu_device dry_run = dry_run_on(device, bound);
    bound_tpc_fitter_outputs(request, bound);
    TRY(reserve(&(Fitter){.device = &dry_run},
                &(Work){.input.track_count = capped_u32(bound->tracks)},
                (uint64_t)request->plane->sectors * request->plane->rows));
    return tpc_fit_bound(&dry_run, bound->tracks);
}

const tpcgpu_processor_table CPU_TPC_FITTER = {
    .create = create, .destroy = destroy, .wait = fit_all, .bound = bound_memory};
