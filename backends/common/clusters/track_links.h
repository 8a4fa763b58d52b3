/* How the caller's tracks become chains in sorted rows. */
#ifndef TPCGPU_COMMON_CLUSTERS_TRACK_LINKS_H
#define TPCGPU_COMMON_CLUSTERS_TRACK_LINKS_H

#include "common/clusters/order.h"

static inline bool wants_chains(const tpcgpu_compressor_job *job)
{
    return tpcgpu_has_places(job->places) && (job->tracks || job->settings.find_tracks);
}

/* The first index of a cluster that is in the sorted row [begin, end), searched from `guess`. */
MATHS uint32_t find_first_equal(const PackedCluster *sorted, uint32_t begin, uint32_t end,
                                uint32_t guess, PackedCluster cluster)
{
    uint32_t low = min_u32(guess, end - 1), high = low; /* the first match is in [low, high] */
    for (uint32_t step = 1; low > begin && !cluster_precedes(sorted[low - 1], cluster); step *= 2) {
        high = low - 1;
        low -= min_u32(step, low - begin);
    }
    for (uint32_t step = 1; high < end - 1 && cluster_precedes(sorted[high], cluster); step *= 2) {
        low = high + 1;
        high += min_u32(step, end - 1 - high);
    }
    while (low < high) {
        const uint32_t middle = (low + high) / 2;
        if (cluster_precedes(sorted[middle], cluster)) low = middle + 1;
        else high = middle;
    }
    return low;
}

MATHS bool has_twin(const PackedCluster *sorted, uint32_t first, uint32_t end)
{
    return first + 1 < end && !cluster_precedes(sorted[first], sorted[first + 1]);
}

/* It is CHAIN_END if the row has that cluster twice: only the input's order tells the two apart. */
MATHS uint32_t find_home(const PackedCluster *sorted, uint32_t begin, uint32_t end, uint32_t guess,
                         PackedCluster cluster)
{
    const uint32_t home = find_first_equal(sorted, begin, end, guess, cluster);
    return has_twin(sorted, home, end) ? CHAIN_END : home;
}

/* The step in rows from a candidate to the next in flight, or 0 if no chain may take it. */
MATHS int32_t chain_step(tpcgpu_track_hit from, tpcgpu_track_hit to)
{
    const int32_t step = to.row - from.row;
    const bool is_near = step >= -CHAIN_MAX_STEP && step <= CHAIN_MAX_STEP;
    return is_near && from.sector == to.sector && from.leg == to.leg ? step : 0;
}

/* Whether a step is a link, given the step before it. */
MATHS bool is_link(int32_t previous_step, int32_t step)
{
    return step && previous_step * step >= 0;
}

#endif
