/* The steps from digits or raw pages to an archive. The clusters stay in the back end's memory. */
#include "clusterize.h"
#include "commands.h"
#include "compression.h"
#include "settings.h"

/* The job's own processor is the cluster finder. */
static tpcgpu_status create_chain(Job *job)
{
    tpcgpu_buffer **found = job->found.out;
    tpcgpu_status status = CLUSTERIZE.create(job);
    if (status == TPCGPU_OK)
        status = tpcgpu_compressor_create(job->context, job->detector, &job->compressor);
    for (int i = CLUSTERS; status == TPCGPU_OK && i <= COUNTS; i++)
        status = tpcgpu_buffer_create(job->context, CLUSTERIZE.outputs[i]->record,
                                      TPCGPU_MEMORY_DEVICE, &found[i]);
    return status;
}

static tpcgpu_status set_chain(Job *job, const char *name, double value)
{
    const tpcgpu_status status =
        setting_is_for(name, CLUSTERIZE.processor) ? CLUSTERIZE.set(job, name, value) : TPCGPU_OK;
    if (status != TPCGPU_OK || !setting_is_for(name, COMPRESS.processor)) return status;
    return tpcgpu_compressor_set(job->compressor, name, value);
}

static tpcgpu_status destroy_chain(Job *job)
{
    arrays_destroy(&job->found);
    tpcgpu_compressor_destroy(job->compressor);
    return CLUSTERIZE.destroy(job);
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

static bool compress_found(Job *job, tpcgpu_buffer *archive)
{
    const tpcgpu_clusters clusters = clusters_in(job->found.out);
    return succeeded(tpcgpu_compressor_run(job->compressor, &clusters, NULL, archive));
}

static bool reconstruct(Job *job, const Arrays *arrays)
{
    const Arrays finder = finder_arrays(job, arrays);
    return finder_of(job)->run(job, &finder) && compress_found(job, arrays->out[PACKED]);
}

static bool summarize(Job *job, const Arrays *arrays)
{
    const Arrays finder = finder_arrays(job, arrays);
    tpcgpu_archive_info info;
    return finder_of(job)->summarize(job, &finder) &&
           summarize_archive(job, arrays->out[PACKED], &info);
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
    const PieceSink sink = {TPCGPU_MEMORY_DEVICE, forget_pieces, gather_piece, take_counts, NULL};
    NpyWriter files[MAX_OUTPUTS];
    tpcgpu_archive_info info;
    if (!create_output_files(job, files) || !clusterize_pieces(job, &CLUSTERIZE, &sink) ||
        !job_create_outputs(job, TPCGPU_MEMORY_HOST, &job->arrays))
        return false;
    report_progress("compressing", 1);
    tpcgpu_buffer *archive = job->arrays.out[PACKED];
    return compress_found(job, archive) && append_buffer(job, &files[PACKED], archive) &&
           summarize_archive(job, archive, &info);
}

#define CHAIN PROCESSOR(chain, TPCGPU_FOR_CLUSTERIZER | TPCGPU_FOR_COMPRESSOR)

static const Step RECONSTRUCT_PAGES = {CHAIN,
                                       .inputs = {&PAGES_FILE},
                                       .outputs = {&PACKED_FILE},
                                       .unread = DIGIT_LABEL_FILES,
                                       .run = reconstruct,
                                       .summarize = summarize};

static bool choose_step(Job *job)
{
    bool reads_pages;
    if (!choose_source(job, &reads_pages)) return false;
    if (reads_pages) job->step = &RECONSTRUCT_PAGES;
    return job_setting(job, "reject") == 0 ||
           USAGE_FAILURE("the setting reject needs tracks, which only compress reads");
}

const Step RECONSTRUCT = {CHAIN,
                          .choose = choose_step,
                          .inputs = {&DIGITS_FILE},
                          .outputs = {&PACKED_FILE},
                          .unread = DIGIT_LABEL_FILES,
                          .run = reconstruct,
                          .summarize = summarize,
                          .run_in_pieces = reconstruct_in_pieces};
