#include "cpu/pool.h"

#include <fenv.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <time.h>

/* Waking a thread can take milliseconds, and a call is many jobs in a row. So threads stay awake
 * this long, though they yield to any other that wants the core. */
enum { LINGER_NANOSECONDS = 3000000 };

enum { REPORT_NANOSECONDS = 20000000, SECOND = 1000000000 };

/* The calling thread's alone. It judges a job by the task that it has itself. */
typedef struct Meter {
    tpcgpu_context *context;
    double stage_length, stage_end, job_begin, job_length; /* fractions of the call */
    uint64_t threads, task;
    double noted; /* of the job */
} Meter;

typedef struct Worker {
    Pool *pool;
    uint32_t index;
    pthread_t thread;
} Worker;

struct Pool {
    Meter meter;
    pthread_mutex_t lock;
    pthread_cond_t posted, finished;
    atomic_uint_fast64_t round; /* counts the jobs, so that a worker joins each at most once */
    bool is_open;               /* workers may still join this round */
    bool is_closing;
    atomic_uint_fast64_t busy;

    PoolTask *task;
    void *argument;
    uint64_t count;
    atomic_uint_fast64_t next;
    atomic_bool is_cancelled;

    uint32_t started;
    Worker workers[];
};

static int64_t nanoseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

static void lock_awake(Pool *pool)
{
    while (pthread_mutex_trylock(&pool->lock)) sched_yield();
}

/* With the lock held, and released meanwhile: until a counter is, or is no longer, a value. */
static void linger(Pool *pool, const atomic_uint_fast64_t *counter, uint64_t value,
                   bool until_equal)
{
    if ((*counter == value) == until_equal) return;
    pthread_mutex_unlock(&pool->lock);
    const int64_t end = nanoseconds() + LINGER_NANOSECONDS;
    while ((*counter == value) != until_equal && nanoseconds() < end) sched_yield();
    lock_awake(pool);
}

static tpcgpu_status report(const Pool *pool, double part)
{
    const Meter *meter = &pool->meter;
    const uint64_t turn = meter->task / meter->threads;
    const double done =
        fmax(((double)turn + part) / (double)divide_up(pool->count, meter->threads), meter->noted);
    return services->progress(meter->context, meter->job_begin + done * meter->job_length);
}

bool pool_goes_on(Pool *pool, uint32_t worker, double part)
{
    if (worker == 0 && report(pool, part) != TPCGPU_OK) pool->is_cancelled = true;
    return !atomic_load_explicit(&pool->is_cancelled, memory_order_relaxed);
}

void pool_note_done(Pool *pool, uint32_t worker, double done)
{
    if (worker == 0) pool->meter.noted = done;
}

static void take_tasks(Pool *pool, uint32_t worker)
{
    for (;;) {
        const uint64_t task = atomic_fetch_add_explicit(&pool->next, 1, memory_order_relaxed);
        if (task >= pool->count) return;
        if (worker == 0) pool->meter.task = task;
        if (!pool_goes_on(pool, worker, 0)) return;
        pool->task(pool->argument, task, worker);
    }
}

static void *work(void *argument)
{
    const Worker *worker = argument;
    Pool *pool = worker->pool;
    fesetenv(FE_DFL_ENV); /* a thread inherits its creator's rounding mode */
    pthread_setname_np(pthread_self(), "tpcgpu");
    pthread_mutex_lock(&pool->lock);
    for (uint64_t seen = 0; !pool->is_closing;) {
        linger(pool, &pool->round, seen, false);
        while (pool->round == seen) pthread_cond_wait(&pool->posted, &pool->lock);
        seen = pool->round;
        if (!pool->is_open) continue;
        pool->busy++;
        pthread_mutex_unlock(&pool->lock);
        take_tasks(pool, worker->index);
        lock_awake(pool);
        if (--pool->busy == 0) pthread_cond_signal(&pool->finished);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

/* With signals blocked, so that the host's handlers run on the host's threads. But not those that a
 * thread raises itself, as on a mapped file that was cut: blocked, they kill without a handler. */
static int start_workers(Pool *pool, uint32_t count)
{
    static const int FAULTS[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t blocked, callers;
    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof FAULTS / sizeof *FAULTS; i++) sigdelset(&blocked, FAULTS[i]);
    pthread_sigmask(SIG_BLOCK, &blocked, &callers);
    int error = 0;
    while (!error && pool->started < count) {
        Worker *worker = &pool->workers[pool->started];
        *worker = (Worker){.pool = pool, .index = pool->started + 1};
        error = pthread_create(&worker->thread, NULL, work, worker);
        pool->started += !error;
    }
    pthread_sigmask(SIG_SETMASK, &callers, NULL);
    return error;
}

tpcgpu_status pool_create(tpcgpu_context *context, uint32_t threads, Pool **pool)
{
    Pool *created = calloc(1, sizeof *created + threads * sizeof(Worker));
    if (!created) return FAIL(TPCGPU_ERROR_MEMORY, "out of host memory for a thread pool");
    pthread_mutex_init(&created->lock, NULL);
    pthread_cond_init(&created->posted, NULL);
    pthread_condattr_t steady;
    pthread_condattr_init(&steady);
    pthread_condattr_setclock(&steady, CLOCK_MONOTONIC);
    pthread_cond_init(&created->finished, &steady);
    pthread_condattr_destroy(&steady);
    created->meter.context = context;
    const int error = start_workers(created, threads - 1);
    if (error) {
        pool_destroy(created);
        return FAIL(TPCGPU_ERROR_BACKEND, "cannot start %u threads: %s", threads, strerror(error));
    }
    *pool = created;
    return TPCGPU_OK;
}

void pool_destroy(Pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    pool->round++;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->lock);
    for (uint32_t i = 0; i < pool->started; i++) pthread_join(pool->workers[i].thread, NULL);
    pthread_cond_destroy(&pool->finished);
    pthread_cond_destroy(&pool->posted);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
}

void pool_begin_stage(Pool *pool, double begin, double end)
{
    pool->meter.job_begin = begin;
    pool->meter.stage_length = end - begin;
    pool->meter.stage_end = end;
}

static void open_round(Pool *pool)
{
    lock_awake(pool);
    pool->round++;
    pool->is_open = true;
    pthread_cond_broadcast(&pool->posted);
    pthread_mutex_unlock(&pool->lock);
}

/* Reports go on while the others finish, so that a cancellation reaches them. */
static void close_round(Pool *pool)
{
    lock_awake(pool);
    pool->is_open = false;
    linger(pool, &pool->busy, 0, true);
    while (pool->busy) {
        const int64_t end = nanoseconds() + REPORT_NANOSECONDS;
        const struct timespec until = {end / SECOND, end % SECOND};
        if (!pthread_cond_timedwait(&pool->finished, &pool->lock, &until)) continue;
        pthread_mutex_unlock(&pool->lock);
        if (report(pool, 1) != TPCGPU_OK) pool->is_cancelled = true;
        lock_awake(pool);
    }
    pthread_mutex_unlock(&pool->lock);
}

/* No worker looks at the job until the round is open. */
static tpcgpu_status run_job(Pool *pool, bool is_shared, double share, uint64_t count,
                             PoolTask *task, void *argument)
{
    Meter *meter = &pool->meter;
    meter->job_length = fmin(share * meter->stage_length, meter->stage_end - meter->job_begin);
    meter->threads = is_shared ? pool->started + 1 : 1;
    meter->task = 0;
    meter->noted = 0;
    pool->task = task;
    pool->argument = argument;
    pool->count = count;
    atomic_store_explicit(&pool->next, 0, memory_order_relaxed);
    atomic_store_explicit(&pool->is_cancelled, false, memory_order_relaxed);
    if (is_shared) open_round(pool);
    take_tasks(pool, 0);
    if (is_shared) close_round(pool);
    meter->job_begin += meter->job_length;
    return services->progress(meter->context, meter->job_begin);
}

tpcgpu_status pool_run(Pool *pool, double share, uint64_t count, PoolTask *task, void *argument)
{
    return run_job(pool, count > 1, share, count, task, argument);
}

tpcgpu_status pool_run_alone(Pool *pool, double share, uint64_t count, PoolTask *task,
                             void *argument)
{
    return run_job(pool, false, share, count, task, argument);
}
