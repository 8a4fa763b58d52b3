#include "cpu/tracker/engine.h"

#include "common/tracker/steps.h"
#include "cpu/sums.h"

static const Team ALONE = {0, 1};

/* The copy tells the compiler that no store changes it. */
#define DEFINE_LOOP(step, ...)                                               \
    static void step##_loop(const Tracking *t, uint32_t first, uint32_t end) \
    {                                                                        \
        const Tracking own = *t;                                             \
        for (uint32_t i = first; i < end; i++) step(&own, __VA_ARGS__);      \
    }
#define ITEM_LOOP(step) DEFINE_LOOP(step, i)
#define TEAM_LOOP(step) DEFINE_LOOP(step, i, ALONE)
TRACKER_ITEM_STEPS(ITEM_LOOP)
TRACKER_TEAM_STEPS(TEAM_LOOP)

#define NAME_LOOP(step) [STEP_##step] = step##_loop,
static StepLoop *const LOOPS[] = {TRACKER_ITEM_STEPS(NAME_LOOP) TRACKER_TEAM_STEPS(NAME_LOOP)};

/* Its items are clusters, since a share of the rows would grow with the frame. */
static void enter_loop(const Tracking *t, uint32_t first, uint32_t end)
{
    const Tracking own = *t;
    const uint32_t *starts = own.sorted.row_starts;
    uint32_t number = find_row(&own, 0, first);
    for (uint32_t i = first; i < end; number++) {
        const IndexedRow row = own.rows[number];
        for (const uint32_t stop = min_u32(starts[number + 1], end); i < stop; i++)
            enter_cluster(&own, &row, i);
    }
}

typedef struct Loop {
    StepLoop *function;
    const Tracking *tracking;
    uint32_t items, task_items;
} Loop;

static void run_task(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const Loop *loop = argument;
    const uint32_t first = (uint32_t)task * loop->task_items;
    loop->function(loop->tracking, first, min_u32(first + loop->task_items, loop->items));
}

static tpcgpu_status run_loop(const tpcgpu_device *device, double share, StepLoop *function,
                              const Tracking *t, uint32_t items)
{
    const uint32_t tasks_per_thread = 12, most_items = 4096; /* for a prompt cancellation */
    Loop loop = {function, t, items,
                 min_u32(items / (tasks_per_thread * device->threads) + 8, most_items)};
    return pool_run(device->pool, share, divide_up(items, loop.task_items), run_task, &loop);
}

/* Of the time of its stage, each time that it runs. */
static double share_of(TrackerStep step)
{
    switch (step) {
    case STEP_walk_seeds: return 0.1;
    case STEP_filter_ends:
    case STEP_choose_partner: return 0.12;
    case STEP_attach_piece: return 1;
    default: return 0.01;
    }
}

static tpcgpu_status run(const void *self, TrackerStep step, const Tracking *t, uint32_t items)
{
    const tpcgpu_device *device = self;
    StepLoop *loop = LOOPS[step] ? LOOPS[step] : ISA_PICK(device->isa, LANE_LOOPS)->of_step[step];
    return run_loop(device, share_of(step), loop, t, items);
}

static tpcgpu_status enter_clusters(const void *self, const Tracking *t)
{
    return run_loop(self, 0.1, enter_loop, t, t->sorted.count);
}

enum { TASK_BYTES = 1 << 20 };

typedef struct Filling {
    uint8_t *to, value;
    uint64_t bytes;
} Filling;

static void fill_task(void *argument, uint64_t task, uint32_t worker)
{
    (void)worker;
    const Filling *filling = argument;
    const uint64_t first = task * TASK_BYTES;
    memset(filling->to + first, filling->value, min_u64(filling->bytes - first, TASK_BYTES));
}

static tpcgpu_status fill(const void *self, void *to, uint8_t value, uint64_t bytes)
{
    const tpcgpu_device *device = self;
    Filling filling = {to, value, bytes};
    return pool_run(device->pool, 0.005, divide_up(bytes, TASK_BYTES), fill_task, &filling);
}

static tpcgpu_status upload(const void *self, void *to, const void *from, uint64_t bytes)
{
    (void)self;
    memcpy(to, from, bytes);
    return TPCGPU_OK;
}

static tpcgpu_status sum(const void *self, uint32_t *values, uint32_t count, uint32_t *total)
{
    (void)self;
    *total = values[count] = sum_before_u32(values, count);
    return TPCGPU_OK;
}

TrackerEngine tracker_engine(const tpcgpu_device *device)
{
    return (TrackerEngine){
        device, device->context, TPCGPU_MEMORY_HOST, run, enter_clusters, fill, upload, sum};
}
