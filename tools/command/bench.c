/* Times a step's public call, and checks that every run gives the same bytes. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "bench_memory.h"
#include "commands.h"
#include "inputs.h"

enum { DEFAULT_RUNS = 7, MAX_RUNS = 100000, STAGING_BYTES = 16 << 20 };

typedef struct Bench {
    Job job;
    uint64_t runs;
    bool on_device, on_host; /* what to measure */
    bool is_cpu;
    tpcgpu_buffer *staging; /* pinned, for hashing what is on the device */
    uint64_t hash, hashed_runs;
} Bench;

typedef struct Timing {
    double median_ms, least_ms, most_ms;
    double cpu_ms; /* the median of the time that all threads together ran */
} Timing;

static bool hash_buffer(const Bench *bench, const tpcgpu_buffer *buffer, XXH3_state_t *state)
{
    const tpcgpu_buffer_info info = buffer_info(buffer);
    if (info.memory != TPCGPU_MEMORY_DEVICE) {
        XXH3_64bits_update(state, info.data, info.length * info.record_bytes);
        return true;
    }
    void *staging = buffer_info(bench->staging).data;
    const uint64_t chunk = STAGING_BYTES / info.record_bytes;
    for (uint64_t first = 0; first < info.length; first += chunk) {
        const uint64_t count = info.length - first < chunk ? info.length - first : chunk;
        if (!succeeded(tpcgpu_buffer_read(buffer, first, count, staging))) return false;
        XXH3_64bits_update(state, staging, count * info.record_bytes);
    }
    return true;
}

static bool check_outputs(Bench *bench, const Arrays *arrays, const char *placement)
{
    XXH3_state_t *state = &bench->job.hash;
    XXH3_64bits_reset(state);
    for (int i = 0; i < MAX_OUTPUTS && arrays->out[i]; i++)
        if (!hash_buffer(bench, arrays->out[i], state)) return false;
    const uint64_t hash = XXH3_64bits_digest(state);
    if (!bench->hashed_runs++) bench->hash = hash;
    return hash == bench->hash ||
           FAILURE("run %" PRIu64 ", in %s, gave other bytes than the first: hash %016" PRIx64
                   ", not %016" PRIx64,
                   bench->hashed_runs, placement, hash, bench->hash);
}

/* So that a run cannot pass on what the one before it left. */
static bool wipe_outputs(const Arrays *arrays)
{
    bool ok = true;
    for (int i = 0; ok && i < MAX_OUTPUTS && arrays->out[i]; i++) {
        const tpcgpu_buffer_info info = buffer_info(arrays->out[i]);
        void *zeros = must_allocate(info.length, info.record_bytes);
        ok = succeeded(tpcgpu_buffer_write(arrays->out[i], zeros, info.length));
        free(zeros);
    }
    return ok;
}

static int compare_times(const void *left, const void *right)
{
    const double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double sort_for_median(double *times, uint64_t count)
{
    qsort(times, count, sizeof *times, compare_times);
    return (times[(count - 1) / 2] + times[count / 2]) / 2;
}

static bool measure(Bench *bench, const Arrays *arrays, const char *placement, Timing *timing)
{
    const uint64_t runs = bench->runs;
    double *wall = must_allocate(runs + 1, sizeof *wall),
           *cpu = must_allocate(runs + 1, sizeof *cpu);
    bool ok = true;
    for (uint64_t run = 0; ok && run <= runs; run++) { /* run 0 warms up */
        report_progress(placement, (double)run / (double)(runs + 1));
        ok = run < runs || wipe_outputs(arrays);
        const clock_t cpu_start = clock();
        const double start_ms = clock_ms();
        ok = ok && bench->job.step->run(&bench->job, arrays);
        wall[run] = clock_ms() - start_ms;
        cpu[run] = 1e3 * (double)(clock() - cpu_start) / CLOCKS_PER_SEC;
        ok = ok && check_outputs(bench, arrays, placement);
    }
    const double median_ms = sort_for_median(wall + 1, runs);
    *timing = (Timing){median_ms, wall[1], wall[runs], sort_for_median(cpu + 1, runs)};
    free(wall);
    free(cpu);
    return ok;
}

static void add_timing(json_t *summary, const char *placement, Timing timing)
{
    const char *const endings[] = {"ms", "least_ms", "most_ms"};
    const double values[] = {timing.median_ms, timing.least_ms, timing.most_ms};
    for (size_t i = 0; i < COUNT(values); i++) {
        char *key = must_format("%s_%s", placement, endings[i]);
        summary_real(summary, key, values[i]);
        free(key);
    }
}

static bool copy_to_device(Bench *bench, Arrays *device)
{
    const Job *job = &bench->job;
    for (int i = 0; i < MAX_INPUTS; i++) {
        const tpcgpu_buffer *source = job->arrays.in[i];
        if (source && !(succeeded(tpcgpu_buffer_create(job->context, buffer_info(source).record,
                                                       TPCGPU_MEMORY_DEVICE, &device->in[i])) &&
                        succeeded(tpcgpu_buffer_copy(device->in[i], source))))
            return false;
    }
    return job_create_outputs(job, TPCGPU_MEMORY_DEVICE, device) &&
           succeeded(tpcgpu_buffer_create(job->context, TPCGPU_RECORD_BYTE, TPCGPU_MEMORY_PINNED,
                                          &bench->staging)) &&
           succeeded(tpcgpu_buffer_resize(bench->staging, STAGING_BYTES));
}

/* What the bus allows at this moment, which differs much between shared machines. */
static bool time_upload(const Bench *bench, const Arrays *device)
{
    double *times = must_allocate(bench->runs, sizeof *times);
    bool ok = true;
    for (uint64_t run = 0; ok && run < bench->runs; run++) {
        const double start_ms = clock_ms();
        for (int i = 0; ok && i < MAX_INPUTS; i++)
            ok = !device->in[i] ||
                 succeeded(tpcgpu_buffer_copy(device->in[i], bench->job.arrays.in[i]));
        times[run] = clock_ms() - start_ms;
    }
    summary_real(bench->job.summary, "upload_ms", sort_for_median(times, bench->runs));
    free(times);
    return ok;
}

static bool bench_device(Bench *bench)
{
    Arrays device = {0};
    Timing timing;
    bool ok = copy_to_device(bench, &device) && measure(bench, &device, "device memory", &timing) &&
              bench->job.step->summarize(&bench->job, &device) &&
              (!bench->on_host || time_upload(bench, &device));
    if (ok) add_timing(bench->job.summary, "device", timing);
    ok = ok && summarize_memory(&bench->job, &device);
    arrays_destroy(&device);
    return ok;
}

/* On the CPU both placements are the same memory, so one measurement serves both. */
static bool bench_host(Bench *bench)
{
    Job *job = &bench->job;
    const bool is_first = bench->is_cpu || !bench->on_device;
    Timing timing;
    if (!job_create_outputs(job, TPCGPU_MEMORY_PINNED, &job->arrays) ||
        !measure(bench, &job->arrays, "host memory", &timing) ||
        (is_first && !job->step->summarize(job, &job->arrays)))
        return false;
    if (bench->is_cpu && bench->on_device) add_timing(job->summary, "device", timing);
    if (bench->on_host) add_timing(job->summary, "host", timing);
    if (bench->is_cpu) summary_real(job->summary, "cpu_ms", timing.cpu_ms);
    return !is_first || summarize_memory(job, &job->arrays);
}

static bool run_bench(Bench *bench)
{
    Job *job = &bench->job;
    bench->is_cpu = runs_on_cpu(job);
    const bool uses_host = bench->on_host || bench->is_cpu;
    report_progress("reading", 0);
    if (!load_inputs(job, uses_host ? TPCGPU_MEMORY_PINNED : TPCGPU_MEMORY_HOST) ||
        (bench->on_device && !bench->is_cpu && !bench_device(bench)) ||
        (uses_host && !bench_host(bench)))
        return false;
    summary_count(job->summary, "runs", bench->runs);
    summary_hash(job->summary, "output_hash", bench->hash);
    return true;
}

bool command_bench(const Command *self, const Options *options, json_t *summary)
{
    (void)self;
    const char *name = options->words[1], *only = options->given[OPTION_ONLY];
    const Command *command = find_command(name);
    if (!command || !command->step || !command->step->processor)
        return USAGE_FAILURE("unknown step '%s': take " TIMED_STEPS, name);
    Bench bench = {.job = {.step = command->step,
                           .options = options,
                           .in = options->words[2],
                           .summary = summary},
                   .runs = DEFAULT_RUNS,
                   .on_device = !only || !strcmp(only, "device"),
                   .on_host = !only || !strcmp(only, "host")};
    if (!bench.on_device && !bench.on_host)
        return USAGE_FAILURE("--only takes device or host, not '%s'", only);
    const bool done = options_check(options, command->options | TAKES(RUNS) | TAKES(ONLY), name) &&
                      option_count(options, OPTION_RUNS, 1, MAX_RUNS, &bench.runs) &&
                      job_open(&bench.job, name) && run_bench(&bench);
    tpcgpu_buffer_destroy(bench.staging);
    job_close(&bench.job);
    return done;
}
