/* CUDA's side of the platform layer. gpu/platform.h describes it. */
#ifndef TPCGPU_CUDA_PLATFORM_IMPL_H
#define TPCGPU_CUDA_PLATFORM_IMPL_H

#include <cuda_runtime.h>

#define GPU_NAME "cuda"
#define GPU_API(name) cuda##name
#define GPU_KERNEL(threads, blocks) __global__ __launch_bounds__(threads, blocks)
#define GPU_DEVICE __device__ __forceinline__
#define GPU_LAUNCH(kernel, blocks, threads, shared_bytes, stream, arguments) \
    (kernel<<<blocks, threads, shared_bytes, stream>>>(arguments), cudaGetLastError())

namespace gpu {

using DeviceProperties = cudaDeviceProp;
constexpr uint32_t max_shared_bytes = 64 * 1024; /* that of the oldest cards that we build for */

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

constexpr uint32_t wave_size = 32;
using WaveMask = uint32_t;
constexpr WaveMask all_lanes = ~WaveMask(0);

GPU_DEVICE uint32_t thread_index() { return threadIdx.x; }
GPU_DEVICE uint32_t block_index() { return blockIdx.x; }
GPU_DEVICE uint32_t block_size() { return blockDim.x; }
GPU_DEVICE uint32_t block_count() { return gridDim.x; }

template <class T>
GPU_DEVICE T &shared()
{
    static_assert(sizeof(T) <= max_shared_bytes);
    extern __shared__ Words4 shared_memory[];
    return *reinterpret_cast<T *>(shared_memory);
}

GPU_DEVICE void barrier() { __syncthreads(); }
GPU_DEVICE bool barrier_any(bool value) { return __syncthreads_or(value); }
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

GPU_DEVICE unsigned long long *as_atomic(uint64_t *p)
{
    return reinterpret_cast<unsigned long long *>(p);
}
GPU_DEVICE uint32_t atomic_add(uint32_t *p, uint32_t value) { return atomicAdd(p, value); }
GPU_DEVICE uint32_t atomic_min(uint32_t *p, uint32_t value) { return atomicMin(p, value); }
GPU_DEVICE uint32_t atomic_max(uint32_t *p, uint32_t value) { return atomicMax(p, value); }
GPU_DEVICE uint32_t atomic_or(uint32_t *p, uint32_t value) { return atomicOr(p, value); }
GPU_DEVICE uint32_t atomic_and(uint32_t *p, uint32_t value) { return atomicAnd(p, value); }
GPU_DEVICE uint64_t atomic_add(uint64_t *p, uint64_t value)
{
    return atomicAdd(as_atomic(p), value);
}
GPU_DEVICE uint64_t atomic_min(uint64_t *p, uint64_t value)
{
    return atomicMin(as_atomic(p), value);
}
GPU_DEVICE uint64_t atomic_max(uint64_t *p, uint64_t value)
{
    return atomicMax(as_atomic(p), value);
}

GPU_DEVICE uint32_t count_bits(uint32_t bits) { return __popc(bits); }
GPU_DEVICE uint32_t count_bits(uint64_t bits) { return __popcll(bits); }
GPU_DEVICE uint32_t lowest_bit(uint32_t bits) { return __ffs(bits) - 1; }
GPU_DEVICE uint32_t lowest_bit(uint64_t bits) { return __ffsll(bits) - 1; }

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
