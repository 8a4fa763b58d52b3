/* CUDA's side of the platform layer. gpu/platform.h describes it. */
#ifndef TPCGPU_CUDA_PLATFORM_IMPL_H
#define TPCGPU_CUDA_PLATFORM_IMPL_H

#include <cuda_runtime.h>

#include "cuda/tuning.h"
#include "gpu/builtins.h"

#define GPU_NAME "cuda"
#define GPU_API(name) cuda##name

/* The smaller cards hold as few as 1024 threads to a multiprocessor, and may not be asked
 * for more. */
#if __CUDA_ARCH__ == 800 || __CUDA_ARCH__ == 900 || __CUDA_ARCH__ == 1000
#define GPU_KERNEL(threads, blocks) __global__ __launch_bounds__(threads, blocks)
#else
#define GPU_KERNEL(threads, blocks)       \
    __global__ __launch_bounds__(threads, \
                                 (threads) * (blocks) <= 1024 ? (blocks) : 1024 / (threads))
#endif

namespace gpu {

using DeviceProperties = cudaDeviceProp;

inline cudaError_t allocate_pinned(void **data, size_t bytes)
{
    return cudaHostAlloc(data, bytes, cudaHostAllocPortable | cudaHostAllocMapped);
}

inline cudaError_t release_pinned(void *data) { return cudaFreeHost(data); }

/* Sets `device` for device memory. Managed memory is of any kind that the caller `claims`. */
inline tpcgpu_memory memory_kind(const void *data, tpcgpu_memory claim, int *device)
{
    cudaPointerAttributes attributes;
    if (cudaPointerGetAttributes(&attributes, data) != cudaSuccess) {
        (void)cudaGetLastError();
        return TPCGPU_MEMORY_HOST;
    }
    switch (attributes.type) {
    case cudaMemoryTypeManaged: return claim;
    case cudaMemoryTypeHost: return TPCGPU_MEMORY_PINNED;
    case cudaMemoryTypeDevice: *device = attributes.device; return TPCGPU_MEMORY_DEVICE;
    default: return TPCGPU_MEMORY_HOST;
    }
}

inline cudaError_t allow_shared_bytes(const void *kernel, uint32_t bytes)
{
    if (bytes <= 48 * 1024) return cudaSuccess;
    return cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                max_shared_bytes);
}

#if CUDART_VERSION >= 13000
#define GPU_HAS_COPY_BATCH
inline cudaError_t copy_batch(void *const *to, const void *const *from, const size_t *bytes,
                              size_t count, cudaStream_t stream)
{
    cudaMemcpyAttributes attributes = {};
    attributes.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    size_t first_copy = 0;
    return cudaMemcpyBatchAsync(to, from, bytes, count, &attributes, &first_copy, 1, stream);
}
#endif

constexpr uint32_t wave_size = 32;
using WaveMask = uint32_t;
constexpr WaveMask all_lanes = ~WaveMask(0);

GPU_DEVICE void wave_barrier() { __syncwarp(); }
GPU_DEVICE WaveMask ballot(bool value) { return __ballot_sync(all_lanes, value); }

template <class T>
GPU_DEVICE T shuffle(T value, uint32_t lane)
{
    return __shfl_sync(all_lanes, value, lane);
}

template <class T>
GPU_DEVICE T shuffle_up(T value, uint32_t distance)
{
    return __shfl_up_sync(all_lanes, value, distance);
}

template <class T>
GPU_DEVICE T shuffle_down(T value, uint32_t distance)
{
    return __shfl_down_sync(all_lanes, value, distance);
}

GPU_DEVICE uint32_t load_once(const uint32_t *p) { return __ldcs(p); }

GPU_DEVICE Words2 load_once(const Words2 *p)
{
    const uint2 v = __ldcs(reinterpret_cast<const uint2 *>(p));
    return {{v.x, v.y}};
}

GPU_DEVICE Words4 load_once(const Words4 *p)
{
    const uint4 v = __ldcs(reinterpret_cast<const uint4 *>(p));
    return {{v.x, v.y, v.z, v.w}};
}

GPU_DEVICE void prefetch(const void *p) { asm volatile("prefetch.global.L2 [%0];" ::"l"(p)); }

} // namespace gpu

#endif
