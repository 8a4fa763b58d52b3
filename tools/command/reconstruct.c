/* The steps from digits or raw pages to an archive, and to tracks on request. Between the
 * processors the clusters stay in the back end's memory. */
#include <inttypes.h>

#include "clusterize.h"
#include "commands.h"
#include "outputs.h"
#include "settings.h"
#include "track.h"

enum { FIRST_TRACK_OUTPUT = PACKED + 1 };

static const double FINDER_SHARE = 0.5; /* of the progress bar; tracking takes most of the rest */
static const double TRACKER_END = 0.85;

static bool writes_tracks(const Job *job) { return job->step->processor & TPCGPU_FOR_TRACKER; }

/* The job's own processor is the cluster finder. */
static tpcgpu_status create_chain(Job *job)
{
    tpcgpu_buffer **found = job->found.out;
    tpcgpu_status status = CLUSTERIZE.create(job);
    if (status == TPCGPU_OK)
        status = tpcgpu_compressor_create(job->context, job->detector, &job->compressor);
    if (status == TPCGPU_OK && writes_tracks(job))
        status = tpcgpu_tracker_create(job->context, job->detector, &job->tracker);
    for (int i = CLUSTERS; status == TPCGPU_OK && i <= COUNTS; i++)
        status = tpcgpu_buffer_create(job->context, CLUSTERIZE.outputs[i]->record,
                                      TPCGPU_MEMORY_DEVICE, &found[i]);
    return status;
}

static tpcgpu_status set_chain(Job *job, const char *name, double value)
{
    tpcgpu_status status =
        setting_is_for(name, CLUSTERIZE.processor) ? CLUSTERIZE.set(job, name, value) : TPCGPU_OK;
    if (status == TPCGPU_OK && job->tracker && setting_is_for(name, TRACK.processor))
        status = tpcgpu_tracker_set(job->tracker, name, value);
    if (status != TPCGPU_OK || !setting_is_for(name, COMPRESS.processor)) return status;
    return tpcgpu_compressor_set(job->compressor, name, value);
}

static tpcgpu_status destroy_chain(Job *job)
{
    arrays_destroy(&job->found);
    tpcgpu_tracker_destroy(job->tracker);
    tpcgpu_compressor_destroy(job->compressor);
    return CLUSTERIZE.destroy(job);
}

static void add_bound(tpcgpu_memory_bound *sum, const tpcgpu_memory_bound *part)
{
    for (int memory = 0; memory < TPCGPU_MEMORY_KINDS; memory++)
        sum->scratch_bytes[memory] += part->scratch_bytes[memory];
    sum->output_bytes += part->output_bytes;
}

/* For as many clusters and tracks as `size` says. Only the bytes by kind are filled in. */
static tpcgpu_status bound_chain(const Job *job, const tpcgpu_call_size *size,
                                 tpcgpu_memory_bound *bound)
{
    tpcgpu_call_size first = *size, later = *size;
    first.output_memory = TPCGPU_MEMORY_DEVICE;
    later.input_memory = job->tracker ? size->output_memory : TPCGPU_MEMORY_DEVICE;
    tpcgpu_memory_bound compressor = *bound, tracker = *bound;
    tpcgpu_status status = CLUSTERIZE.bound(job, &first, bound);
    if (status == TPCGPU_OK)
        status = tpcgpu_compressor_bound_memory(job->compressor, &later, &compressor);
    if (status == TPCGPU_OK && job->tracker)
        status = tpcgpu_tracker_bound_memory(job->tracker, &later, &tracker);
    bound->scratch_bytes[TPCGPU_MEMORY_DEVICE] += bound->output_bytes;
    bound->output_bytes = 0;
    add_bound(bound, &compressor);
    add_bound(bound, &tracker);
    return status;
}

static const Step *finder_of(const Job *job)
{
    return job->step->inputs[0] == &PAGES_FILE ? &CLUSTERIZE_PAGES : &CLUSTERIZE;
}

static Arrays finder_arrays(const Job *job, const Arrays *arrays)
{
    Arrays finder = job->found;
    finder.in[0] = arrays->in[0];
    return finder;
}

/* A benchmark has a bar of its own. */
static void begin_stage(const Job *job, const char *stage, double from, double to)
{
    if (job->out) report_stage(stage, from, to);
}

/* How many clusters there are is known only now, so a memory limit can refuse this late. */
static bool stage_succeeded(const Job *job, const char *stage, tpcgpu_status status)
{
    if (status != TPCGPU_ERROR_MEMORY) return succeeded(status);
    return FAILURE("%s %" PRIu64 " clusters: %s", stage,
                   buffer_info(job->found.out[CLUSTERS]).length, tpcgpu_last_error());
}

static bool process_found(Job *job, const Arrays *arrays)
{
    const tpcgpu_clusters clusters = clusters_in(job->found.out);
    const tpcgpu_tracks tracks = tracks_out(arrays->out + FIRST_TRACK_OUTPUT);
    if (job->tracker) {
        begin_stage(job, "tracking", FINDER_SHARE, TRACKER_END);
        if (!stage_succeeded(job, "tracking", tpcgpu_tracker_run(job->tracker, &clusters, &tracks)))
            return false;
    }
    begin_stage(job, "compressing", job->tracker ? TRACKER_END : FINDER_SHARE, 1);
    return stage_succeeded(job, "compressing",
                           tpcgpu_compressor_run(job->compressor, &clusters,
                                                 job->tracker ? &tracks : NULL,
                                                 arrays->out[PACKED]));
}

static bool reconstruct(Job *job, const Arrays *arrays)
{
    const Arrays finder = finder_arrays(job, arrays);
    begin_stage(job, "clusterizing", 0.1, FINDER_SHARE);
    return finder_of(job)->run(job, &finder) && process_found(job, arrays);
}

static bool summarize_outputs(Job *job, const Arrays *arrays)
{
    const tpcgpu_tracks tracks = tracks_out(arrays->out + FIRST_TRACK_OUTPUT);
    tpcgpu_archive_info info;
    return (!job->tracker || summarize_tracks(job, &tracks)) &&
           summarize_archive(job, arrays->out[PACKED], &info);
}

static bool summarize(Job *job, const Arrays *arrays)
{
    const Arrays finder = finder_arrays(job, arrays);
    return finder_of(job)->summarize(job, &finder) && summarize_outputs(job, arrays);
}

/* The hits refer to these. The archive has them in another order, and may lack some. */
static bool add_found_clusters(Job *job)
{
    Arrays host = {0};
    const bool added =
        job_create_buffers(job, CLUSTERIZE.outputs, MAX_OUTPUTS, TPCGPU_MEMORY_HOST, host.out) &&
        succeeded(tpcgpu_buffer_copy(host.out[CLUSTERS], job->found.out[CLUSTERS])) &&
        succeeded(tpcgpu_buffer_copy(host.out[COUNTS], job->found.out[COUNTS])) &&
        add_clusters(job, host.out);
    arrays_destroy(&host);
    return added;
}

static bool forget_pieces(Job *job, void *user)
{
    (void)user;
    return succeeded(tpcgpu_buffer_resize(job->found.out[CLUSTERS], 0));
}

static bool gather_piece(Job *job, const Arrays *piece, void *user)
{
    (void)user;
    tpcgpu_buffer *all = job->found.out[CLUSTERS], *tail = NULL;
    const uint64_t before = buffer_info(all).length,
                   added = buffer_info(piece->out[OUT_CLUSTERS]).length;
    const bool ok =
        !added || (succeeded(tpcgpu_buffer_resize(all, before + added)) &&
                   succeeded(tpcgpu_buffer_wrap(
                       job->context, TPCGPU_RECORD_CLUSTER, TPCGPU_MEMORY_DEVICE,
                       (tpcgpu_cluster *)buffer_info(all).data + before, 0, added, &tail)) &&
                   succeeded(tpcgpu_buffer_copy(tail, piece->out[OUT_CLUSTERS])));
    tpcgpu_buffer_destroy(tail);
    return ok;
}

static bool take_counts(Job *job, const uint32_t *counts, uint64_t rows, void *user)
{
    (void)user;
    return succeeded(tpcgpu_buffer_write(job->found.out[COUNTS], counts, rows));
}

static bool reconstruct_in_pieces(Job *job)
{
    const PieceSink sink = {TPCGPU_MEMORY_DEVICE, forget_pieces, gather_piece,
                            take_counts,          NULL,          FINDER_SHARE};
    NpyWriter files[MAX_OUTPUTS];
    if (!create_output_files(job, files) || !clusterize_pieces(job, &CLUSTERIZE, &sink) ||
        !job_create_outputs(job, TPCGPU_MEMORY_HOST, &job->arrays))
        return false;
    return process_found(job, &job->arrays) && write_outputs(job, files) &&
           summarize_outputs(job, &job->arrays);
}

#define CHAIN(further_processors)                                                            \
    PROCESSOR(chain, TPCGPU_FOR_CLUSTERIZER | TPCGPU_FOR_COMPRESSOR | (further_processors)), \
        .unread = DIGIT_LABEL_FILES, .run = reconstruct, .summarize = summarize
#define FROM_DIGITS .inputs = {&DIGITS_FILE}, .run_in_pieces = reconstruct_in_pieces
#define FROM_PAGES .inputs = {&PAGES_FILE}
#define TO_ARCHIVE CHAIN(0), .outputs = {&PACKED_FILE}
#define TO_TRACKS                                                        \
    CHAIN(TPCGPU_FOR_TRACKER), .outputs = {&PACKED_FILE, TRACK_OUTPUTS}, \
                               .add_files = add_found_clusters

static bool choose_step(Job *job)
{
    static const Step PAGES = {FROM_PAGES, TO_ARCHIVE}, DIGITS_TO_TRACKS = {FROM_DIGITS, TO_TRACKS},
                      PAGES_TO_TRACKS = {FROM_PAGES, TO_TRACKS};
    const char *tracks = job->options->given[OPTION_TRACKS];
    if (tracks && !*tracks) return USAGE_FAILURE("a path is empty");
    bool reads_pages;
    if (!choose_source(job, &reads_pages)) return false;
    if (tracks) job->step = reads_pages ? &PAGES_TO_TRACKS : &DIGITS_TO_TRACKS;
    else if (reads_pages) job->step = &PAGES;
    return tracks || job_setting(job, "reject") == 0 ||
           USAGE_FAILURE("the setting reject needs tracks: add --tracks OUT");
}

const Step RECONSTRUCT = {FROM_DIGITS, TO_ARCHIVE, .choose = choose_step};
