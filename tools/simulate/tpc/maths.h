/* Mathematics that gives the same bits everywhere: only + - * / and sqrt, and none of libm's
 * other functions. */
#ifndef TPCGPU_TOOLS_SIMULATE_TPC_MATHS_H
#define TPCGPU_TOOLS_SIMULATE_TPC_MATHS_H

#include <float.h>
#include <math.h>

#if defined(__FAST_MATH__) || (FLT_EVAL_METHOD != 0 && FLT_EVAL_METHOD != 16)
#error "the generator needs strict IEEE 754 arithmetic"
#endif

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define PI 3.14159265358979323846
#define LN2 0.69314718055994530942

static inline double min(double a, double b) { return a < b ? a : b; }
static inline double max(double a, double b) { return a > b ? a : b; }
static inline double clamp(double x, double lo, double hi) { return min(max(x, lo), hi); }
static inline double magnitude(double x) { return max(x, -x); }
static inline double square(double x) { return x * x; }
static inline int floor_int(double x) { return (int)x - (x < (int)x); }

static inline double plain_exp(double x)
{
    int n = floor_int(x / LN2 + 0.5);
    double r = x - n * LN2, y = 1;
    for (int k = 13; k > 0; k--) y = 1 + y * r / k;
    for (; n > 0; n--) y *= 2;
    for (; n < 0; n++) y *= 0.5;
    return y;
}

static inline double plain_log(double x) /* x > 0 */
{
    int n = 0;
    for (; x > 1.5; n++) x *= 0.5;
    for (; x < 0.75; n--) x *= 2;
    double t = (x - 1) / (x + 1), sum = 0;
    for (int k = 21; k > 0; k -= 2) sum = sum * t * t + 1.0 / k;
    return 2 * t * sum + n * LN2;
}

static inline double plain_pow(double x, double y) { return plain_exp(y * plain_log(x)); }

static inline double plain_cos(double x) /* |x| up to about 10 */
{
    double y = 1;
    for (int k = 50; k > 0; k -= 2) y = 1 - y * x * x / (k * (k - 1));
    return y;
}

static inline double plain_sin(double x) { return plain_cos(x - PI / 2); }

#endif
