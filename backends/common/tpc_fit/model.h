/* The detector and the settings, as the fit reads them. */
#ifndef TPCGPU_COMMON_TPC_FIT_MODEL_H
#define TPCGPU_COMMON_TPC_FIT_MODEL_H

#include "common/tpc_fit/candidates.h"

/* Of a longer list only this many are fitted, from the particle's origin on. */
enum { MAX_FITTED_HITS = 1024 };

/* A band is a run of rows with one pad length. All beyond the fourth count as one. */
enum { DEDX_BANDS = 4 };

typedef struct TpcTables {
    float row_x[TPCGPU_MAX_ROWS], middle_pad[TPCGPU_MAX_ROWS];
    float pad_width[TPCGPU_MAX_ROWS], pad_length[TPCGPU_MAX_ROWS];
    float alpha[TPCGPU_MAX_SECTORS], cos_alpha[TPCGPU_MAX_SECTORS], sin_alpha[TPCGPU_MAX_SECTORS];
    uint8_t band[TPCGPU_MAX_ROWS];
} TpcTables;

/* The squares of the settings of these names. */
typedef struct ClusterVariances {
    float floor_y, floor_z, diffusion_y, diffusion_z, angle, split, edge, single, overlap;
} ClusterVariances;

typedef struct TpcModel {
    const TpcTables *tables; /* in the back end's memory */
    int32_t side_sectors;
    float drift_length, drift_per_bin, time_delay;
    bool is_triggered, has_field, has_field_map;
    float curvature_per_q;
    float field_map[3][TPCGPU_FIELD_TERMS];
    float mass, least_momentum, inverse_x0, loss_per_cm;
    ClusterVariances variances;
    float diffusion2, outlier_chi2;
} TpcModel;

SHARED void tpc_fill_tables(const TpcFitSetup *setup, TpcTables *tables);
SHARED TpcModel tpc_model_of(const TpcFitSetup *setup, const TpcTables *tables);

MATHS uint32_t fitted_length(const tpcgpu_track *track)
{
    return min_u32(track->n_hits, MAX_FITTED_HITS);
}

/* The fit counts hits along the flight, and a list runs against it. */
MATHS uint32_t hit_in_flight(const tpcgpu_track *track, uint32_t index)
{
    return track->first_hit + track->n_hits - 1 - index;
}

#endif
