/* LANES lanes, as the compiler's vectors. Include lanes.h instead. */
#ifndef TPCGPU_COMMON_LANES_VECTOR_H
#define TPCGPU_COMMON_LANES_VECTOR_H

#include "common/portable.h"

#if defined(__x86_64__)
#include <immintrin.h>
#endif

typedef float vfloat __attribute__((vector_size(4 * LANES)));
typedef int32_t vint __attribute__((vector_size(4 * LANES)));
typedef uint32_t vuint __attribute__((vector_size(4 * LANES)));
typedef vint vmask; /* -1 or 0 */

/* ALL_LANES lists f(lane, n) for each lane, as the indices of a shuffle. */
#define FOUR_LANES(f, i, n) f(i, n), f(i + 1, n), f(i + 2, n), f(i + 3, n)
#if LANES == 4
#define ALL_LANES(f, n) FOUR_LANES(f, 0, n)
#elif LANES == 8
#define ALL_LANES(f, n) FOUR_LANES(f, 0, n), FOUR_LANES(f, 4, n)
#else
#define ALL_LANES(f, n) \
    FOUR_LANES(f, 0, n), FOUR_LANES(f, 4, n), FOUR_LANES(f, 8, n), FOUR_LANES(f, 12, n)
#endif

MATHS vfloat v_float(float x) { return x - (vfloat){0}; }
MATHS vint v_int(int32_t x) { return x + (vint){0}; }
MATHS vint v_bits(vfloat x) { return (vint)x; }
MATHS vfloat v_from_bits(vint bits) { return (vfloat)bits; }
MATHS vfloat v_to_float(vint x) { return __builtin_convertvector(x, vfloat); }
MATHS vint v_truncate(vfloat x) { return __builtin_convertvector(x, vint); }

MATHS vmask v_not(vmask m) { return ~m; }
MATHS vint v_select_int(vmask m, vint a, vint b) { return (m & a) | (~m & b); }
MATHS vfloat v_select(vmask m, vfloat a, vfloat b)
{
    return (vfloat)v_select_int(m, (vint)a, (vint)b);
}

/* Bit i is lane i. */
MATHS uint32_t v_mask_bits(vmask m)
{
#if LANES == 16
    return _mm512_movepi32_mask((__m512i)m);
#elif LANES == 8
    return (uint32_t)_mm256_movemask_ps((__m256)m);
#elif defined(__x86_64__)
    return (uint32_t)_mm_movemask_ps((__m128)m);
#else
    return (uint32_t)((m[0] & 1) | (m[1] & 2) | (m[2] & 4) | (m[3] & 8));
#endif
}

MATHS bool v_any(vmask m) { return v_mask_bits(m) != 0; }

MATHS vfloat v_abs(vfloat x) { return v_from_bits(v_bits(x) & 0x7fffffff); }

MATHS vfloat v_sqrt(vfloat x)
{
#if LANES == 16
    return _mm512_sqrt_ps(x);
#elif LANES == 8
    return _mm256_sqrt_ps(x);
#elif defined(__x86_64__)
    return _mm_sqrt_ps(x);
#else
    for (int i = 0; i < LANES; i++) x[i] = sqrtf(x[i]);
    return x;
#endif
}

/* Without the instruction each lane is a call of the C library. A file with thousands of them
 * defines MANY_FMAS, and then compiles in an eighth of the time. */
#if defined(MANY_FMAS) && defined(__x86_64__) && !defined(__FMA__)
static __attribute__((noinline, const, unused)) vfloat v_fma(vfloat a, vfloat b, vfloat c)
#else
MATHS vfloat v_fma(vfloat a, vfloat b, vfloat c)
#endif
{
#if LANES == 16
    return _mm512_fmadd_ps(a, b, c);
#elif LANES == 8
    return _mm256_fmadd_ps(a, b, c);
#else
    for (int i = 0; i < LANES; i++) c[i] = fmaf(a[i], b[i], c[i]);
    return c;
#endif
}

MATHS float v_lane(vfloat x, int lane) { return x[lane]; }
MATHS int32_t v_lane_int(vint x, int lane) { return x[lane]; }

MATHS vint v_lane_numbers(void)
{
    vint numbers;
    for (int i = 0; i < LANES; i++) numbers[i] = i;
    return numbers;
}

/* Four bytes from each of the offsets, which need no alignment. */
MATHS vint v_gather(const void *base, vint byte_offsets)
{
#if LANES == 16
    return (vint)_mm512_i32gather_epi32((__m512i)byte_offsets, base, 1);
#elif LANES == 8
    return (vint)_mm256_i32gather_epi32((const int *)base, (__m256i)byte_offsets, 1);
#else
    int32_t words[LANES];
    for (int i = 0; i < LANES; i++) memcpy(&words[i], (const char *)base + byte_offsets[i], 4);
    return (vint){words[0], words[1], words[2], words[3]};
#endif
}

/* An element for each lane. The narrow ones also read up to 3 bytes before it. */
MATHS vint v_load_u8(const uint8_t *array, vint index)
{
    return (vint)((vuint)v_gather(array, index - 3) >> 24);
}
MATHS vint v_load_u16(const uint16_t *array, vint index)
{
    return (vint)((vuint)v_gather(array, 2 * index - 2) >> 16);
}
MATHS vuint v_load_u32(const uint32_t *array, vint index)
{
    return (vuint)v_gather(array, 4 * index);
}
MATHS vfloat v_load_float(const float *array, vint index)
{
    return (vfloat)v_gather(array, 4 * index);
}

/* Of a number that is not negative. Without its second bit it cannot round up to a power of 2. */
MATHS vint v_bit_length(vint x)
{
    return ((v_bits(v_to_float(x & ~(x >> 1))) >> 23) - 126) & (x != 0);
}

/* From a table of 16 entries. */
MATHS vint v_lookup16(const int32_t *table, vint index)
{
#if LANES == 16
    return (vint)_mm512_permutexvar_epi32((__m512i)index, _mm512_loadu_si512(table));
#elif LANES == 8
    const __m256i low = _mm256_loadu_si256((const __m256i_u *)table);
    const __m256i high = _mm256_loadu_si256((const __m256i_u *)(table + 8));
    return (vint)_mm256_blendv_ps((__m256)_mm256_permutevar8x32_epi32(low, (__m256i)index),
                                  (__m256)_mm256_permutevar8x32_epi32(high, (__m256i)index),
                                  (__m256)(index << 28));
#else
    return v_gather(table, 4 * index);
#endif
}

/* The upper halves of the 64-bit products. */
MATHS vuint v_multiply_high(vuint a, vuint b)
{
    typedef uint64_t vpair __attribute__((vector_size(4 * LANES)));
#if LANES == 16
#define MULTIPLY_EVEN(x, y) (vpair) _mm512_mul_epu32((__m512i)(x), (__m512i)(y))
#elif LANES == 8
#define MULTIPLY_EVEN(x, y) (vpair) _mm256_mul_epu32((__m256i)(x), (__m256i)(y))
#elif defined(__x86_64__)
#define MULTIPLY_EVEN(x, y) (vpair) _mm_mul_epu32((__m128i)(x), (__m128i)(y))
#else
#define MULTIPLY_EVEN(x, y) (((x)&UINT32_MAX) * ((y)&UINT32_MAX))
#endif
    const vpair even = MULTIPLY_EVEN((vpair)a, (vpair)b);
    const vpair odd = MULTIPLY_EVEN((vpair)a >> 32, (vpair)b >> 32);
#undef MULTIPLY_EVEN
    return (vuint)(even >> 32 | (odd & ~(uint64_t)UINT32_MAX));
}

#endif
