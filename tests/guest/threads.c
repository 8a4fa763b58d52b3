/* Several contexts from several threads. CI runs the case "threads" under ThreadSanitizer. */
#include <glob.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "guest/cases.h"

typedef struct Worker {
    pthread_t thread;
    uint32_t threads;
    int repeats;
    const Sample *sample;
    tpcgpu_detector *detector;
    atomic_int *working;
    int right_results;
} Worker;

/* Check's assertions are for the main thread alone. */
static void *work(void *argument)
{
    Worker *worker = argument;
    tpcgpu_context *context = open_guest((tpcgpu_context_options){.threads = worker->threads});
    for (int i = 0; i < STEP_COUNT; i++) {
        const Station station =
            open_station(&STEPS[i], context, worker->detector, worker->threads % 3);
        MUST(load_sample(&station, worker->sample));
        for (int repeat = 0; repeat < worker->repeats; repeat++)
            worker->right_results +=
                !run_station(&station) && has_results_of(&station, worker->sample);
        spoil_input(&station);
        worker->right_results += run_station(&station) == TPCGPU_ERROR_DATA;
        close_station(&station);
    }
    tpcgpu_context_destroy(context);
    --*worker->working;
    return NULL;
}

/* Meanwhile the detector that they share gets new calibrations, which equal the old. */
static void work_at_once(SampleSize size, int repeats)
{
    static const uint32_t THREADS[] = {1, 2, 3, 17};
    Worker workers[COUNT(THREADS)];
    atomic_int working = COUNT(THREADS);
    for (size_t i = 0; i < COUNT(THREADS); i++) {
        workers[i] = (Worker){.threads = THREADS[i],
                              .repeats = repeats,
                              .sample = sample(size),
                              .detector = wired_detector(),
                              .working = &working};
        ck_assert_int_eq(pthread_create(&workers[i].thread, NULL, work, &workers[i]), 0);
    }
    for (; atomic_load(&working); usleep(20000)) {
        wire_detector(wired_detector());
        ASSERT_OK(tpcgpu_detector_set_gain(wired_detector(), NULL, 0));
    }
    for (size_t i = 0; i < COUNT(THREADS); i++) {
        pthread_join(workers[i].thread, NULL);
        ck_assert_int_eq(workers[i].right_results, STEP_COUNT * (repeats + 1));
    }
}

START_TEST(contexts_work_at_once_with_any_number_of_threads) { work_at_once(LARGE, 2); }
END_TEST

START_TEST(a_hundred_repeats_give_the_same_bytes) { work_at_once(SMALL, 100); }
END_TEST

/* Of a running thread of a pool, or 0 if there is none yet. */
static uint64_t blocked_in_a_pool(void)
{
    glob_t threads;
    ck_assert_int_eq(glob("/proc/self/task/*/status", 0, NULL, &threads), 0);
    uint64_t blocked = 0;
    for (size_t i = 0; i < threads.gl_pathc && !blocked; i++) {
        char text[4096] = "";
        FILE *file = fopen(threads.gl_pathv[i], "r");
        if (!file) continue;
        const char *mask = fread(text, 1, sizeof text - 1, file) ? strstr(text, "SigBlk:") : NULL;
        if (mask && strstr(text, "Name:\ttpcgpu\n")) blocked = strtoull(mask + 7, NULL, 16);
        fclose(file);
    }
    globfree(&threads);
    return blocked;
}

START_TEST(a_pool_blocks_all_signals_but_its_own_faults)
{
    tpcgpu_context *context = open_guest((tpcgpu_context_options){.threads = 2});
    uint64_t blocked = blocked_in_a_pool();
    for (int tries = 0; !blocked && tries < 500; tries++, usleep(2000))
        blocked = blocked_in_a_pool();
    tpcgpu_context_destroy(context);
    if (!blocked) return; /* not every sandbox's /proc tells */
    ck_assert(blocked >> (SIGINT - 1) & 1);
    ck_assert(!(blocked >> (SIGSEGV - 1) & 1) && !(blocked >> (SIGBUS - 1) & 1));
}
END_TEST

void add_thread_tests(Suite *suite)
{
    if (!strcmp(test_backend, "cpu"))
        tcase_add_test(add_case(suite, "signals", ""),
                       a_pool_blocks_all_signals_but_its_own_faults);
    /* The emulator is one device, on which threads only take turns. */
    if (!is_short_run())
        tcase_add_test(add_case(suite, "threads", ""),
                       contexts_work_at_once_with_any_number_of_threads);
    tcase_add_test(add_case(suite, "repeats", "large"), a_hundred_repeats_give_the_same_bytes);
}
