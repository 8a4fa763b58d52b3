/* The step from clusters to an archive. */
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

static bool summarize(Job *job, const Arrays *arrays)
{
    tpcgpu_archive_info info;
    summary_count(job->summary, "tracks", buffer_info(arrays->in[TRACKS]).length);
    return warn_of_limited_charges(job, arrays->in[CLUSTERS]) &&
           summarize_archive(job, arrays->out[PACKED], &info);
}

const Step COMPRESS = {
    PROCESSOR(compressor, TPCGPU_FOR_COMPRESSOR),
    .in_o2_format = &COMPRESS_O2,
    .inputs = {&CLUSTERS_FILE, &CLUSTER_COUNTS_FILE, &TRACKS_FILE, &HITS_FILE, &ATTACHMENT_FILE},
    .outputs = {&PACKED_FILE},
    .unread = CLUSTER_LABEL_FILES,
    .run = compress,
    .summarize = summarize};
