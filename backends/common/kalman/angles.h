/* Sines, cosines and the principal values of angles of any size. */
#ifndef TPCGPU_COMMON_KALMAN_ANGLES_H
#define TPCGPU_COMMON_KALMAN_ANGLES_H

#include "common/kalman/elementary.h"

#define PI_FLOAT 3.14159274f
#define HALF_PI_REMAINDER (-4.371139e-8f) /* what PI_FLOAT / 2 lacks */
#define LARGEST_TAME_ANGLE 65536.0f

/* Adding it rounds a small number to a whole one, which then stands in the sum's lowest bits. */
#define ROUNDING_BIAS 12582912.0f

/* Takes the whole turns out of an angle above 1, by multiplying its mantissa with those 64 bits of
 * 1 / 2 pi that its exponent leaves behind the point. */
MATHS float remove_many_turns(float angle)
{
    const uint64_t first = 0x28be60db9391054a, second = 0x7f09d5f47d4d3770;
    const uint64_t third = 0x36d8a5664f10e410;
    uint32_t bits;
    __builtin_memcpy(&bits, &angle, sizeof bits);
    const uint32_t skipped = (bits >> 23 & 0xff) - 150 + 64, word = skipped / 64;
    const uint64_t high = word == 0 ? 0 : word == 1 ? first : second;
    const uint64_t low = word == 0 ? first : word == 1 ? second : third;
    const uint64_t window = high << skipped % 64 | low >> 1 >> (63 - skipped % 64);
    const int32_t turn = (int32_t)(((bits & 0x7fffff) | 0x800000) * window >> 32);
    return (float)turn * (angle < 0 ? -0x1p-31f : 0x1p-31f) * PI_FLOAT;
}

/* The same direction as an angle that the functions below can take. Infinity and NaN stay. */
MATHS vfloat v_tame_angle(vfloat angle)
{
    if (!v_any(v_abs(angle) > LARGEST_TAME_ANGLE)) return angle;
    float lanes[LANES];
    __builtin_memcpy(lanes, &angle, sizeof lanes);
    for (int i = 0; i < LANES; i++)
        if (fabsf(lanes[i]) > LARGEST_TAME_ANGLE && fabsf(lanes[i]) < INFINITY)
            lanes[i] = remove_many_turns(lanes[i]);
    __builtin_memcpy(&angle, lanes, sizeof lanes);
    return angle;
}

MATHS vfloat remove_right_angles(vfloat angle, vfloat count)
{
    return v_fma(count, v_float(-HALF_PI_REMAINDER), v_fma(count, v_float(-PI_FLOAT / 2), angle));
}

/* Brings a tame angle into [-pi, pi]. One that is there already keeps its bits. */
MATHS vfloat v_principal_angle(vfloat angle)
{
    const vfloat turns = v_linear(angle, 0.159154943f, ROUNDING_BIAS) - ROUNDING_BIAS;
    const vfloat near = remove_right_angles(angle, 4.0f * turns);
    const vfloat excess =
        v_select(v_abs(near) > PI_FLOAT, v_copysign(v_float(4), near), v_float(0));
    return v_select(v_abs(angle) > PI_FLOAT, remove_right_angles(near, excess), angle);
}

/* Of a tame angle. */
MATHS void v_sin_cos(vfloat angle, vfloat *sine, vfloat *cosine)
{
    const vfloat biased = v_linear(angle, 0.636619772f, ROUNDING_BIAS);
    const vuint quadrant = (vuint)v_bits(biased);
    const vfloat x = remove_right_angles(angle, biased - ROUNDING_BIAS), x2 = x * x;
    const vfloat s =
        v_fma(x * x2, v_quadratic(x2, -1.94896954e-4f, 8.33192924e-3f, -0.166666497f), x);
    const vfloat c =
        v_fma(x2, v_cubic(x2, 2.43842719e-5f, -1.38866977e-3f, 0.0416666212f, -0.5f), v_float(1));
    const vmask is_odd = (quadrant & 1) != 0;
    *sine = v_from_bits(v_bits(v_select(is_odd, c, s)) ^ (vint)((quadrant & 2) << 30));
    *cosine = v_from_bits(v_bits(v_select(is_odd, s, c)) ^ (vint)(((quadrant + 1) & 2) << 30));
}

#endif
