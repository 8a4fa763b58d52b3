#include "gpu/raw/upload.h"

namespace gpu::raw {
namespace {

/* Enough to keep the bus busy, and few enough to leave the device to others. */
constexpr uint32_t fetch_threads = 256, fetch_blocks = 16;

struct Fetch {
    const Run *runs;
    BatchPlan plan;
};

/* By a whole wave, in whole cache lines. No check depends on what lies beyond the used size. */
GPU_DEVICE void copy_used_part(const Words4 *from, Words4 *to)
{
    constexpr uint32_t in_flight = 8, line_quads = 8;
    const Words4 start = to[lane_index()] = from[lane_index()];
    const uint32_t used = min_u32(shuffle(page_used_size(start.word), 0), PAGE_BYTES);
    const uint32_t end = uint32_t(round_up(divide_up(used, sizeof(Words4)), line_quads));
    ROLLED
    for (uint32_t first = wave_size + lane_index(); first < end; first += in_flight * wave_size) {
        Words4 quads[in_flight] = {};
        UNROLL
        for (uint32_t i = 0, quad = first; i < in_flight; i++, quad += wave_size)
            if (quad < end) quads[i] = from[quad];
        UNROLL
        for (uint32_t i = 0, quad = first; i < in_flight; i++, quad += wave_size)
            if (quad < end) to[quad] = quads[i];
    }
}

GPU_KERNEL(fetch_threads, 4) void fetch_pages(Fetch fetch)
{
    for (uint64_t ordinal = fetch.plan.ordinals.begin + global_index() / wave_size;
         ordinal < fetch.plan.ordinals.end; ordinal += global_size() / wave_size) {
        const Run &run = run_of(fetch.runs, fetch.plan.runs, uint32_t(ordinal));
        const uint64_t in_run = ordinal - run.first_ordinal;
        if (run.pinned)
            copy_used_part(
                reinterpret_cast<const Words4 *>(run.pinned + in_run),
                reinterpret_cast<Words4 *>(const_cast<tpcgpu_page *>(run.pages) + in_run));
    }
}

} // namespace

tpcgpu_status fetch_pinned(Stream stream, const Run *runs, const BatchPlan &plan)
{
    return launch<fetch_pages>(stream, {fetch_blocks, fetch_threads}, Fetch{runs, plan});
}

} // namespace gpu::raw
