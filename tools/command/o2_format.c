/* The steps to and from O2's flat buffer. */
#include "commands.h"
#include "data_set.h"

enum { CLUSTERS, COUNTS, TRACKS, HITS, ATTACHMENT, FLAT = 0 };

#define NOT_RECORDED (-1e6) /* in the header, for the field or the last time bin */

static const DataFile TRACKS_FILE = {"tracks.npy", TPCGPU_RECORD_TRACK, SHAPE_LIST, true};
static const DataFile HITS_FILE = {"track_hits.npy", TPCGPU_RECORD_TRACK_HIT, SHAPE_LIST, true};
static const DataFile ATTACHMENT_FILE = {"cluster_attachment.npy", TPCGPU_RECORD_U32, SHAPE_LIST,
                                         true};
static const DataFile FLAT_FILE = {NULL, TPCGPU_RECORD_BYTE, SHAPE_LIST, false};

DEFINE_PROCESSOR(o2_compressor)
DEFINE_PROCESSOR(o2_decompressor)

static tpcgpu_clusters clusters_in(tpcgpu_buffer *const *buffers)
{
    return (tpcgpu_clusters){.struct_size = sizeof(tpcgpu_clusters),
                             .clusters = buffers[CLUSTERS],
                             .counts = buffers[COUNTS]};
}

static bool compress(Job *job, const Arrays *arrays)
{
    const tpcgpu_clusters clusters = clusters_in(arrays->in);
    const tpcgpu_tracks tracks = {.struct_size = sizeof tracks,
                                  .tracks = arrays->in[TRACKS],
                                  .hits = arrays->in[HITS],
                                  .attachment = arrays->in[ATTACHMENT]};
    const bool has_tracks = tracks.tracks || tracks.hits || tracks.attachment;
    if (has_tracks && !(tracks.tracks && tracks.hits))
        return FAILURE("%s has some files of tracks, but no %s", job->in,
                       tracks.tracks ? HITS_FILE.name : TRACKS_FILE.name);
    return succeeded(tpcgpu_o2_compressor_run(job->processor, &clusters,
                                              has_tracks ? &tracks : NULL, arrays->out[FLAT]));
}

static bool decompress(Job *job, const Arrays *arrays)
{
    const tpcgpu_clusters clusters = clusters_in(arrays->out);
    return succeeded(tpcgpu_o2_decompressor_run(job->processor, arrays->in[FLAT], &clusters));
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
    if (!summarize_flat(job, arrays->in[CLUSTERS], arrays->out[FLAT], &info)) return false;
    summary_count(job->summary, "rejected_clusters",
                  buffer_info(arrays->in[CLUSTERS]).length - info.attached_clusters -
                      info.unattached_clusters);
    return true;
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
    if (!summarize_flat(job, arrays->out[CLUSTERS], arrays->in[FLAT], &info)) return false;
    warn_if_overruled(job, "bz_kilogauss", info.bz_kilogauss);
    warn_if_overruled(job, "last_time_bin", info.last_time_bin);
    return true;
}

const Step COMPRESS = {
    PROCESSOR(o2_compressor, TPCGPU_FOR_O2_COMPRESSOR),
    .inputs = {&CLUSTERS_FILE, &CLUSTER_COUNTS_FILE, &TRACKS_FILE, &HITS_FILE, &ATTACHMENT_FILE},
    .outputs = {&FLAT_FILE},
    .unread = CLUSTER_LABEL_FILES,
    .run = compress,
    .summarize = summarize_compression};

const Step DECOMPRESS = {PROCESSOR(o2_decompressor, TPCGPU_FOR_O2_DECOMPRESSOR),
                         .inputs = {&FLAT_FILE},
                         .outputs = {&CLUSTERS_FILE, &CLUSTER_COUNTS_FILE},
                         .dependents = CLUSTER_DEPENDENTS,
                         .run = decompress,
                         .summarize = summarize_decompression};
