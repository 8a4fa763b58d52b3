/* Every random number is a hash of what it is drawn for, never of the order of execution. No
 * expression may draw twice, because C leaves the order of evaluation open. */
#ifndef TPCGPU_TOOLS_SIMULATE_TPC_RANDOM_H
#define TPCGPU_TOOLS_SIMULATE_TPC_RANDOM_H

#include <stdint.h>

#include "maths.h"

/* Counter-based random numbers: a stream is a key, its n-th number the SplitMix64 hash of key and
 * n. */
typedef struct {
    uint64_t counter;
} Random;
enum { STREAM_TABLE, STREAM_COLLISION, STREAM_PARTICLE, STREAM_NOISE };

static inline uint64_t mix(uint64_t x)
{
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

static inline uint64_t next_bits(Random *r)
{
    return mix(r->counter += UINT64_C(0x9e3779b97f4a7c15));
}

static inline Random stream(uint64_t seed, int purpose, uint64_t index)
{
    return (Random){mix(mix(mix(seed) + (uint64_t)purpose + 1) + index)};
}

static inline double uniform(Random *r)
{
    return ((double)(int64_t)(next_bits(r) >> 12) + 0.5) * 0x1p-52;
}
static inline double between(Random *r, double lo, double hi)
{
    return lo + (hi - lo) * uniform(r);
}
static inline double exponential(Random *r) { return -plain_log(uniform(r)); }

/* Normal deviates are quantiles from a table: each takes 16 bits of a random word. */
enum { QUANTILES = 1 << 13 };
extern float sim_normal_quantile[QUANTILES];
static inline double normal_from(uint64_t bits, int k)
{
    return sim_normal_quantile[bits >> 16 * k & (QUANTILES - 1)];
}
static inline double normal(Random *r) { return normal_from(next_bits(r), 0); }

void sim_init_normal(void);
double sim_normal_cdf(double x);

/* Of the normal distribution, before it is rounded for the table. */
double sim_exact_quantile(int index);

#endif
