/* One context's threads. They soon sleep after a job, and stay out of the way of a host's OpenMP.
 */
#ifndef TPCGPU_CPU_POOL_H
#define TPCGPU_CPU_POOL_H

#include "common/services.h"

typedef struct Pool Pool;

/* `worker` is below the number of threads, and no two tasks run with the same one at once. */
typedef void PoolTask(void *argument, uint64_t task, uint32_t worker);

/* The calling thread counts as one of `threads`. */
tpcgpu_status pool_create(uint32_t threads, Pool **pool);
void pool_destroy(Pool *pool);

/* Runs tasks 0 to count - 1, handing them out in that order, and returns when all are done. */
void pool_run(Pool *pool, uint64_t count, PoolTask *task, void *argument);

#endif
