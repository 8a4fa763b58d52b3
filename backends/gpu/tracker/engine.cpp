#include "gpu/tracker/engine.h"

#include "common/tracker/follow.h"
#include "common/tracker/steps.h"
#include "gpu/wave.h"

namespace gpu::tracker {
namespace {

/* Items differ much in their cost, so blocks are small. */
constexpr uint32_t step_threads = 64, row_threads = 256, team_threads = 8;

struct StepCall {
    Tracking tracking;
    uint32_t items;
};

#define DEFINE_KERNEL(step, threads, ...)                               \
    GPU_KERNEL(step_threads, 1) void step##_kernel(const StepCall call) \
    {                                                                   \
        const uint32_t i = uint32_t(global_index() / (threads));        \
        if (i < call.items) step(&call.tracking, __VA_ARGS__);          \
    }
#define LANE_KERNEL(step) DEFINE_KERNEL(step, 1, i, i + 1)
#define ITEM_KERNEL(step) DEFINE_KERNEL(step, 1, i)
#define TEAM_KERNEL(step) \
    DEFINE_KERNEL(step, team_threads, i, {thread_index() % team_threads, team_threads})
TRACKER_LANE_STEPS(LANE_KERNEL)
TRACKER_ITEM_STEPS(ITEM_KERNEL)
TRACKER_TEAM_STEPS(TEAM_KERNEL)

GPU_KERNEL(row_threads, 1) void enter_rows_kernel(const Tracking tracking)
{
    const IndexedRow row = tracking.rows[block_index()];
    const uint32_t end = tracking.sorted.row_starts[block_index() + 1];
    for (uint32_t i = row.first + thread_index(); i < end; i += row_threads)
        enter_cluster(&tracking, &row, i);
}

const Device &device_of(const void *self) { return static_cast<const Machinery *>(self)->device; }

tpcgpu_status run_step(const void *self, TrackerStep step, const Tracking *tracking, uint32_t items)
{
#define NAME_LAUNCH(step) launch<step##_kernel, StepCall>,
    static constexpr tpcgpu_status (*launches[])(Stream, const Grid &,
                                                 const StepCall &) = {TRACKER_STEPS(NAME_LAUNCH)};
    const uint64_t threads = uint64_t(items) * (int(step) >= FIRST_TEAM_STEP ? team_threads : 1);
    return launches[step](device_of(self).stream, {divide_up(threads, step_threads), step_threads},
                          {*tracking, items});
}

tpcgpu_status enter_clusters(const void *self, const Tracking *tracking)
{
    const uint64_t rows = uint64_t(tracking->sorted.sectors) * tracking->sorted.rows;
    return launch<enter_rows_kernel>(device_of(self).stream, {rows, row_threads}, *tracking);
}

tpcgpu_status fill_bytes(const void *self, void *to, uint8_t value, uint64_t bytes)
{
    return fill(device_of(self).stream, to, value, bytes);
}

tpcgpu_status upload(const void *self, void *to, const void *from, uint64_t bytes)
{
    return copy(device_of(self).stream, to, from, bytes);
}

tpcgpu_status sum(const void *self, uint32_t *values, uint32_t count, uint32_t *total)
{
    const Machinery &machinery = *static_cast<const Machinery *>(self);
    const Device &device = machinery.device;
    TRY(fill(device.stream, values + count, 0, sizeof *values));
    TRY(exclusive_sum(device, machinery.workspace, values, values, uint64_t(count) + 1));
    TRY(copy_now(device, total, values + count, sizeof *total));
    /* The plan's eight sums lie between the chain finder and the fit. */
    return progress(device, 0.35 + 0.06 * machinery.sums++);
}

} // namespace

TrackerEngine engine_of(const Machinery &machinery)
{
    return {&machinery,
            machinery.device.context,
            TPCGPU_MEMORY_DEVICE,
            run_step,
            enter_clusters,
            fill_bytes,
            upload,
            sum};
}

} // namespace gpu::tracker
