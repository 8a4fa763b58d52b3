#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "data_set.h"
#include "settings.h"
#include "simulate/its.h"
#include "simulate/tpc.h"

enum { KIND = 1, PRESET, OUT, MAX_ROADS = 300000000 };

typedef struct SinkFile {
    RecordSink *sink;
    const char *name;
    const NpyType *type;
    uint32_t columns;
} SinkFile;

static bool create_files(const SinkFile *files, size_t count, Output *output, const char *directory)
{
    for (const SinkFile *file = files; file < files + count; file++)
        if (!npy_create(&file->sink->writer, output, directory, file->name, file->type,
                        file->columns))
            return false;
    return true;
}

static bool commit_files(const SinkFile *files, size_t count, Output *output)
{
    for (size_t i = 0; i < count; i++)
        if (!npy_finish(&files[i].sink->writer)) return false;
    return output_commit(output);
}

static bool parse_sectors(const char *text, uint64_t *sectors)
{
    if (!text) return true;
    *sectors = 0;
    for (const char *at = text; isdigit((unsigned char)*at);) {
        uint64_t first, last;
        const char *end = parse_range(at, &first, &last);
        if (first > last || last >= TPC_SIMULATION_SECTORS) break;
        while (first <= last) *sectors |= UINT64_C(1) << first++;
        if (!*end) return true;
        at = end + (*end == ',');
    }
    return FAILURE(
        "--sectors is '%s', but must be numbers or ranges A-B from 0 to %d, with commas between",
        text, TPC_SIMULATION_SECTORS - 1);
}

static bool configure_tpc(const Options *options, TpcSimulation *simulation)
{
    if (!options_check(options,
                       TAKES(SEED) | TAKES(TIME_BINS) | TAKES(SECTORS) | TAKES(LABELS) |
                           TAKES(ENTRIES),
                       "simulate tpc") ||
        !tpc_simulation_preset(options->words[PRESET], simulation))
        return false;
    settings_warn_of_unread(options, 0);
    uint64_t time_bins = (uint64_t)simulation->time_bins;
    if (!option_count(options, OPTION_TIME_BINS, 1, TPC_SIMULATION_MAX_TIME_BINS, &time_bins))
        return false;
    simulation->time_bins = (int)time_bins;
    simulation->labels = options->given[OPTION_LABELS];
    simulation->entries = options->given[OPTION_ENTRIES];
    simulation->progress = report_progress;
    return option_count(options, OPTION_SEED, 0, INT64_MAX, &simulation->seed) &&
           parse_sectors(options->given[OPTION_SECTORS], &simulation->sectors);
}

static bool run_tpc(const Options *options, Output *output, json_t *summary)
{
    static const char *const DEPENDENTS[] = {CLUSTERS_NPY, CLUSTER_COUNTS_NPY, NULL};
    static const char *const ENTRY_FILES[] = {"particle_entries.npy", NULL};
    TpcSimulation simulation;
    if (!configure_tpc(options, &simulation)) return USAGE_FAILURE("%s", failure_message());

    const char *out = options->words[OUT];
    TpcFrame frame = {0};
    SinkFile files[5] = {{&frame.digits, DIGITS_NPY, &NPY_DIGIT, 0},
                         {&frame.particles, "particles.npy", &NPY_TPC_PARTICLE, 0}};
    size_t count = 2;
    if (simulation.labels) {
        files[count++] = (SinkFile){&frame.labels, DIGIT_LABEL_FILES[0], &NPY_U64, 0};
        files[count++] = (SinkFile){&frame.label_offsets, DIGIT_LABEL_FILES[1], &NPY_U32, 0};
    }
    if (simulation.entries)
        files[count++] = (SinkFile){&frame.entries, ENTRY_FILES[0], &NPY_TPC_ENTRY, 0};
    if (!create_files(files, count, output, out)) return false;
    simulation.scratch_path = frame.digits.writer.file->path;
    if (!simulate_tpc(&simulation, &frame) || !commit_files(files, count, output)) return false;
    if (!simulation.labels) warn_of_stale_files(out, DIGIT_LABEL_FILES);
    if (!simulation.entries) warn_of_stale_files(out, ENTRY_FILES);
    warn_of_stale_files(out, DEPENDENTS);

    summary_count(summary, "seed", simulation.seed);
    summary_count(summary, "time_bins", (uint64_t)simulation.time_bins);
    summary_count(summary, "collisions", frame.collisions);
    summary_count(summary, "particles", frame.particles.length);
    summary_count(summary, "digits", frame.digits.length);
    if (simulation.labels) summary_count(summary, "digit_labels", frame.labels.length);
    summary_hash(summary, "checksum", frame.checksum);
    return true;
}

static bool configure_its(const Options *options, ItsSimulation *simulation)
{
    const unsigned allowed = TAKES(SEED) | TAKES(ROADS) | TAKES(BZ) | TAKES(PT) | TAKES(HOLES) |
                             TAKES(SHORT) | TAKES(WRONG) | TAKES(MATERIAL);
    if (!options_check(options, allowed, "simulate its") ||
        !its_simulation_preset(options->words[PRESET], simulation))
        return false;
    for (const Assignment *a = options->settings; a < options->settings + options->setting_count;
         a++)
        if (!strcmp(a->name, "bz_kilogauss")) simulation->bz = a->value;
        else warn_of_unread_setting(a->name);
    simulation->progress = report_progress;
    return option_count(options, OPTION_SEED, 0, INT64_MAX, &simulation->seed) &&
           option_count(options, OPTION_ROADS, 0, MAX_ROADS, &simulation->roads) &&
           option_real(options, OPTION_BZ, -20, 20, &simulation->bz) &&
           option_real(options, OPTION_PT, 0.05, 1e4, &simulation->pt) &&
           option_real(options, OPTION_HOLES, 0, 0.5, &simulation->holes) &&
           option_real(options, OPTION_SHORT, 0, 1, &simulation->shorts) &&
           option_real(options, OPTION_WRONG, 0, 1, &simulation->wrong) &&
           option_real(options, OPTION_MATERIAL, 0, 10, &simulation->material);
}

static bool run_its(const Options *options, Output *output, json_t *summary)
{
    static const char *const DEPENDENTS[] = {TRACKS_NPY, NULL};
    ItsSimulation simulation;
    if (!configure_its(options, &simulation)) return USAGE_FAILURE("%s", failure_message());

    ItsSample sample = {0};
    const SinkFile files[] = {{&sample.hits, HITS_NPY, &NPY_ITS_HIT, 0},
                              {&sample.roads, ROADS_NPY, &NPY_I32, ITS_SIMULATION_LAYERS},
                              {&sample.truth, "truth.npy", &NPY_ITS_TRUTH, 0}};
    if (!create_files(files, COUNT(files), output, options->words[OUT]) ||
        !simulate_its(&simulation, &sample) || !commit_files(files, COUNT(files), output))
        return false;
    warn_of_stale_files(options->words[OUT], DEPENDENTS);

    summary_count(summary, "seed", simulation.seed);
    summary_real(summary, "bz_kilogauss", simulation.bz);
    summary_count(summary, "frames", sample.frames);
    summary_count(summary, "roads", sample.truth.length);
    summary_count(summary, "hits", sample.hits.length);
    return true;
}

bool command_simulate(const Command *self, const Options *options, json_t *summary)
{
    (void)self;
    const double start_ms = clock_ms();
    const char *kind = options->words[KIND];
    const bool is_tpc = !strcmp(kind, "tpc");
    if (!is_tpc && strcmp(kind, "its") != 0)
        return USAGE_FAILURE("simulate takes tpc or its, not '%s'", kind);
    if (!*options->words[OUT]) return USAGE_FAILURE("a path is empty");
    if (options->given[OPTION_DETECTOR])
        report_warning("--detector is not read: the generators simulate ALICE");
    summary_text(summary, "preset", options->words[PRESET]);
    Output output = {0};
    const bool done = (is_tpc ? run_tpc : run_its)(options, &output, summary);
    output_close(&output);
    summary_text(summary, "output", options->words[OUT]);
    summary_real(summary, "total_ms", clock_ms() - start_ms);
    return done;
}
