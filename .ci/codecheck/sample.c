/* Arithmetic for test_wrong_flags.py to compile, as C, CUDA and HIP. */
#if defined(__HIP__)
#include <hip/hip_runtime.h>
#endif
#include <math.h>

#if defined(__HIP__) || defined(__CUDACC__)
#define KERNEL __global__
#else
#define KERNEL
#endif

KERNEL void arithmetic(float *x)
{
    x[0] = x[1] * x[2] + x[3];
    x[4] = fmaf(x[5], x[6], x[7]);
    x[8] = x[9] / x[10];
    x[11] = sqrtf(x[12]);
    x[13] = x[14] * x[15];
    x[16] = 1 / sqrtf(x[17]);
}

#if defined(ARRAY_IN)
KERNEL void hoard(volatile int *x)
{
    ARRAY_IN volatile int array[1024];
    array[x[0]] = x[1];
    x[2] = array[x[3]];
}
#endif
