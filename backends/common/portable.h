/* What lets one C source compile as C11 on the host and as C++ on a GPU. */
#ifndef TPCGPU_COMMON_PORTABLE_H
#define TPCGPU_COMMON_PORTABLE_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__CUDACC__) || defined(__HIP__)
#define MATHS static inline __attribute__((host, device, always_inline))
#elif defined(__SANITIZE_ADDRESS__)
#define MATHS static inline /* checked code compiles very slowly if it is inlined and unrolled */
#else
#define MATHS static inline __attribute__((always_inline))
#endif

#if defined(__CUDA_ARCH__) || defined(__HIP__)
#define UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define UNROLL /* nvcc's pass for the host, where its two compilers know no common spelling */
#elif defined(__SANITIZE_ADDRESS__)
#define UNROLL
#else
#define UNROLL _Pragma("GCC unroll 32")
#endif

/* Keeps a loop as it is, to spare a GPU's instruction cache. */
#if defined(__CUDA_ARCH__) || defined(__HIP__)
#define ROLLED _Pragma("unroll 1")
#else
#define ROLLED
#endif

/* For a CPU alone: keeps a short loop whole, so that it can be vectorised, and asks for a line. */
#if defined(__CUDACC__) || defined(__HIP__)
#define VECTORISE
#define PREFETCH(address) (void)(address)
#else
#define VECTORISE _Pragma("GCC unroll 1")
#define PREFETCH(address) __builtin_prefetch(address)
#endif

/* For functions and variables that C files define and C++ files use. */
#ifdef __cplusplus
#define SHARED extern "C"
#else
#define SHARED extern
#endif

MATHS uint32_t min_u32(uint32_t a, uint32_t b) { return a < b ? a : b; }
MATHS uint32_t max_u32(uint32_t a, uint32_t b) { return a > b ? a : b; }
MATHS uint64_t min_u64(uint64_t a, uint64_t b) { return a < b ? a : b; }
MATHS uint64_t max_u64(uint64_t a, uint64_t b) { return a > b ? a : b; }
MATHS float squared(float x) { return x * x; }
MATHS uint64_t divide_up(uint64_t n, uint64_t size) { return (n + size - 1) / size; }
MATHS uint64_t round_up(uint64_t n, uint64_t size) { return divide_up(n, size) * size; }

#if defined(__CUDA_ARCH__)
MATHS uint32_t count_set_bits(uint32_t bits) { return __popc(bits); }
#else
MATHS uint32_t count_set_bits(uint32_t bits) { return (uint32_t)__builtin_popcount(bits); }
#endif

/* A word with its lowest `count` bits set, or all of them. */
#if defined(__CUDA_ARCH__)
MATHS uint32_t low_bits(uint32_t count) { return __funnelshift_lc(UINT32_MAX, 0, count); }
#else
MATHS uint32_t low_bits(uint32_t count)
{
    return (uint32_t)((UINT64_C(1) << min_u32(count, 32)) - 1);
}
#endif

/* Takes a word's lowest bytes, one for each of the four bits of `set`, and leaves 0 for
 * the others. */
MATHS uint32_t spread_bytes(uint32_t word, uint32_t set)
{
#if defined(__CUDA_ARCH__)
    const uint32_t nibbles = (set * 0x41 & 0x0303) * 9 & 0x1111;
    return __byte_perm(word, 0, nibbles * (0x1110 - 4) + 0x4444);
#else
    uint32_t spread = 0;
    UNROLL
    for (uint32_t i = 0; i < 4; i++) {
        const uint32_t is_taken = set >> i & 1;
        spread |= (word & 0xFF) * is_taken << 8 * i;
        word >>= 8 * is_taken;
    }
    return spread;
#endif
}

/* These need a bit to be set. */
#if defined(__CUDA_ARCH__)
MATHS uint32_t lowest_set_bit(uint64_t bits) { return __ffsll((long long)bits) - 1; }
MATHS uint32_t highest_set_bit(uint32_t bits) { return 31 - __clz((int)bits); }
#else
MATHS uint32_t lowest_set_bit(uint64_t bits) { return (uint32_t)__builtin_ctzll(bits); }
MATHS uint32_t highest_set_bit(uint32_t bits) { return 31 - (uint32_t)__builtin_clz(bits); }
#endif

#endif
