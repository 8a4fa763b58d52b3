/* Relaxed atomics, spelt alike for CPU and GPU threads. */
#ifndef TPCGPU_COMMON_ATOMICS_H
#define TPCGPU_COMMON_ATOMICS_H

#include "common/portable.h"

#if defined(__CUDA_ARCH__)

MATHS uint32_t shared_increment(uint32_t *p) { return atomicAdd(p, 1); }
MATHS void shared_lower(uint32_t *p, uint32_t x) { atomicMin(p, x); }
MATHS void shared_raise(uint32_t *p, uint32_t x) { atomicMax(p, x); }
MATHS void shared_lower_u64(uint64_t *p, uint64_t x) { atomicMin((unsigned long long *)p, x); }
MATHS void shared_raise_u64(uint64_t *p, uint64_t x) { atomicMax((unsigned long long *)p, x); }
MATHS uint64_t shared_load_u64(const uint64_t *p) { return *p; }
MATHS void shared_store_u64(uint64_t *p, uint64_t x) { *p = x; }

#else

#define REPLACE_WHILE(type, p, x, comparison)                                                 \
    for (type old = __atomic_load_n(p, __ATOMIC_RELAXED);                                     \
         old comparison(x) &&                                                                 \
         !__atomic_compare_exchange_n(p, &old, x, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED);) \
    continue

/* NOLINTBEGIN(readability-non-const-parameter): the builtins write */
MATHS uint32_t shared_increment(uint32_t *p) { return __atomic_fetch_add(p, 1, __ATOMIC_RELAXED); }
MATHS void shared_lower(uint32_t *p, uint32_t x) { REPLACE_WHILE(uint32_t, p, x, >); }
MATHS void shared_raise(uint32_t *p, uint32_t x) { REPLACE_WHILE(uint32_t, p, x, <); }
MATHS void shared_lower_u64(uint64_t *p, uint64_t x) { REPLACE_WHILE(uint64_t, p, x, >); }
MATHS void shared_raise_u64(uint64_t *p, uint64_t x) { REPLACE_WHILE(uint64_t, p, x, <); }
MATHS uint64_t shared_load_u64(const uint64_t *p) { return __atomic_load_n(p, __ATOMIC_RELAXED); }
MATHS void shared_store_u64(uint64_t *p, uint64_t x) { __atomic_store_n(p, x, __ATOMIC_RELAXED); }
/* NOLINTEND(readability-non-const-parameter) */

#undef REPLACE_WHILE

#endif

#endif
