/* Tracks for a caller who has none: the way from the job to the chain finder, and back. */
#ifndef TPCGPU_COMMON_O2_FOUND_TRACKS_H
#define TPCGPU_COMMON_O2_FOUND_TRACKS_H

#include "common/o2/encoding.h"

MATHS bool o2_finds_tracks(const tpcgpu_o2_compressor_job *job)
{
    return job->settings.find_tracks && job->settings.track_model && !job->tracks;
}

/* For the intake. It does not round: the compressor will, and twice is not the same as once. */
MATHS tpcgpu_compressor_job o2_intake_job(const tpcgpu_o2_compressor_job *job)
{
    tpcgpu_compressor_job intake;
    __builtin_memset(&intake, 0, sizeof intake);
    intake.settings.find_tracks = 1;
    intake.plane = job->plane;
    intake.places = job->places;
    intake.clusters = job->clusters;
    intake.counts = job->counts;
    return intake;
}

/* What the compressor takes in place of the caller's arrays. */
typedef struct O2FoundArrays {
    tpcgpu_array clusters, tracks, hits;
} O2FoundArrays;

MATHS tpcgpu_array o2_found_array(const void *data, uint64_t length, uint32_t record_bytes,
                                  tpcgpu_memory memory)
{
    const tpcgpu_array array = {(void *)data, length, length, memory, record_bytes, 0};
    return array;
}

typedef struct O2FoundTracks {
    SortedRows rows;
    const O2Tables *tables;
    float bz_kilogauss;
    tpcgpu_track *tracks;
    tpcgpu_track_hit *hits; /* room for one per cluster */
    uint32_t track_count;
} O2FoundTracks;

MATHS ClusterArrays o2_use_found_tracks(const tpcgpu_o2_compressor_job *job,
                                        const O2FoundTracks *found, tpcgpu_memory memory,
                                        O2FoundArrays *arrays)
{
    const uint32_t count = found->rows.count;
    arrays->clusters = o2_found_array(found->rows.clusters, count, sizeof(PackedCluster), memory);
    arrays->tracks =
        o2_found_array(found->tracks, found->track_count, sizeof(tpcgpu_track), memory);
    arrays->hits = o2_found_array(found->hits, count, sizeof(tpcgpu_track_hit), memory);
    const ClusterArrays all = {&arrays->clusters, job->counts, &arrays->tracks, &arrays->hits,
                               NULL};
    return all;
}

#endif
