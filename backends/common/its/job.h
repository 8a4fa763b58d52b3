/* What every back end makes of a job of the ITS fitter. */
#ifndef TPCGPU_COMMON_ITS_JOB_H
#define TPCGPU_COMMON_ITS_JOB_H

#include "common/services.h"

/* All that is the same for every road. */
typedef struct ItsFit {
    tpcgpu_its_fitter_settings settings;
    float curvature_per_q, q_per_curvature; /* both 0 without a field */
    uint32_t layers;
    uint32_t hit_count; /* of those that an index can name */
    float thickness[TPCGPU_MAX_ITS_LAYERS];
} ItsFit;

/* The position among all roads' indices of the first bad one, if there is none. */
#define NO_BAD_INDEX UINT64_MAX

SHARED ItsFit its_fit_of(const tpcgpu_its_fitter_job *job);

/* The error for an index that is neither a hit's nor a hole. */
SHARED tpcgpu_status its_fail_index(const tpcgpu_its_fitter_job *job, uint64_t position,
                                    int32_t index);

#endif
