#include "gpu/raw/batch.h"

namespace gpu::raw {
namespace {

constexpr uint32_t mark_threads = 256, no_owner = UINT32_MAX;

/* A whole line's owners would not fit the shared memory of an AMD card. */
constexpr uint32_t line_parts = 2, part_cells = LINE_CELLS / line_parts;

struct MarkShared {
    uint32_t part;
    uint32_t owners[part_cells]; /* the first page that has each cell */
};

struct Claim {
    uint32_t *duplicate_times;
    uint32_t page, time;
};

/* Of two pages that meet in a cell, the later is the duplicate, and the earlier stays. So in any
 * order of threads, all but the first are marked. */
GPU_DEVICE void claim_cell(void *visit, uint32_t cell, uint32_t)
{
    const Claim &claim = *static_cast<const Claim *>(visit);
    if (cell / part_cells != shared<MarkShared>().part) return;
    const uint32_t owner = atomic_min(&shared<MarkShared>().owners[cell % part_cells], claim.page);
    if (owner != no_owner)
        atomic_min(&claim.duplicate_times[max_u32(owner, claim.page)], claim.time);
}

GPU_DEVICE void mark_in_part(const Batch &batch, uint32_t line, uint32_t part)
{
    const uint32_t first = records_in(batch.line_starts[line]),
                   end = records_in(batch.line_starts[line + 1]);
    if (first == end) return;
    if (thread_index() == 0) shared<MarkShared>().part = part;
    for (uint32_t cell = thread_index(); cell < part_cells; cell += mark_threads)
        shared<MarkShared>().owners[cell] = no_owner;
    barrier();
    for (uint32_t i = first + thread_index(); i < end; i += mark_threads) {
        Claim claim = {batch.duplicate_times, batch.record_pages[i], time_of(batch.records[i])};
        visit_record(batch.tables, batch.records[i], claim_cell, &claim);
    }
    barrier();
}

GPU_DEVICE void mark_in_line(const Batch &batch, uint32_t line)
{
    for (uint32_t part = 0; part < line_parts; part++) mark_in_part(batch, line, part);
}

GPU_KERNEL(mark_threads, 1) void mark_pages(Batch batch)
{
    if (batch.report->is_abandoned) return;
    for_each_group(batch, batch.sectors, [&](const Group &group) {
        for (uint32_t line = group.line; line < group.line + group_lines; line++)
            mark_in_line(batch, line);
    });
}

} // namespace

tpcgpu_status mark_duplicates(const Device &device, const Batch &batch)
{
    return launch<mark_pages>(
        device.stream, {8 * uint64_t(device.multiprocessors), mark_threads, sizeof(MarkShared)},
        batch);
}

} // namespace gpu::raw
