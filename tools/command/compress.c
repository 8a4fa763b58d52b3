/* The step from clusters to an archive. */
#include <inttypes.h>

#include "commands.h"
#include "compression.h"

DEFINE_PROCESSOR(compressor)

static bool compress(Job *job, const Arrays *arrays)
{
    const tpcgpu_clusters clusters = clusters_in(arrays->in);
    tpcgpu_tracks tracks;
    return tracks_in(job, arrays, &tracks) &&
           succeeded(tpcgpu_compressor_run(job->processor, &clusters,
                                           tracks.tracks ? &tracks : NULL, arrays->out[PACKED]));
}

/* The limits are those of ALICE's electronics, and another detector may exceed them by far. */
static void warn_of_limited_charges(const Job *job, const tpcgpu_buffer *clusters)
{
    enum { Q_MAX_LIMIT = 1023, Q_TOT_LIMIT = 25599 };
    const tpcgpu_buffer_info input = buffer_info(clusters);
    const int bits = (int)job_setting(job, "charge_bits");
    if (!bits || input.memory == TPCGPU_MEMORY_DEVICE) return;
    const tpcgpu_cluster *all = input.data;
    uint64_t limited = 0;
    for (uint64_t i = 0; i < input.length; i++)
        limited += (all[i].q_max > Q_MAX_LIMIT && all[i].q_max >> bits) ||
                   (all[i].q_tot > Q_TOT_LIMIT && all[i].q_tot >> bits);
    if (limited)
        report_warning("charge_bits limits q_max to %d and q_tot to %d, which cuts the charges of "
                       "%" PRIu64 " clusters",
                       Q_MAX_LIMIT, Q_TOT_LIMIT, limited);
}

static bool summarize(Job *job, const Arrays *arrays)
{
    tpcgpu_archive_info info;
    warn_of_limited_charges(job, arrays->in[CLUSTERS]);
    summary_count(job->summary, "tracks", buffer_info(arrays->in[TRACKS]).length);
    return summarize_archive(job, arrays->out[PACKED], &info);
}

const Step COMPRESS = {
    PROCESSOR(compressor, TPCGPU_FOR_COMPRESSOR),
    .in_o2_format = &COMPRESS_O2,
    .inputs = {&CLUSTERS_FILE, &CLUSTER_COUNTS_FILE, &TRACKS_FILE, &HITS_FILE, &ATTACHMENT_FILE},
    .outputs = {&PACKED_FILE},
    .unread = CLUSTER_LABEL_FILES,
    .run = compress,
    .summarize = summarize};
