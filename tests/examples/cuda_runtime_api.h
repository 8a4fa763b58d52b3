/* Stands in for CUDA's header, so that the logic of examples/frame_loop.c runs on the CPU back end:
 * device memory is the heap, and copies happen at once. */
#ifndef TESTS_EXAMPLES_CUDA_RUNTIME_API_H
#define TESTS_EXAMPLES_CUDA_RUNTIME_API_H

#include <stdlib.h>
#include <string.h>
#include <tpcgpu/tpcgpu.h>

typedef void *cudaStream_t;
typedef enum { cudaSuccess, cudaErrorMemoryAllocation } cudaError_t;

#define cudaGetErrorString(error) "out of memory"
#define cudaGetDeviceCount(count) (*(count) = 1, cudaSuccess)
#define cudaMalloc(data, bytes) \
    ((*(data) = malloc(bytes)) ? cudaSuccess : cudaErrorMemoryAllocation)
#define cudaMallocHost cudaMalloc
#define cudaFree(data) (free(data), cudaSuccess)
#define cudaFreeHost cudaFree
#define cudaMemcpyAsync(to, from, bytes, kind, stream) (memcpy(to, from, bytes), cudaSuccess)
#define cudaStreamCreateWithFlags(stream, flags) (*(stream) = NULL, cudaSuccess)
#define cudaStreamSynchronize(stream) cudaSuccess
#define cudaStreamDestroy(stream) cudaSuccess

/* Leaves the choice of back end to TPCGPU_BACKEND. */
#define tpcgpu_context_create(options, context) \
    ((void)(options), tpcgpu_context_create(NULL, context))

#endif
