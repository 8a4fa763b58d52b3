/* The CPU's ITS fitter: shares the roads out among the threads. */
#include "cpu/its/fitter.h"

#include "common/atomics.h"
#include "cpu/device.h"

enum { TASK_ROADS = 1024, CACHED_TRACKS = 32768 };

typedef struct Work {
    FitRoads *fit_roads;
    RoadRange all;
    uint64_t bad_position;
} Work;

static void fit_task(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    Work *work = argument;
    RoadRange range = work->all;
    range.first = task * TASK_ROADS;
    range.end = min_u64(range.first + TASK_ROADS, range.end);
    shared_lower_u64(&work->bad_position, work->fit_roads(&range));
}

static tpcgpu_status fit_all(void *state, const void *its_job)
{
    const tpcgpu_device *device = state;
    const tpcgpu_its_fitter_job *job = its_job;
    const uint64_t roads = job->roads->length / job->layers;
    TRY(services->resize(job->tracks, roads));

    const ItsFit fit = its_fit_of(job);
    Work work = {.fit_roads = ISA_PICK(device->isa, fit_roads),
                 .all = {.fit = &fit,
                         .hits = job->hits->data,
                         .roads = job->roads->data,
                         .tracks = job->tracks->data,
                         .end = roads,
                         .bypass_cache = roads > CACHED_TRACKS},
                 .bad_position = NO_BAD_INDEX};
    pool_begin_stage(device->pool, 0, 1);
    TRY(pool_run(device->pool, 1, divide_up(roads, TASK_ROADS), fit_task, &work));
    const uint64_t bad = work.bad_position;
    return bad == NO_BAD_INDEX ? TPCGPU_OK : its_fail_index(job, bad, work.all.roads[bad]);
}

/* It keeps nothing between calls. */
static tpcgpu_status create(tpcgpu_device *device, void **state)
{
    *state = device;
    return TPCGPU_OK;
}

static void destroy(void *state) { (void)state; }

static tpcgpu_status bound_memory(const tpcgpu_device *device, const tpcgpu_bound_request *request,
                                  tpcgpu_memory_bound *bound)
{
    (void)device;
    bound_its_fitter_outputs(request, bound);
    return TPCGPU_OK;
}

const tpcgpu_processor_table CPU_ITS_FITTER = {
    .create = create, .destroy = destroy, .wait = fit_all, .bound = bound_memory};
