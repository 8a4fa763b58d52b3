/* Limits and sizes for AMD's cards. cuda/tuning.h has the same names. */
#ifndef TPCGPU_HIP_TUNING_H
#define TPCGPU_HIP_TUNING_H

namespace gpu {

/* Of one block. The runtime keeps the rest of the 64 KiB for barrier_any. */
constexpr uint32_t max_shared_bytes = 64 * 1024 - 256;

/* What a striding kernel starts for each compute unit: eight times the 2560 that it holds. */
constexpr uint32_t striding_threads = 8 * 2560;

/* The cluster finder's blocks: one dense tile fills the shared memory of a compute unit, and so do
 * two sparse ones. Not measured. */
constexpr uint32_t dense_finder_threads = 512, dense_finder_blocks = 1;
constexpr uint32_t sparse_finder_threads = 256, sparse_finder_blocks = 2;

} // namespace gpu

#endif
