/* The part of the platform layer that CUDA and HIP spell alike. Include gpu/platform.h instead. */
#ifndef TPCGPU_GPU_BUILTINS_H
#define TPCGPU_GPU_BUILTINS_H

#define GPU_DEVICE __device__ __forceinline__

/* Unlike <<<>>>, this returns its own error, and not one that the caller's work left behind. */
#define GPU_LAUNCH(kernel, blocks, threads, shared_bytes, stream, arguments) \
    GPU_API(LaunchKernel)                                                    \
    (reinterpret_cast<const void *>(kernel), dim3(blocks), dim3(threads),    \
     gpu::ArgumentList(kernel, arguments).pointers, shared_bytes, stream)

namespace gpu {

struct ArgumentList {
    template <class Arguments>
    ArgumentList(void (*)(Arguments), const Arguments &arguments)
        : pointers{const_cast<Arguments *>(&arguments)}
    {
    }
    void *pointers[1];
};

GPU_DEVICE uint32_t thread_index() { return threadIdx.x; }
GPU_DEVICE uint32_t block_index() { return blockIdx.x; }
GPU_DEVICE uint32_t block_size() { return blockDim.x; }
GPU_DEVICE uint32_t block_count() { return gridDim.x; }

template <class T>
GPU_DEVICE T &shared()
{
    static_assert(sizeof(T) <= max_shared_bytes && alignof(T) <= alignof(Words4));
    extern __shared__ Words4 shared_memory[];
    return *reinterpret_cast<T *>(shared_memory);
}

GPU_DEVICE void barrier() { __syncthreads(); }
GPU_DEVICE bool barrier_any(bool value) { return __syncthreads_or(value); }

GPU_DEVICE unsigned long long *as_atomic(uint64_t *p)
{
    return reinterpret_cast<unsigned long long *>(p);
}
GPU_DEVICE uint32_t atomic_add(uint32_t *p, uint32_t value) { return atomicAdd(p, value); }
GPU_DEVICE uint32_t atomic_min(uint32_t *p, uint32_t value) { return atomicMin(p, value); }
GPU_DEVICE uint32_t atomic_max(uint32_t *p, uint32_t value) { return atomicMax(p, value); }
GPU_DEVICE uint32_t atomic_or(uint32_t *p, uint32_t value) { return atomicOr(p, value); }
GPU_DEVICE uint32_t atomic_and(uint32_t *p, uint32_t value) { return atomicAnd(p, value); }
GPU_DEVICE uint32_t atomic_xor(uint32_t *p, uint32_t value) { return atomicXor(p, value); }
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
GPU_DEVICE uint32_t lowest_bit(uint64_t bits) { return __ffsll(static_cast<long long>(bits)) - 1; }

} // namespace gpu

#endif
