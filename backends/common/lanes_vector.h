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

MATHS vfloat v_fma(vfloat a, vfloat b, vfloat c)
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

#endif
