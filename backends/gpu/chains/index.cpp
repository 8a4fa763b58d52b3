#include "gpu/chains/sweep.h"
#include "gpu/wave.h"

namespace gpu::chains {
namespace {

constexpr uint32_t index_threads = 256;

GPU_KERNEL(index_threads, 1) void index_rows(Sweep sweep)
{
    const uint32_t *starts = sweep.row_starts + block_index();
    const IndexedRow row =
        indexed_row(&sweep.index, starts[0] - sweep.first_cluster, starts[1] - sweep.first_cluster);
    if (thread_index() == 0)
        sweep.searched_rows[block_index()] = {sweep.planes[block_index() % sweep.rows], row};
    for (uint32_t i = row.first + thread_index(); i < row.end; i += index_threads)
        index_cluster(&sweep.index, &row, i);
}

GPU_KERNEL(index_threads, 1) void mark_given_chains(Sweep sweep)
{
    uint32_t *spots = reinterpret_cast<uint32_t *>(sweep.index.spots);
    for (uint64_t i = global_index(); i < sweep.cluster_count; i += global_size()) {
        const uint32_t next = sweep.next[i];
        if (next == CHAIN_END) continue;
        atomic_or(&spots[i], SPOT_GIVEN);
        atomic_or(&spots[next - sweep.first_cluster], SPOT_GIVEN);
    }
}

} // namespace

tpcgpu_status build_index(const Device &device, const Sweep &sweep)
{
    TRY(launch<index_rows>(device.stream, {uint64_t(sweep.sectors) * sweep.rows, index_threads},
                           sweep));
    return launch<mark_given_chains>(
        device.stream, striding_grid(device, sweep.cluster_count, index_threads), sweep);
}

} // namespace gpu::chains
