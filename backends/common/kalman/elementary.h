/* Elementary functions from multiplications and additions alone. They give the same bits on every
 * processor, and cost a GPU less than its own division and root, which branch. */
#ifndef TPCGPU_COMMON_KALMAN_ELEMENTARY_H
#define TPCGPU_COMMON_KALMAN_ELEMENTARY_H

#include "common/lanes.h"

/* a b + c d and a b - c d */
MATHS vfloat v_dot(vfloat a, vfloat b, vfloat c, vfloat d) { return v_fma(a, b, c * d); }
MATHS vfloat v_cross(vfloat a, vfloat b, vfloat c, vfloat d) { return v_fma(a, b, -(c * d)); }

/* Polynomials in x, from the highest power down. */
MATHS vfloat v_linear(vfloat x, float a, float b) { return v_fma(x, v_float(a), v_float(b)); }

MATHS vfloat v_quadratic(vfloat x, float a, float b, float c)
{
    return v_fma(v_linear(x, a, b), x, v_float(c));
}

MATHS vfloat v_cubic(vfloat x, float a, float b, float c, float d)
{
    return v_fma(v_quadratic(x, a, b, c), x, v_float(d));
}

/* 1 / x to two units in the last place, for x from 1e-37 to 1e37. The exponent's bits give a guess
 * within 5 %, which steps of the second and third order refine. */
MATHS vfloat v_reciprocal(vfloat x)
{
    vfloat y = v_from_bits((vint)(0x7ef311c7u - (vuint)v_bits(x)));
    y = v_fma(y, v_fma(-x, y, v_float(1)), y);
    const vfloat error = v_fma(-x, y, v_float(1));
    return v_fma(y, v_fma(error, error, error), y);
}

/* 1 / sqrt(x), likewise. The first step's constants are tuned to leave an error of 7e-4. */
MATHS vfloat v_inverse_sqrt(vfloat x)
{
    vfloat y = v_from_bits((vint)(0x5f1ffff9u - ((vuint)v_bits(x) >> 1)));
    y = 0.703952253f * y * v_fma(-(x * y), y, v_float(2.38924456f));
    const vfloat error = v_fma(-(x * y), y, v_float(1));
    return v_fma(y * error, v_linear(error, 0.375f, 0.5f), y);
}

/* The natural logarithm of a positive normal number. */
MATHS vfloat v_log(vfloat x)
{
    const vuint above_sqrt_half = (vuint)v_bits(x) - 0x3f3504f3u;
    const vfloat exponent = v_to_float((vint)above_sqrt_half >> 23);
    const vfloat mantissa = v_from_bits((vint)((above_sqrt_half & 0x007fffffu) + 0x3f3504f3u));
    const vfloat z = (mantissa - 1.0f) * v_reciprocal(mantissa + 1.0f);
    return v_dot(exponent, v_float(0.693147181f), z, v_cubic(z * z, 2.0f / 7, 0.4f, 2.0f / 3, 2));
}

/* tan(a / 2) / tan(a), from the square of tan(a). */
MATHS vfloat halving_factor(vfloat tangent2)
{
    const vfloat secant2 = tangent2 + 1.0f;
    return v_reciprocal(v_fma(secant2, v_inverse_sqrt(secant2), v_float(1)));
}

MATHS vfloat small_atan_remainder(vfloat x2)
{
    return v_cubic(x2, 0.081546158f, -0.139138709f, 0.199817248f, -0.333330819f);
}

/* The r with atan(x) = x (1 + r x^2), from the square of x. It does not cancel at small x. */
MATHS vfloat v_atan_remainder(vfloat x2)
{
    const vmask is_large = x2 > 0.172f; /* beyond the tangent of pi / 8 */
    const vfloat small = small_atan_remainder(x2);
    if (!v_any(is_large)) return small;

    const vfloat half = halving_factor(x2);
    const vfloat quarter = half * halving_factor(x2 * half * half);
    const vfloat reduced2 = x2 * quarter * quarter;
    const vfloat atan_over_x =
        4.0f * quarter * v_fma(reduced2, small_atan_remainder(reduced2), v_float(1));
    return v_select(is_large, (atan_over_x - 1.0f) * v_reciprocal(x2), small);
}

#endif
