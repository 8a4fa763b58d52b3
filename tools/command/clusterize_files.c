/* Writes the cluster finder's files, piece by piece. */
#include "clusterize.h"
#include "label_files.h"
#include "outputs.h"

static bool has_labels(const Job *job) { return job->step->outputs[OUT_LABELS]; }

static LabelWriter label_writer(NpyWriter *files)
{
    return (LabelWriter){&files[OUT_LABELS], &files[OUT_LABEL_OFFSETS]};
}

static bool begin_files(Job *job, void *files)
{
    return create_output_files(job, files) &&
           (!has_labels(job) || begin_labels(label_writer(files)));
}

static bool write_piece(Job *job, const Arrays *piece, void *user)
{
    NpyWriter *files = user;
    tpcgpu_buffer *const *out = piece->out;
    return append_buffer(job, &files[OUT_CLUSTERS], out[OUT_CLUSTERS]) &&
           (!has_labels(job) ||
            append_labels(label_writer(files), out[OUT_LABELS], out[OUT_LABEL_OFFSETS]));
}

static bool finish_files(Job *job, const uint32_t *counts, uint64_t rows, void *user)
{
    NpyWriter *files = user;
    return append_records(job, &files[OUT_COUNTS], counts, rows) &&
           finish_file(&files[OUT_CLUSTERS]) && finish_file(&files[OUT_COUNTS]) &&
           (!has_labels(job) || finish_labels(job, label_writer(files)));
}

bool clusterize_in_pieces(Job *job)
{
    NpyWriter files[MAX_OUTPUTS] = {0};
    const PieceSink sink = {TPCGPU_MEMORY_HOST, begin_files, write_piece, finish_files, files, 1};
    if (!clusterize_pieces(job, job->step, &sink)) return false;
    summary_count(job->summary, "clusters", files[OUT_CLUSTERS].length);
    if (has_labels(job)) summary_count(job->summary, "cluster_labels", files[OUT_LABELS].length);
    return true;
}
