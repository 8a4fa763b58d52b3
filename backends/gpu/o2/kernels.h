/* What the kernels of both directions share. */
#ifndef TPCGPU_GPU_O2_KERNELS_H
#define TPCGPU_GPU_O2_KERNELS_H

#include "common/o2/faults.h"
#include "common/o2/follow.h"
#include "gpu/device.h"
#include "gpu/wave.h"

namespace gpu::o2 {

constexpr uint32_t block_threads = 256;

/* Small blocks, since tracks of very different lengths hold each one up. */
constexpr uint32_t follow_threads = 64;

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

GPU_DEVICE void report(O2Fault *lowest, O2Fault fault)
{
    if (fault != O2_NO_FAULT) atomic_min(lowest, fault);
}

using RowSum = BlockSum<uint64_t, block_threads>;

/* With one block: writes O2_ROWS + 1 starts for `rows` lengths, and gives their sum. */
GPU_DEVICE uint64_t find_row_starts(const uint32_t *lengths, uint32_t rows, uint32_t *starts)
{
    constexpr uint32_t share = O2_ROWS / block_threads + 1;
    const uint32_t first = thread_index() * share;
    uint32_t own[share];
    uint64_t sum = 0, total;
    UNROLL
    for (uint32_t i = 0; i < share; i++) sum += own[i] = first + i < rows ? lengths[first + i] : 0;
    auto start = uint32_t(shared<RowSum>().exclusive(sum, &total));
    UNROLL
    for (uint32_t i = 0; i < share; i++) {
        if (first + i <= O2_ROWS) starts[first + i] = start;
        start += own[i];
    }
    return total;
}

/* Every thread of the block must call it. */
GPU_DEVICE const O2Tables *share_tables(const O2Tables *tables)
{
    auto *copy = reinterpret_cast<float *>(&shared<O2Tables>());
    for (uint32_t i = thread_index(); i < sizeof *tables / sizeof *copy; i += follow_threads)
        copy[i] = reinterpret_cast<const float *>(tables)[i];
    barrier();
    return &shared<O2Tables>();
}

} // namespace gpu::o2

#endif
