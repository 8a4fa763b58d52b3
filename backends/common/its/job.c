#include "common/its/job.h"

#include <inttypes.h>

#include "common/kalman/helix.h"

ItsFit its_fit_of(const tpcgpu_its_fitter_job *job)
{
    ItsFit fit = {.settings = job->settings,
                  .layers = job->layers,
                  .hit_count = (uint32_t)min_u64(job->hits->length, (uint64_t)INT32_MAX + 1)};
    if (fabsf(job->settings.bz_kilogauss) >= NEGLIGIBLE_KILOGAUSS) {
        fit.curvature_per_q = CURVATURE_PER_KILOGAUSS * job->settings.bz_kilogauss;
        fit.q_per_curvature = 1 / fit.curvature_per_q;
    }
    memcpy(fit.thickness, job->thickness_x0, sizeof fit.thickness);
    return fit;
}

tpcgpu_status its_fail_index(const tpcgpu_its_fitter_job *job, uint64_t position, int32_t index)
{
    return FAIL(TPCGPU_ERROR_DATA,
                "road %" PRIu64 " has hit index %" PRId32 " on layer %" PRIu64
                ", but there are %" PRIu64 " hits, and a hole is -1",
                position / job->layers, index, position % job->layers, job->hits->length);
}
