/* What the TPC fit is given on any back end, by its own processor or by the tracker. */
#ifndef TPCGPU_COMMON_TPC_FIT_CANDIDATES_H
#define TPCGPU_COMMON_TPC_FIT_CANDIDATES_H

#include "common/clusters/rows.h"

/* All in host memory. */
typedef struct TpcFitSetup {
    const tpcgpu_tpc_fitter_settings *settings;
    const tpcgpu_pad_plane *plane;
    const tpcgpu_pad_places *places; /* not zeros */
    const float *field_map;          /* TPCGPU_FIELD_COEFFICIENTS, or NULL for a uniform field */
} TpcFitSetup;

/* The arrays are in the back end's memory, and are not checked: every list lies within the hits,
 * has at most 65535 of them and shares none with another; every hit's cluster, sector and row
 * exist.
 *
 * Of a track the fit reads first_hit, n_hits and merged_looper, and writes all else; it needs no
 * rough state. Of a hit it writes TPCGPU_HIT_REJECTED and TPCGPU_HIT_NOT_FITTED. */
typedef struct TpcCandidates {
    const PackedCluster *clusters;
    tpcgpu_track *tracks;
    tpcgpu_track_hit *hits;
    tpcgpu_track_extra *extras; /* one per track, or NULL */
    uint32_t track_count, hit_count;
} TpcCandidates;

#endif
