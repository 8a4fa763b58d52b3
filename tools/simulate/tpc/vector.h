/* A growing array. ROOM makes space for n more elements and returns the first; PUSH appends one. */
#ifndef TPCGPU_TOOLS_SIMULATE_TPC_VECTOR_H
#define TPCGPU_TOOLS_SIMULATE_TPC_VECTOR_H

#include "base/failure.h"

#define VECTOR(type)           \
    struct {                   \
        type *at;              \
        size_t size, capacity; \
    }
#define ROOM(v, n) \
    ((v).at = grow((v).at, &(v).capacity, (v).size + (n), sizeof *(v).at), (v).at + (v).size)
#define PUSH(v, value) (*ROOM(v, 1) = (value), (v).size++)

static inline void *grow(void *data, size_t *capacity, size_t needed, size_t size)
{
    if (needed <= *capacity) return data;
    *capacity = 2 * needed + 64;
    return must_reallocate(data, *capacity, size);
}

#endif
