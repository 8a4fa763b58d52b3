#include "compression.h"

#include <inttypes.h>

const DataFile PACKED_FILE = {NULL, TPCGPU_RECORD_BYTE, SHAPE_LIST, false};

tpcgpu_clusters clusters_in(tpcgpu_buffer *const *buffers)
{
    return (tpcgpu_clusters){.struct_size = sizeof(tpcgpu_clusters),
                             .clusters = buffers[CLUSTERS],
                             .counts = buffers[COUNTS]};
}

bool tracks_in(const Job *job, const Arrays *arrays, tpcgpu_tracks *tracks)
{
    *tracks = (tpcgpu_tracks){.struct_size = sizeof *tracks,
                              .tracks = arrays->in[TRACKS],
                              .hits = arrays->in[HITS],
                              .attachment = arrays->in[ATTACHMENT]};
    const bool has_some = tracks->tracks || tracks->hits || tracks->attachment;
    return !has_some || (tracks->tracks && tracks->hits) ||
           FAILURE("%s has some files of tracks, but no %s", job->in,
                   tracks->tracks ? HITS_FILE.name : TRACKS_FILE.name);
}

/* The limits are those of ALICE's electronics, and another detector may exceed them by far. */
enum { Q_MAX_LIMIT = 1023, Q_TOT_LIMIT = 25599 };

typedef struct LimitedCharges {
    int bits;
    uint64_t count;
} LimitedCharges;

static void count_limited(void *user, const void *records, uint64_t count)
{
    LimitedCharges *limited = user;
    const tpcgpu_cluster *clusters = records;
    for (uint64_t i = 0; i < count; i++)
        limited->count += (clusters[i].q_max > Q_MAX_LIMIT && clusters[i].q_max >> limited->bits) ||
                          (clusters[i].q_tot > Q_TOT_LIMIT && clusters[i].q_tot >> limited->bits);
}

bool warn_of_limited_charges(const Job *job, const tpcgpu_buffer *clusters)
{
    LimitedCharges limited = {.bits = (int)job_setting(job, "charge_bits")};
    if (limited.bits && !visit_records(clusters, count_limited, &limited)) return false;
    if (limited.count)
        report_warning("charge_bits limits q_max to %d and q_tot to %d, which cuts the charges of "
                       "%" PRIu64 " clusters",
                       Q_MAX_LIMIT, Q_TOT_LIMIT, limited.count);
    return true;
}

static json_t *recorded_settings(const tpcgpu_archive_info *info)
{
    json_t *settings =
        json_pack("{si si si si}", "find_tracks", info->find_tracks, "charge_bits",
                  info->charge_bits, "width_bits", info->width_bits, "reject", info->reject);
    if (info->reject) summary_real(settings, "reject_q_pt", info->reject_q_pt);
    if (info->last_time_bin >= 0)
        summary_count(settings, "last_time_bin", (uint64_t)info->last_time_bin);
    return settings;
}

bool summarize_archive(Job *job, const tpcgpu_buffer *archive, tpcgpu_archive_info *info)
{
    *info = (tpcgpu_archive_info){.struct_size = sizeof *info};
    if (!succeeded(tpcgpu_archive_describe(archive, info))) return false;
    json_t *summary = job->summary;
    summary_count(summary, "format_version", info->version);
    summary_real(summary, "bz_kilogauss", info->bz_kilogauss);
    json_object_set_new(summary, "recorded", recorded_settings(info));
    summary_count(summary, "clusters", info->clusters);
    summary_count(summary, "rejected_clusters", info->rejected_clusters);
    summary_count(summary, "chains", info->chains);
    summary_count(summary, "chained_clusters", info->chained_clusters);
    summary_count(summary, "chunks", info->chunks);
    summary_count(summary, "head_bytes", info->head_bytes);
    summary_count(summary, "archive_bytes", info->archive_bytes);
    if (info->clusters)
        summary_real(summary, "bits_per_cluster",
                     8 * (double)info->archive_bytes / (double)info->clusters);
    return true;
}
