/* What the kernels on rows and on the caller's tracks share. */
#ifndef TPCGPU_GPU_CLUSTERS_KERNELS_H
#define TPCGPU_GPU_CLUSTERS_KERNELS_H

#include "common/clusters/faults.h"
#include "common/clusters/rounding.h"
#include "gpu/device.h"
#include "gpu/wave.h"

namespace gpu::clusters {

constexpr uint32_t block_threads = 256;

/* For a kernel whose blocks each take one item at a time. */
inline Grid block_grid(const Device &device, uint64_t items, uint32_t shared_bytes)
{
    return {striding_grid(device, items * block_threads, block_threads).blocks, block_threads,
            shared_bytes};
}

/* For a kernel whose waves each take one item at a time, from first_wave_item() on. */
inline Grid wave_grid(const Device &device, uint64_t items, uint32_t shared_bytes = 0)
{
    return block_grid(device, divide_up(items, block_threads / min_wave_size), shared_bytes);
}
GPU_DEVICE uint32_t first_wave_item() { return uint32_t(global_index() / wave_size); }
GPU_DEVICE uint32_t wave_stride() { return uint32_t(global_size() / wave_size); }

GPU_DEVICE void report(InputFault *lowest, InputFault fault)
{
    if (fault != NO_INPUT_FAULT) atomic_min(lowest, fault);
}

using RowSum = BlockSum<uint64_t, block_threads>;

/* With one block: writes `rows` + 1 starts for the first `given` rows' lengths, and gives their
 * sum. ALICE's rows take one round. */
GPU_DEVICE uint64_t find_row_starts(const uint32_t *lengths, uint32_t given, uint32_t rows,
                                    uint32_t *starts)
{
    constexpr uint32_t share = 22;
    uint64_t before = 0;
    for (uint32_t base = 0; base <= rows; base += share * block_threads) {
        const uint32_t first = base + thread_index() * share;
        uint32_t own[share];
        uint64_t sum = 0, total;
        UNROLL
        for (uint32_t i = 0; i < share; i++)
            sum += own[i] = first + i < given ? lengths[first + i] : 0;
        if (base) barrier();
        auto start = uint32_t(before + shared<RowSum>().exclusive(sum, &total));
        UNROLL
        for (uint32_t i = 0; i < share; i++) {
            if (first + i <= rows) starts[first + i] = start;
            start += own[i];
        }
        before += total;
    }
    return before;
}

GPU_DEVICE PackedCluster round_cluster(PackedCluster cluster, Rounding rounding)
{
    if (!is_lossy(rounding)) return cluster;
    return {cluster.time_flags, round_widths(cluster.pad_widths, rounding),
            round_charges(cluster.charges, rounding)};
}

} // namespace gpu::clusters

#endif
