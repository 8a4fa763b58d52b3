/* Limits and sizes for NVIDIA's cards. hip/tuning.h has the same names. */
#ifndef TPCGPU_CUDA_TUNING_H
#define TPCGPU_CUDA_TUNING_H

namespace gpu {

/* Of one block, on the oldest cards that we build for. */
constexpr uint32_t max_shared_bytes = 64 * 1024;

/* What a striding kernel starts for each multiprocessor: eight times the 2048 that it holds. */
constexpr uint32_t striding_threads = 8 * 2048;

/* The cluster finder's blocks: four dense tiles fill the shared memory of an H100's multiprocessor,
 * and so do eight sparse ones. */
constexpr uint32_t dense_finder_threads = 256, dense_finder_blocks = 4;
constexpr uint32_t sparse_finder_threads = 128, sparse_finder_blocks = 8;

} // namespace gpu

#endif
