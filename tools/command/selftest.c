/* Whether a device gives the reference bytes. It trusts no other back end, only the table below. */
#include <inttypes.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "commands.h"
#include "compression.h"
#include "selftest_inputs.h"
#include "settings.h"

enum { MAX_SETTINGS = 4 };

/* Its input is the result of the trial before it, or what `make` makes of that. A trial that
 * gives TPC tracks hands on its clusters instead. */
typedef struct Trial {
    const char *name;
    const Step *step;
    SampleMaker *make;
    uint64_t hash; /* of the result; a failure prints the one that it got */
    Assignment settings[MAX_SETTINGS];
} Trial;

/* clang-format off */
static const Trial TRIALS[] = {
    {"fit",               &FIT_ITS,           make_roads,           0x1885a4b149a6edd5, {{0}}},
    {"fit_at_low_field",  &FIT_ITS,           make_roads,           0x254991dbe92da3bd,
     {{"bz_kilogauss", 2}}},
    {"decode_version_1",  &DECODE,            make_pages_1,         0x9c1f4d6fcdd01139, {{0}}},
    {"decode_version_2",  &DECODE,            make_pages_2,         0x59e80ed79d492dee, {{0}}},
    {"decode_version_3",  &DECODE,            make_pages_3,         0x59e80ed79d492dee, {{0}}},
    {"decode_version_4",  &DECODE,            make_pages_4,         0x59e80ed79d492dee, {{0}}},
    {"clusterize_pages",  &CLUSTERIZE_PAGES,  make_pages_4,         0x0460bd415f49a35f, {{0}}},
    {"labels",            &CLUSTERIZE_LABELS, make_labelled_digits, 0x5d24428a84add40b, {{0}}},
    {"noisy_pads",        &CLUSTERIZE,        make_digits,          0x912fb90c133007e8,
     {{"noisy_run", 6}, {"noisy_all_pads", 1}}},
    {"unsorted_digits",   &CLUSTERIZE,        make_reversed_digits, 0x67edd502ba4c877d, {{0}}},
    {"clusterize",        &CLUSTERIZE,        make_digits,          0x67edd502ba4c877d, {{0}}},
    {"track",             &TRACK,             NULL,                 0x248719f8403644dd, {{0}}},
    {"fit_tpc",           &FIT_TPC,           make_tracks,          0x6d96aa872fc0441f,
     {{"bz_kilogauss", 5}}},
    {"compress",          &COMPRESS_O2,       NULL,                 0x59a51d66f995a130, {{0}}},
    {"decompress",        &DECOMPRESS_O2,     NULL,                 0x1db82776c6d63019, {{0}}},
    {"compress_tracks",   &COMPRESS_O2,       make_tracks,          0x9025a100fe454acc, {{0}}},
    {"decompress_tracks", &DECOMPRESS_O2,     NULL,                 0x1919e7637f3548ab, {{0}}},
    {"compress_lossy",    &COMPRESS_O2,       make_tracks,          0x50cbacd5e7c22e19,
     {{"charge_bits", 4}, {"width_bits", 3}, {"reject", 1}, {"sort_order", 3}}},
    {"decompress_lossy",  &DECOMPRESS_O2,     NULL,                 0x6db74c45ac010048, {{0}}},
    {"reconstruct",       &RECONSTRUCT,       make_few_digits,      0x389887ab49a3480a, {{0}}},
    {"unarchive",         &DECOMPRESS,        NULL,                 0xf4805af8b1dbc874, {{0}}},
    {"archive_fast",      &COMPRESS,          NULL,                 0x975802e584d8d7f0,
     {{"find_tracks", 0}}},
    {"unarchive_fast",    &DECOMPRESS,        NULL,                 0xf4805af8b1dbc874, {{0}}},
    {"archive_lossy",     &COMPRESS,          make_tracks,          0xc7f4a2e5d436321b,
     {{"charge_bits", 4}, {"width_bits", 3}, {"reject", 1}}},
    {"unarchive_lossy",   &DECOMPRESS,        NULL,                 0x6524a7b9c7d5feb8, {{0}}},
};

/* Made up. The TPC fitter has it, and the tracker a uniform field. */
static const float FIELD_MAP[TPCGPU_FIELD_COEFFICIENTS] = {
    1e-3f, 0,     0,     0,     0,     0, 2e-7f, 0,     0,     0,
    0,     0,     0,     1e-6f, 0,     0, 0,     0,     2e-7f, 0,
    1,     1e-6f, 2e-6f, 0,     1e-7f, 0, 0,     1e-7f, 0,     -2e-7f};
/* clang-format on */
enum { TRIAL_COUNT = COUNT(TRIALS) };

static bool upload(Job *job, const Sample *input, tpcgpu_memory memory)
{
    for (int i = 0; i < input->count; i++) {
        tpcgpu_buffer **buffer = &job->arrays.in[i];
        const RecordSink *array = &input->arrays[i];
        if (!succeeded(
                tpcgpu_buffer_create(job->context, job->step->inputs[i]->record, memory, buffer)) ||
            !succeeded(tpcgpu_buffer_write(*buffer, array->records, array->length)))
            return false;
    }
    return true;
}

static bool download(const Job *job, Sample *result, uint64_t *hash)
{
    sample_free(result);
    for (*hash = 0; result->count < MAX_OUTPUTS && job->arrays.out[result->count];) {
        const tpcgpu_buffer *buffer = job->arrays.out[result->count];
        const tpcgpu_buffer_info info = buffer_info(buffer);
        void *records = must_allocate(info.length, info.record_bytes);
        result->arrays[result->count++] = (RecordSink){.records = records, .length = info.length};
        if (!succeeded(tpcgpu_buffer_read(buffer, 0, info.length, records))) return false;
        *hash = XXH3_64bits_withSeed(records, info.length * info.record_bytes, *hash);
    }
    return true;
}

static bool run_in(Job *job, tpcgpu_memory memory, const Trial *trial, const Sample *input,
                   Sample *result)
{
    uint64_t hash;
    arrays_destroy(&job->arrays);
    if (!upload(job, input, memory) || !job_create_outputs(job, memory, &job->arrays) ||
        !job->step->run(job, &job->arrays) || !download(job, result, &hash))
        return false;
    return hash == trial->hash ||
           FAILURE("in %s memory, the result has the hash 0x%016" PRIx64 ", not 0x%016" PRIx64,
                   memory == TPCGPU_MEMORY_DEVICE ? "device" : "pinned", hash, trial->hash);
}

static bool gives_tracks(const Trial *trial) { return trial->step->outputs[0] == &TRACKS_FILE; }

static bool start_trial(Job *job)
{
    return job_start(job) &&
           (job->step != &FIT_TPC ||
            succeeded(tpcgpu_detector_set_field_map(job->detector, FIELD_MAP, COUNT(FIELD_MAP))));
}

/* Replaces `sample` by what the next trial starts from. */
static bool run_trial(const Trial *trial, const char *backend, Sample *sample)
{
    Trial copy = *trial;
    Options options = {.given = {[OPTION_BACKEND] = backend, [OPTION_MAPPING] = MADE_UP_MAPPING},
                       .settings = copy.settings};
    while (options.setting_count < MAX_SETTINGS && trial->settings[options.setting_count].name)
        options.setting_count++;
    Job job = {.step = trial->step, .options = &options, .summary = json_object()};
    Sample result = {0};
    const bool passed = start_trial(&job) && (!trial->make || trial->make(&job.geometry, sample)) &&
                        run_in(&job, TPCGPU_MEMORY_DEVICE, trial, sample, &result) &&
                        run_in(&job, TPCGPU_MEMORY_PINNED, trial, sample, &result);
    job_close(&job);
    json_decref(job.summary);
    if (gives_tracks(trial)) {
        sample_truncate(sample, COUNTS + 1);
        sample_free(&result);
    } else {
        sample_free(sample);
        *sample = result;
    }
    return passed;
}

static bool starts_afresh(const Trial *trial) { return trial->make && trial->make != make_tracks; }

/* Those that build on a failed trial are left out. Returns the number that failed. */
static size_t run_trials(const char *backend, json_t *summary)
{
    Sample sample = {0};
    size_t failures = 0;
    bool has_input = true;
    for (size_t i = 0; i < TRIAL_COUNT; i++) {
        const Trial *trial = &TRIALS[i];
        report_progress(trial->name, (double)i / TRIAL_COUNT);
        if (starts_afresh(trial)) sample_free(&sample);
        else if (!has_input) continue;
        const bool passed = run_trial(trial, backend, &sample);
        has_input = passed || gives_tracks(trial);
        if (passed) summary_text(summary, trial->name, "ok");
        else report_warning("%s: %s", trial->name, failure_message());
        failures += !passed;
    }
    sample_free(&sample);
    return failures;
}

bool command_selftest(const Command *self, const Options *options, json_t *summary)
{
    (void)self;
    const double start_ms = clock_ms();
    settings_warn_of_unread(options, 0);
    if (options->given[OPTION_DETECTOR]) report_warning("the self-test does not read --detector");
    tpcgpu_context *context;
    if (!open_context(options, &context)) return false;
    const tpcgpu_context_info info = context_info(context);
    char *chosen = must_format("%s:%u", info.backend, info.device);
    summary_text(summary, "backend", info.backend);
    summary_text(summary, "device", info.device_name);

    const size_t failures = run_trials(chosen, summary);
    if (failures)
        failure_record("%s (%s) does not give the reference bytes", chosen, info.device_name);
    summary_text(summary, "result", "this device gives the reference bytes");
    summary_real(summary, "total_ms", clock_ms() - start_ms);
    free(chosen);
    tpcgpu_context_destroy(context);
    return !failures;
}
