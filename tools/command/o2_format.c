/* The steps to and from O2's flat buffer. */
#include "commands.h"
#include "compression.h"

#define NOT_RECORDED (-1e6) /* in the header, for the field or the last time bin */

DEFINE_PROCESSOR(o2_compressor)
DEFINE_PROCESSOR(o2_decompressor)

static bool compress(Job *job, const Arrays *arrays)
{
    const tpcgpu_clusters clusters = clusters_in(arrays->in);
    tpcgpu_tracks tracks;
    return tracks_in(job, arrays, &tracks) &&
           succeeded(tpcgpu_o2_compressor_run(job->processor, &clusters,
                                              tracks.tracks ? &tracks : NULL, arrays->out[PACKED]));
}

static bool decompress(Job *job, const Arrays *arrays)
{
    const tpcgpu_clusters clusters = clusters_in(arrays->out);
    if (succeeded(tpcgpu_o2_decompressor_run(job->processor, arrays->in[PACKED], &clusters)))
        return true;
    tpcgpu_archive_info info = {.struct_size = sizeof info};
    if (tpcgpu_archive_describe(arrays->in[PACKED], &info) != TPCGPU_OK)
        return FAILURE("%s: %s", job->in, failure_message());
    return FAILURE("%s is an archive, not O2's flat buffer: leave out --format o2", job->in);
}

static bool summarize_flat(Job *job, const tpcgpu_buffer *clusters, const tpcgpu_buffer *flat,
                           tpcgpu_o2_info *info)
{
    *info = (tpcgpu_o2_info){.struct_size = sizeof *info};
    if (!succeeded(tpcgpu_o2_describe(flat, info))) return false;
    if (info->bz_kilogauss == NOT_RECORDED) info->bz_kilogauss = job_setting(job, "bz_kilogauss");
    summary_real(job->summary, "bz_kilogauss", info->bz_kilogauss);
    summary_count(job->summary, "mask", info->mask);
    summary_count(job->summary, "clusters", buffer_info(clusters).length);
    summary_count(job->summary, "tracks", info->tracks);
    summary_count(job->summary, "attached_clusters", info->attached_clusters);
    summary_count(job->summary, "unattached_clusters", info->unattached_clusters);
    summary_count(job->summary, "flat_bytes", buffer_info(flat).length);
    return true;
}

static bool summarize_compression(Job *job, const Arrays *arrays)
{
    tpcgpu_o2_info info;
    if (!summarize_flat(job, arrays->in[CLUSTERS], arrays->out[PACKED], &info)) return false;
    summary_count(job->summary, "rejected_clusters",
                  buffer_info(arrays->in[CLUSTERS]).length - info.attached_clusters -
                      info.unattached_clusters);
    return warn_of_limited_charges(job, arrays->in[CLUSTERS]);
}

static void warn_if_overruled(const Job *job, const char *setting, double recorded)
{
    const json_t *asked = json_object_get(json_object_get(job->summary, "settings"), setting);
    if (asked && recorded != NOT_RECORDED && (float)json_number_value(asked) != (float)recorded)
        report_warning("%s records %s=%g, and was decoded with that", job->in, setting, recorded);
}

static bool summarize_decompression(Job *job, const Arrays *arrays)
{
    tpcgpu_o2_info info;
    if (!summarize_flat(job, arrays->out[CLUSTERS], arrays->in[PACKED], &info)) return false;
    warn_if_overruled(job, "bz_kilogauss", info.bz_kilogauss);
    warn_if_overruled(job, "last_time_bin", info.last_time_bin);
    return true;
}

const Step COMPRESS_O2 = {
    PROCESSOR(o2_compressor, TPCGPU_FOR_O2_COMPRESSOR),
    .inputs = {&CLUSTERS_FILE, &CLUSTER_COUNTS_FILE, &TRACKS_FILE, &HITS_FILE, &ATTACHMENT_FILE},
    .outputs = {&PACKED_FILE},
    .unread = CLUSTER_LABEL_FILES,
    .run = compress,
    .summarize = summarize_compression};

const Step DECOMPRESS_O2 = {PROCESSOR(o2_decompressor, TPCGPU_FOR_O2_DECOMPRESSOR),
                            .inputs = {&PACKED_FILE},
                            .outputs = {&CLUSTERS_FILE, &CLUSTER_COUNTS_FILE},
                            .dependents = CLUSTER_DEPENDENTS,
                            .run = decompress,
                            .summarize = summarize_decompression};
