/* Limits and sizes for AMD's cards. cuda/tuning.h has the same names. */
#ifndef TPCGPU_HIP_TUNING_H
#define TPCGPU_HIP_TUNING_H

namespace gpu {

/* Of one block. The runtime keeps the rest of the 64 KiB for barrier_any. */
constexpr uint32_t max_shared_bytes = 64 * 1024 - 256;

/* What a striding kernel starts for each compute unit: eight times the 2560 that it holds. */
constexpr uint32_t striding_threads = 8 * 2560;

/* The cluster finder's blocks: one tile fills the shared memory of a compute unit. Not measured. */
constexpr uint32_t finder_threads = 512, finder_blocks = 1;

} // namespace gpu

#endif
