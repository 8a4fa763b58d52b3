/* The thin platform layer: all that kernels and their launch code may know of a vendor.
 *
 * Each platform's folder has a tuning.h, with its limits and every size that differs between
 * platforms, and a platform_impl.h, which defines the following.
 *
 * For the host:
 *   GPU_NAME                    the back end's name
 *   GPU_API(Name)               the runtime's function, type or constant cudaName or hipName
 *   GPU_LAUNCH(kernel, blocks, threads, shared_bytes, stream, arguments)
 *   gpu::DeviceProperties, allocate_pinned, release_pinned, memory_kind and allow_shared_bytes,
 *                               where the runtimes differ in more than a prefix
 *   gpu::copy_batch             only if it also defines GPU_HAS_COPY_BATCH
 *
 * For kernels:
 *   GPU_KERNEL(threads, blocks) opens a kernel; `blocks` of them should fit a multiprocessor
 *   GPU_DEVICE                  opens a function that kernels call
 *   wave_size, WaveMask         32 or 64 lanes, and a bit for each. Known in device code only:
 *                               size shared memory for min_wave_size or max_wave_size
 *   thread_index, block_index, block_size, block_count     launches are one-dimensional
 *   shared<T>()                 the block's shared memory, aligned to 16 bytes and not cleared
 *   barrier, barrier_any(bool)  of all threads of the block
 *   wave_barrier, ballot(bool), shuffle(value, lane)       of all lanes of the wave, converged
 *   shuffle_up, shuffle_down(value, distance)              lanes without a source keep their value
 *   atomic_add, atomic_min, atomic_max   of uint32_t or uint64_t; they return the old value
 *   atomic_or, atomic_and, atomic_xor    of uint32_t
 *   count_bits, lowest_bit      of uint32_t or uint64_t; lowest_bit needs one to be set
 *   load_once(pointer)          a load of 4, 8 or 16 bytes that need not stay in a cache
 *   prefetch(pointer)           a hint
 */
#ifndef TPCGPU_GPU_PLATFORM_H
#define TPCGPU_GPU_PLATFORM_H

#include "common/services.h"

namespace gpu {

constexpr uint32_t min_wave_size = 32, max_wave_size = 64;

/* For moving memory in wide accesses. */
struct alignas(8) Words2 {
    uint32_t word[2];
};
struct alignas(16) Words4 {
    uint32_t word[4];
};

/* For moving a record without a look at its members. */
template <class Record>
struct WordsOf {
    uint32_t word[sizeof(Record) / sizeof(uint32_t)];
};

} // namespace gpu

#include "platform_impl.h"

#endif
