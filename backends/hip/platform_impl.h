/* HIP's side of the platform layer, for AMD's cards. gpu/platform.h describes it. */
#ifndef TPCGPU_HIP_PLATFORM_IMPL_H
#define TPCGPU_HIP_PLATFORM_IMPL_H

#include <hip/hip_runtime.h>
#include <type_traits>

#include "hip/tuning.h"

#include "gpu/builtins.h"

#define GPU_NAME "hip"
#define GPU_API(name) hip##name
/* HIP's second bound counts waves, not blocks. Without it the compiler may take more registers
 * where it would otherwise spill. */
#define GPU_KERNEL(threads, blocks) __global__ __launch_bounds__(threads)

namespace gpu {

using DeviceProperties = hipDeviceProp_t;

inline hipError_t allocate_pinned(void **data, size_t bytes)
{
    return hipHostMalloc(data, bytes, hipHostMallocPortable | hipHostMallocMapped);
}

inline hipError_t release_pinned(void *data) { return hipHostFree(data); }

inline tpcgpu_memory memory_kind(const void *data, tpcgpu_memory claim, int *device)
{
    hipPointerAttribute_t attributes;
    if (hipPointerGetAttributes(&attributes, data) != hipSuccess) {
        (void)hipGetLastError(); /* how ROCm 5 answers for pageable memory */
        return TPCGPU_MEMORY_HOST;
    }
    if (attributes.isManaged) return claim;
#if HIP_VERSION_MAJOR < 6
    const hipMemoryType type = attributes.memoryType;
#else
    const hipMemoryType type = attributes.type;
#endif
    /* Kernels write to pinned memory, and a registered range may have another address for them. */
    if (type == hipMemoryTypeHost && attributes.devicePointer == attributes.hostPointer)
        return TPCGPU_MEMORY_PINNED;
    if (type != hipMemoryTypeDevice) return TPCGPU_MEMORY_HOST;
    *device = attributes.device;
    return TPCGPU_MEMORY_DEVICE;
}

inline hipError_t allow_shared_bytes(const void *, uint32_t) { return hipSuccess; }

/* The compiler makes one pass for each architecture. Newer ones name only its family. */
#if defined(__GFX8__) || defined(__GFX9__)
constexpr uint32_t wave_size = 64;
#elif defined(__AMDGCN_WAVEFRONT_SIZE)
constexpr uint32_t wave_size = __AMDGCN_WAVEFRONT_SIZE;
#else
constexpr uint32_t wave_size = 32;
#endif
using WaveMask = std::conditional_t<wave_size == 64, uint64_t, uint32_t>;
constexpr WaveMask all_lanes = ~WaveMask(0);

/* Lanes run in step, so only the compiler has to be held back. */
GPU_DEVICE void wave_barrier()
{
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
    __builtin_amdgcn_wave_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

GPU_DEVICE WaveMask ballot(bool value) { return WaveMask(__ballot(value)); }

template <class T>
GPU_DEVICE T shuffle(T value, uint32_t lane)
{
    return __shfl(value, lane);
}

template <class T>
GPU_DEVICE T shuffle_up(T value, uint32_t distance)
{
    return __shfl_up(value, distance);
}

template <class T>
GPU_DEVICE T shuffle_down(T value, uint32_t distance)
{
    return __shfl_down(value, distance);
}

template <class T>
GPU_DEVICE T load_once(const T *p)
{
    typedef uint32_t Vector __attribute__((vector_size(sizeof(T))));
    return __builtin_bit_cast(T, __builtin_nontemporal_load(reinterpret_cast<const Vector *>(p)));
}

GPU_DEVICE void prefetch(const void *) {} /* these cards have no such instruction */

} // namespace gpu

#endif
