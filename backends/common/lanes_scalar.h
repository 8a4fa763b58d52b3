/* One lane. Include lanes.h instead. */
#ifndef TPCGPU_COMMON_LANES_SCALAR_H
#define TPCGPU_COMMON_LANES_SCALAR_H

#include "common/portable.h"

#ifdef __clang__
#pragma clang diagnostic ignored "-Wbitwise-instead-of-logical" /* vectors know no && */
#endif

typedef float vfloat;
typedef int32_t vint;
typedef uint32_t vuint;
typedef bool vmask;

MATHS vfloat v_float(float x) { return x; }
MATHS vint v_int(int32_t x) { return x; }

MATHS vint v_bits(vfloat x)
{
    vint bits;
    __builtin_memcpy(&bits, &x, sizeof bits);
    return bits;
}

MATHS vfloat v_from_bits(vint bits)
{
    vfloat x;
    __builtin_memcpy(&x, &bits, sizeof x);
    return x;
}

MATHS vfloat v_to_float(vint x) { return (float)x; }
/* x must fit: processors disagree on the rest. */
MATHS vint v_truncate(vfloat x) { return (int32_t)x; }

MATHS vmask v_not(vmask m) { return !m; }
MATHS uint32_t v_mask_bits(vmask m) { return m; }
MATHS bool v_any(vmask m) { return m; }
MATHS vfloat v_select(vmask m, vfloat a, vfloat b) { return m ? a : b; }
MATHS vint v_select_int(vmask m, vint a, vint b) { return m ? a : b; }

MATHS vfloat v_abs(vfloat x) { return fabsf(x); }
MATHS vfloat v_sqrt(vfloat x) { return sqrtf(x); }
MATHS vfloat v_fma(vfloat a, vfloat b, vfloat c) { return fmaf(a, b, c); }

MATHS float v_lane(vfloat x, int lane) { return (void)lane, x; }
MATHS int32_t v_lane_int(vint x, int lane) { return (void)lane, x; }

MATHS vint v_lookup16(const int32_t *table, vint index) { return table[index]; }

MATHS vint v_load_u8(const uint8_t *array, vint index) { return array[index]; }
MATHS vint v_load_u16(const uint16_t *array, vint index) { return array[index]; }
MATHS vuint v_load_u32(const uint32_t *array, vint index) { return array[index]; }
MATHS vfloat v_load_float(const float *array, vint index) { return array[index]; }

MATHS vint v_bit_length(vint x) { return x ? (int32_t)highest_set_bit((uint32_t)x) + 1 : 0; }

MATHS vuint v_multiply_high(vuint a, vuint b) { return (uint32_t)((uint64_t)a * b >> 32); }

#endif
