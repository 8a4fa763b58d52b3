/* These replace each size by the sum of those before it, and return the total. */
#ifndef TPCGPU_CPU_SUMS_H
#define TPCGPU_CPU_SUMS_H

#include <stdint.h>

#define DEFINE_SUM_BEFORE(bits)                                                            \
    static inline uint##bits##_t sum_before_u##bits(uint##bits##_t *sizes, uint64_t count) \
    {                                                                                      \
        uint##bits##_t sum = 0;                                                            \
        for (uint64_t i = 0; i < count; i++) {                                             \
            const uint##bits##_t size = sizes[i];                                          \
            sizes[i] = sum;                                                                \
            sum += size;                                                                   \
        }                                                                                  \
        return sum;                                                                        \
    }

DEFINE_SUM_BEFORE(32)
DEFINE_SUM_BEFORE(64)

#endif
