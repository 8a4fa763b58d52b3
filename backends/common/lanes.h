/* Numbers in lanes, so that each piece of maths is written once: a GPU thread has one lane, and a
 * CPU vector has LANES of them (see backends/cpu/isa.h).
 *
 * Arithmetic, shifts and comparisons are C's operators, also between a vector and a scalar.
 * A comparison gives a vmask. Combine masks with & and |, negate them with v_not, and choose with
 * v_select: ?:, &&, || and ! do not work on vectors. Every lane rounds as IEEE 754 says.
 */
#ifndef TPCGPU_COMMON_LANES_H
#define TPCGPU_COMMON_LANES_H

#ifndef LANES
#define LANES 1
#endif

#if LANES == 1
#include "common/lanes_scalar.h"
#else
#include "common/lanes_vector.h"
#endif

MATHS vfloat v_copysign(vfloat x, vfloat sign)
{
    return v_from_bits((v_bits(x) & 0x7fffffff) | (v_bits(sign) & INT32_MIN));
}

/* These give b if either is NaN. */
MATHS vfloat v_min(vfloat a, vfloat b) { return v_select(a < b, a, b); }
MATHS vfloat v_max(vfloat a, vfloat b) { return v_select(a > b, a, b); }

MATHS vint v_min_int(vint a, vint b) { return v_select_int(a < b, a, b); }
MATHS vint v_max_int(vint a, vint b) { return v_select_int(a > b, a, b); }
MATHS vint v_clamp_int(vint x, int32_t low, int32_t high)
{
    return v_min_int(v_max_int(x, v_int(low)), v_int(high));
}
MATHS vuint v_select_uint(vmask m, vuint a, vuint b)
{
    return (vuint)v_select_int(m, (vint)a, (vint)b);
}
MATHS int32_t v_largest(vint x)
{
    int32_t largest = v_lane_int(x, 0);
    for (int lane = 1; lane < LANES; lane++)
        if (v_lane_int(x, lane) > largest) largest = v_lane_int(x, lane);
    return largest;
}
/* `value` where the mask is set, and 0 elsewhere. */
MATHS vint v_if(vmask m, int32_t value) { return v_select_int(m, v_int(value), v_int(0)); }

#endif
