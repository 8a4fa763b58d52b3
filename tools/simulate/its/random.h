/* Every random number is a hash of seed, purpose, object and draw, so a road depends on its number
 * and on nothing generated before it. */
#ifndef TPCGPU_TOOLS_SIMULATE_ITS_RANDOM_H
#define TPCGPU_TOOLS_SIMULATE_ITS_RANDOM_H

#include <math.h>
#include <stdint.h>

enum { FOR_STAVE = 1, FOR_FRAME, FOR_PATTERN, FOR_PARTICLE };
typedef struct {
    uint64_t key, draw;
} Rng;

static inline uint64_t mix(uint64_t v) /* the SplitMix64 output function */
{
    v += 0x9e3779b97f4a7c15u;
    v = (v ^ (v >> 30)) * 0xbf58476d1ce4e5b9u;
    v = (v ^ (v >> 27)) * 0x94d049bb133111ebu;
    return v ^ (v >> 31);
}

static inline Rng rng_for(uint64_t seed, uint64_t purpose, uint64_t object)
{
    return (Rng){mix(mix(mix(seed) ^ purpose) ^ object), 0};
}

static inline double uniform(Rng *r) /* in (0, 1) */
{
    return ((double)(mix(r->key ^ mix(r->draw++)) >> 12) + 0.5) * 0x1p-52;
}

static inline int below(Rng *r, int n) { return (int)(uniform(r) * n); }

static inline double normal(Rng *r) /* polar method */
{
    for (;;) {
        double a = 2 * uniform(r) - 1;
        double b = 2 * uniform(r) - 1;
        double s = a * a + b * b;
        if (s < 1) return a * sqrt(-2 * log(s) / s);
    }
}

static inline double gamma_int(Rng *r, int shape)
{
    double product = 1;
    while (shape--) product *= uniform(r);
    return -log(product);
}

#endif
