/* What the fitter's processors share, beyond the fit. */
#ifndef TPCGPU_COMMON_TPC_FIT_JOB_H
#define TPCGPU_COMMON_TPC_FIT_JOB_H

#include <inttypes.h>

#include "common/clusters/track_rules.h"
#include "common/tpc_fit/candidates.h"

static inline ClusterArrays arrays_to_fit(const tpcgpu_tpc_fitter_job *job)
{
    const ClusterArrays arrays = {job->clusters, job->counts, job->tracks, job->hits, NULL};
    return arrays;
}

/* Without its arrays. */
static inline ClusterInput input_to_fit(const tpcgpu_tpc_fitter_job *job)
{
    const ClusterArrays arrays = arrays_to_fit(job);
    const Rejection none = {0, 0, 0};
    return describe_input(&arrays, job->plane->rows, none);
}

static inline TpcFitSetup setup_to_fit(const tpcgpu_tpc_fitter_job *job)
{
    const TpcFitSetup setup = {&job->settings, job->plane, job->places, job->field_map};
    return setup;
}

/* Lists that overlap in the input do not in the output. */
static inline tpcgpu_status check_listed_hits(uint64_t hits)
{
    if (hits <= UINT32_MAX) return TPCGPU_OK;
    return FAIL(TPCGPU_ERROR_DATA, "the tracks list %" PRIu64 " hits, but at most 2^32 - 1 fit",
                hits);
}

static inline tpcgpu_status size_fitted_outputs(const tpcgpu_tpc_fitter_job *job, uint64_t hits)
{
    tpcgpu_array *const outputs[] = {job->fitted_tracks, job->fitted_hits, job->extras};
    const uint64_t lengths[] = {job->tracks->length, hits, job->tracks->length};
    return resize_outputs(outputs, lengths, 3);
}

#endif
