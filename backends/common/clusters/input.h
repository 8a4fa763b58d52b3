/* What a compressor is given, whatever its format and detector. */
#ifndef TPCGPU_COMMON_CLUSTERS_INPUT_H
#define TPCGPU_COMMON_CLUSTERS_INPUT_H

#include "common/clusters/rows.h"

enum { MAX_LIST_HITS = 65535 };

typedef struct ClusterArrays {
    const tpcgpu_array *clusters, *counts;
    const tpcgpu_array *tracks, *hits, *attachment; /* these may be NULL */
} ClusterArrays;

typedef struct Rejection {
    int32_t strategy; /* the setting `reject` */
    float max_q_pt, bz_kilogauss;
} Rejection;

/* Initialisers, from the job of either compressor. */
/* clang-format off */
#define ARRAYS_OF_JOB(job) \
    {(job)->clusters, (job)->counts, (job)->tracks, (job)->hits, (job)->attachment}
#define REJECTION_OF_JOB(job) \
    {(job)->settings.reject, (job)->settings.reject_q_pt, (job)->settings.bz_kilogauss}
/* clang-format on */

/* The arrays are in the back end's memory. */
typedef struct ClusterInput {
    const PackedCluster *clusters;
    const uint32_t *row_starts; /* sectors * rows + 1 */
    const tpcgpu_track *tracks;
    const tpcgpu_track_hit *hits;
    const uint32_t *words; /* NULL without tracks */
    uint32_t sectors, rows, cluster_count, track_count;
    uint64_t hit_count;
    Rejection rejection;
} ClusterInput;

/* All but the arrays, which each back end keeps in its own place. */
MATHS ClusterInput describe_input(const ClusterArrays *arrays, uint32_t rows, Rejection rejection)
{
    ClusterInput input;
    __builtin_memset(&input, 0, sizeof input);
    input.sectors = (uint32_t)arrays->counts->length / rows;
    input.rows = rows;
    input.cluster_count = (uint32_t)arrays->clusters->length;
    input.track_count = arrays->tracks ? (uint32_t)arrays->tracks->length : 0;
    input.hit_count = arrays->tracks ? arrays->hits->length : 0;
    input.rejection = rejection;
    return input;
}

#endif
