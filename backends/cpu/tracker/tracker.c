#include <stdlib.h>

#include "cpu/chains/finder.h"
#include "cpu/clusters/intake.h"
#include "cpu/tpc_fit/fit.h"
#include "cpu/tracker/engine.h"

typedef struct Tracker {
    const tpcgpu_device *device;
    Intake intake;
    ChainFinder finder;
    TrackerPlan plan;
    TpcFitMemory fit;
} Tracker;

static tpcgpu_status track(void *state, const void *tracker_job)
{
    Tracker *tracker = state;
    const tpcgpu_tracker_job *job = tracker_job;
    const tpcgpu_device *device = tracker->device;
    const tpcgpu_compressor_job sorting = tracker_sorting_job(job);
    const TpcFitSetup setup = tracker_fit_setup(job);
    const TrackerEngine engine = tracker_engine(device);
    TrackerPlan *plan = &tracker->plan;

    SortedRows rows;
    const double sorted_at = 0.02, chained_at = 0.25, found_at = 0.78, fitted_at = 0.95;
    pool_begin_stage(device->pool, 0, sorted_at);
    TRY(intake_run(device, &tracker->intake, &sorting, &rows));
    pool_begin_stage(device->pool, sorted_at, chained_at);
    TRY(chain_finder_run(&tracker->finder, device, job->plane, job->places, &rows));
    pool_begin_stage(device->pool, chained_at, found_at);
    TRY(tracker_find(plan, &engine, &setup, &rows, job->clusters->data));

    TRY(tracker_size_outputs(plan, job));
    const TpcCandidates candidates = {job->clusters->data, job->tracks->data,
                                      job->hits->data,     job->extras ? job->extras->data : NULL,
                                      plan->track_count,   plan->hit_count};
    TRY(tracker_list(plan, &engine, &candidates));
    pool_begin_stage(device->pool, found_at, fitted_at);
    TRY(tpc_fit_run(device, &tracker->fit, &setup, &candidates));
    pool_begin_stage(device->pool, fitted_at, 1);
    return job->attachment ? tracker_attach(plan, &engine, job->attachment->data) : TPCGPU_OK;
}

static tpcgpu_status create(tpcgpu_device *device, void **state)
{
    return create_state(device, sizeof(Tracker), state);
}

static void destroy(void *state)
{
    Tracker *tracker = state;
    intake_release(tracker->device, &tracker->intake);
    chain_finder_release(&tracker->finder, tracker->device);
    tracker_release(&tracker->plan, tracker->device->context);
    tpc_fit_release(tracker->device, &tracker->fit);
    free(tracker);
}

static tpcgpu_status bound_memory(const tpcgpu_device *device, const tpcgpu_bound_request *request,
                                  tpcgpu_memory_bound *bound)
{
    const tpcgpu_device dry_run = dry_run_on(device, bound);
    const uint64_t clusters = request->size.clusters;
    bound_tracker_outputs(request, bound);
    *dry_run.dry_run_bytes += tracker_most_bytes(request->plane, clusters);
    chain_finder_bound(&dry_run, request->plane, clusters);
    TRY(intake_bound(&dry_run, request->plane, clusters, 0));
    return tpc_fit_bound(&dry_run, bound->tracks);
}

const tpcgpu_processor_table CPU_TRACKER = {
    .create = create, .destroy = destroy, .wait = track, .bound = bound_memory};
