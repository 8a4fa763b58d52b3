#define MANY_FMAS
#include "cpu/tpc_fit/group.h"

#include "common/tpc_fit/dedx.h"
#include "common/tpc_fit/fit.h"

enum { PREFETCHED_STEPS = 6 };

typedef struct Steps {
    Point points[MAX_FITTED_HITS];
    Note notes[MAX_FITTED_HITS];
} Steps;

_Static_assert(sizeof(Steps) <= GROUP_SCRATCH_BYTES, "a thread's scratch holds its steps");

/* Spare lanes, and steps beyond a list's end, repeat a hit. */
typedef struct Group {
    const tpcgpu_track_hit *first[LANES]; /* in flight */
    int last[LANES];
    vint count;
} Group;

static const tpcgpu_track_hit *hit_of(const Group *group, int lane, int index)
{
    return group->first[lane] - (index < group->last[lane] ? index : group->last[lane]);
}

/* Gives the time of each lane's first hit. */
static vint load_points(const TpcModel *model, const PackedCluster *clusters, const Group *group,
                        Point *points)
{
    const int longest = v_largest(group->count);
    for (int k = 0; k < longest; k++) /* a point's room holds its words meanwhile */
        for (int lane = 0; lane < LANES; lane++) {
            __builtin_prefetch(&clusters[hit_of(group, lane, k + PREFETCHED_STEPS)->cluster]);
            const tpcgpu_track_hit *hit = hit_of(group, lane, k);
            uint32_t words[4];
            memcpy(words, &hit->sector, sizeof *words);
            memcpy(words + 1, &clusters[hit->cluster], sizeof *clusters);
            UNROLL
            for (size_t i = 0; i < 4; i++)
                memcpy((char *)&points[k] + i * sizeof(vint) + 4 * (size_t)lane, &words[i], 4);
        }
    vint first_time = v_int(0);
    for (int k = 0; k < longest; k++) {
        HitWords words;
        memcpy(&words, &points[k], sizeof words);
        if (k == 0) first_time = words.time_flags & 0xFFFFFF;
        points[k] = point_of(model, &words, first_time);
    }
    return first_time;
}

static void measure_dedx(const TpcModel *model, const Steps *steps, int lane, int32_t first_leg,
                         uint32_t length, tpcgpu_track_extra *extra)
{
    DedxKeys keys;
    DedxTally tally = 0;
    for (uint32_t k = 0; k < length; k++)
        tally +=
            make_dedx_keys(model->tables, steps->points, steps->notes, lane, first_leg, k, &keys);
    for (int charge = 0; charge < DEDX_CHARGES; charge++) {
        int32_t *all = keys.of[charge];
        for (uint32_t k = length; k % LANES; k++) all[k] = NO_DEDX_KEY;
        vint sums[DEDX_MEANS] = {0};
        for (uint32_t k = 0; k < length; k += LANES) {
            vint own;
            memcpy(&own, all + k, sizeof own);
            add_kept_values(sums, own, all, length, tally);
        }
        for (int mean = 0; mean < DEDX_MEANS; mean++) {
            int32_t sum = 0;
            for (int i = 0; i < LANES; i++) sum += sums[mean][i];
            write_dedx(extra, charge, mean, sum, tally);
        }
    }
}

static void finish_track(const TpcModel *model, const TpcCandidates *candidates, uint32_t index,
                         const Fitted *fitted, const Steps *steps, int lane)
{
    write_track(candidates, index, fitted, lane);
    const tpcgpu_track track = candidates->tracks[index];
    for (uint32_t k = 0; k < track.n_hits; k++) {
        tpcgpu_track_hit *hit = &candidates->hits[hit_in_flight(&track, k)];
        hit->state = judged_state(&track, steps->notes, lane, k, hit->state);
    }
    if (track.ok && candidates->extras)
        measure_dedx(model, steps, lane, leg_of(fitted->inner_place)[lane],
                     min_u32(track.n_hits, DEDX_HITS), &candidates->extras[index]);
}

static void fit_group(const TpcModel *model, const TpcCandidates *candidates, const uint32_t *order,
                      uint32_t count, Steps *steps)
{
    Group group = {0};
    for (uint32_t lane = 0; lane < LANES; lane++) {
        const tpcgpu_track *track = &candidates->tracks[order[min_u32(lane, count - 1)]];
        group.first[lane] = &candidates->hits[hit_in_flight(track, 0)];
        group.count[lane] = (int32_t)fitted_length(track);
        group.last[lane] = group.count[lane] - 1;
    }
    const vint first_time = load_points(model, candidates->clusters, &group, steps->points);
    const Fitted fitted = fit_points(model, steps->points, steps->notes, group.count, first_time);
    for (uint32_t lane = 0; lane < count; lane++)
        finish_track(model, candidates, order[lane], &fitted, steps, (int)lane);
}

static void prefetch_lists(const TpcCandidates *candidates, const uint32_t *order, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++) {
        const tpcgpu_track *track = &candidates->tracks[order[i]];
        for (uint32_t k = 0; k < fitted_length(track); k += 64 / sizeof *candidates->hits)
            __builtin_prefetch(&candidates->hits[hit_in_flight(track, k)], 1, 2);
    }
}

void ISA_NAME(tpc_fit_groups)(const TpcModel *shared_model, const TpcCandidates *candidates,
                              const uint32_t *order, uint32_t count, void *scratch)
{
    const TpcModel model = *shared_model; /* which no store can change */
    for (; count && !candidates->tracks[order[count - 1]].n_hits; count--)
        clear_track(candidates, order[count - 1]);
    for (uint32_t first = 0; first < count; first += LANES) {
        const uint32_t end = min_u32(first + LANES, count);
        prefetch_lists(candidates, order + end, min_u32(count - end, LANES));
        fit_group(&model, candidates, order + first, end - first, scratch);
    }
}
