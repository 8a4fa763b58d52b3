/* The CPU's ITS fitter: shares the roads out among the threads. */
#include "cpu/its/fitter.h"

#include <stdatomic.h>

#include "cpu/device.h"

enum { TASK_ROADS = 1024, CACHED_TRACKS = 32768 };

typedef struct Work {
    FitRoads *fit_roads;
    RoadRange all;
    _Atomic uint64_t bad_position;
} Work;

static void fit_task(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    Work *work = argument;
    RoadRange range = work->all;
    range.first = task * TASK_ROADS;
    range.end = min_u64(range.first + TASK_ROADS, range.end);
    const uint64_t found = work->fit_roads(&range);
    uint64_t known = atomic_load(&work->bad_position);
    while (found < known && !atomic_compare_exchange_weak(&work->bad_position, &known, found))
        continue;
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
    pool_run(device->pool, divide_up(roads, TASK_ROADS), fit_task, &work);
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

const tpcgpu_processor_table CPU_ITS_FITTER = {
    .create = create, .destroy = destroy, .wait = fit_all};
