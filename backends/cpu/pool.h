/* One context's threads, and how far they have come with a call. They soon sleep after a job, and
 * stay out of the way of a host's OpenMP. */
#ifndef TPCGPU_CPU_POOL_H
#define TPCGPU_CPU_POOL_H

#include "common/services.h"

#define MUST_CHECK __attribute__((warn_unused_result))

typedef struct Pool Pool;

/* `worker` is below the number of threads, and no two tasks run with the same one at once. */
typedef void PoolTask(void *argument, uint64_t task, uint32_t worker);

/* The calling thread counts as one of `threads`. */
tpcgpu_status pool_create(tpcgpu_context *context, uint32_t threads, Pool **pool);
void pool_destroy(Pool *pool);

/* The jobs from now on take the call from one fraction of its time to another. */
void pool_begin_stage(Pool *pool, double begin, double end);

/* Runs tasks 0 to count - 1, handing them out in that order, and returns when all are done. They
 * take about `share` of the stage's time. If the call is cancelled it fails, and leaves some
 * undone. */
MUST_CHECK tpcgpu_status pool_run(Pool *pool, double share, uint64_t count, PoolTask *task,
                                  void *argument);

/* The same, one after the other. */
MUST_CHECK tpcgpu_status pool_run_alone(Pool *pool, double share, uint64_t count, PoolTask *task,
                                        void *argument);

/* A long task calls this now and then with the part of it that is done, and stops if it
 * is false. */
MUST_CHECK bool pool_goes_on(Pool *pool, uint32_t worker, double part);

/* Where the first tasks are the longest, each says what part of the job came before it. */
void pool_note_done(Pool *pool, uint32_t worker, double done);

#endif
