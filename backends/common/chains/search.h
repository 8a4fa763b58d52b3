/* Finding the cluster of a row that continues a chain best. */
#ifndef TPCGPU_COMMON_CHAINS_SEARCH_H
#define TPCGPU_COMMON_CHAINS_SEARCH_H

#include "common/chains/filter.h"
#include "common/chains/index.h"

#if LANES == 1
#define LANE(vector, lane) (vector)
#else
#define LANE(vector, lane) (vector)[lane]
#endif

/* In a vint that names clusters. */
enum { NO_CLUSTER = -1 };

/* A row of one sector. */
typedef struct SearchedRow {
    ChainRow plane;
    IndexedRow clusters;
} SearchedRow;

typedef struct Hit {
    vint pad, time, q_tot, flags, sigma_pad, sigma_time;
} Hit;

/* Up to SPOTS_SEARCHED clusters: a bit for each, from `first` on. */
typedef struct Candidates {
    vint first, set;
} Candidates;

typedef struct Match {
    vint cluster;
    vfloat bits; /* that its position costs */
} Match;

MATHS ChainRow chain_plane(const tpcgpu_pad_plane *plane, const tpcgpu_pad_places *places,
                           uint32_t row)
{
    return chain_row(v_float(places->row_x_cm[row]), v_float(places->pad_width_cm[row]),
                     v_float(places->pad_length_cm[row]), v_float(plane->pads[row]),
                     v_float(places->drift_cm_per_bin));
}

MATHS vint from_lanes(const int32_t *lanes)
{
    vint vector;
    __builtin_memcpy(&vector, __builtin_assume_aligned(lanes, 4), sizeof vector);
    return vector;
}

/* Exact at powers of two, and at most 0.09 too low between them. */
MATHS vfloat rough_log2(vfloat x) { return v_to_float(v_bits(x)) * 0x1p-23f - 127.f; }

/* Lanes with NO_CLUSTER get the first cluster. */
MATHS Hit fetch_hit(const ChainIndex *index, vint cluster)
{
    const vint at = v_select_int(cluster < 0, v_int(0), cluster);
    int32_t words[3][LANES];
    UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        const PackedCluster *own = &index->clusters[(uint32_t)LANE(at, lane)];
        words[0][lane] = (int32_t)own->time_flags;
        words[1][lane] = (int32_t)own->pad_widths;
        words[2][lane] = (int32_t)own->charges;
    }
    const vint time_flags = from_lanes(words[0]), pad_widths = from_lanes(words[1]);
    const vint charges = from_lanes(words[2]);
    const Hit hit = {pad_widths & 0xFFFF,    time_flags & 0xFFFFFF,  charges >> 16 & 0xFFFF,
                     time_flags >> 24 & 255, pad_widths >> 24 & 255, pad_widths >> 16 & 255};
    return hit;
}

/* ---- The filter, with its default constants ---- */

MATHS void start_at(ChainFilter *filter, const ChainRow *plane, const Hit *hit)
{
    const ChainNoise noise = CHAIN_NOISE_DEFAULT;
    chain_start(filter, &noise, plane, hit->pad, hit->time, hit->q_tot, hit->flags);
}

MATHS void move_to(ChainFilter *filter, const ChainRow *plane)
{
    const ChainNoise noise = CHAIN_NOISE_DEFAULT;
    chain_move(filter, &noise, plane);
}

MATHS ChainExpectation expect_of(const ChainFilter *filter, const ChainRow *plane, vint q_tot,
                                 vint flags)
{
    const ChainNoise noise = CHAIN_NOISE_DEFAULT;
    return chain_expect(filter, &noise, plane, q_tot, flags);
}

MATHS void absorb_where(vmask is_wanted, ChainFilter *filter, const ChainRow *plane, const Hit *hit)
{
    if (!v_any(is_wanted)) return;
    const ChainNoise noise = CHAIN_NOISE_DEFAULT;
    const ChainExpectation expected = expect_of(filter, plane, hit->q_tot, hit->flags);
    ChainFilter absorbed = *filter;
    chain_absorb(&absorbed, &noise, plane, &expected, hit->pad, hit->time, hit->sigma_pad,
                 hit->sigma_time);
    *filter = chain_select(is_wanted, &absorbed, filter);
}

/* ---- Costs ---- */

/* What a hit's position costs in a chain, if residuals follow Student's distribution with these
 * degrees of freedom. */
MATHS vfloat position_bits(ChainExpectation expected, const Hit *hit, float freedom)
{
    const float log2_of_2_pi = 2.65f;
    chain_see_time(&expected, hit->time);
    const vfloat off_pad = v_to_float(hit->pad - expected.pad);
    const vfloat off_time = v_to_float(hit->time - expected.time);
    const vfloat area2 = expected.pad_variance * expected.time_variance;
    const vfloat spread =
        off_pad * off_pad * expected.time_variance + off_time * off_time * expected.pad_variance;
    return log2_of_2_pi + (0.5f * freedom + 1) * rough_log2(area2 + spread * (1 / freedom)) -
           (0.5f * freedom + 0.5f) * rough_log2(area2);
}

MATHS vfloat chained_bits(const ChainFilter *filter, const ChainRow *plane, const Hit *hit,
                          float freedom)
{
    return position_bits(expect_of(filter, plane, hit->q_tot, hit->flags), hit, freedom);
}

/* What a position costs by itself, where `count` lone clusters take this coarse time. */
MATHS vfloat lone_bits(const ChainRow *plane, vint duration, vint count)
{
    const vfloat pads = plane->middle_pad + plane->middle_pad + 64.f;
    return rough_log2(v_to_float(duration) * pads) - rough_log2(v_to_float(count)) +
           (float)SPOT_COARSENING;
}

/* The same among all clusters around each lane's, which is in the row `rows[number]`. */
MATHS vfloat crowd_bits(const ChainIndex *index, const IndexedRow *rows, vint number,
                        const ChainRow *plane, vint cluster)
{
    int32_t durations[LANES], counts[LANES];
    UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        const IndexedRow *row = &rows[LANE(number, lane)];
        const int32_t own = LANE(cluster, lane);
        const Surroundings around =
            surroundings_of(index, row, own < 0 ? row->first : (uint32_t)own);
        durations[lane] = around.duration;
        counts[lane] = (int32_t)around.count;
    }
    return lone_bits(plane, from_lanes(durations), from_lanes(counts));
}

/* ---- Searching ---- */

/* The bounds are included. Times are compared as whole spots, and pads after masking. */
typedef struct SpotWindow {
    int32_t earliest, latest, lowest_pad, highest_pad, mask;
} SpotWindow;

MATHS vmask is_within(const SpotWindow *window, vint spot)
{
    const vint pad = spot & window->mask;
    return (spot >= window->earliest) & (spot <= window->latest) & (pad >= window->lowest_pad) &
           (pad <= window->highest_pad);
}

/* A bit for each of the first spots that is in the window. Those past the row's end are noise. */
MATHS uint32_t spots_within(const SpotWindow *window, const int32_t *spots)
{
    enum { AT_ONCE = LANES == 1 ? 4 : 16 };
    uint32_t set = 0;
    ROLLED
    for (int first = 0; first < SPOTS_SEARCHED; first += AT_ONCE) {
        uint32_t part = 0;
        UNROLL
        for (int i = 0; i < AT_ONCE; i += LANES)
            part |= v_mask_bits(is_within(window, from_lanes(spots + first + i))) << i;
        set |= part << first;
        if (spots[first + AT_ONCE - 1] > window->latest) break;
    }
    return set;
}

MATHS vint coarse_within(vint x, int32_t limit)
{
    x = v_select_int(x > 0, x >> SPOT_COARSENING, v_int(0));
    return v_select_int(x < limit, x, v_int(limit));
}

/* The clusters of `rows[number]`, which is not empty, within these distances of an expected place.
 * `barred` is SPOT_CLAIMED, or 0 to take claimed clusters too. */
MATHS Candidates candidates_near(const ChainIndex *index, const IndexedRow *rows, vint number,
                                 vmask is_wanted, const ChainExpectation *expected, vint pads,
                                 vint times, int32_t barred)
{
    const vint earliest = coarse_within(expected->time - times, SPOT_LAST_TIME);
    const vint latest = coarse_within(expected->time + times, SPOT_LAST_TIME);
    const vint lowest = coarse_within(expected->pad - pads, SPOT_LAST_PAD);
    const vint highest = coarse_within(expected->pad + pads, SPOT_LAST_PAD);
    int32_t firsts[LANES], sets[LANES];
    UNROLL
    for (int lane = 0; lane < LANES; lane++)
        firsts[lane] =
            (int32_t)cluster_before(index, &rows[LANE(number, lane)], LANE(earliest, lane));
    UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        const uint32_t first = (uint32_t)firsts[lane];
        const SpotWindow window = {LANE(earliest, lane) << SPOT_TIME_SHIFT,
                                   LANE(latest, lane) << SPOT_TIME_SHIFT | SPOT_GIVEN,
                                   LANE(lowest, lane), LANE(highest, lane), SPOT_PAD | barred};
        const uint32_t end = rows[LANE(number, lane)].end;
        sets[lane] = (int32_t)(spots_within(&window, index->spots + first) & low_bits(end - first));
    }
    const Candidates found = {from_lanes(firsts),
                              v_select_int(is_wanted, from_lanes(sets), v_int(0))};
    return found;
}

/* Removes the earliest, and gives it or NO_CLUSTER. */
MATHS vint take_candidate(Candidates *candidates)
{
    const vuint set = (vuint)candidates->set, rest = set & (set - 1);
    const vint place = (v_bits(v_to_float((vint)(set ^ rest))) >> 23 & 255) - 127;
    candidates->set = (vint)rest;
    return v_select_int(set != 0, candidates->first + place, v_int(NO_CLUSTER));
}

/* A search takes the window of a faint, split cluster, and weighs the first few in it. */
enum { MOST_TRIED = 3, FAINT_Q_TOT = 40 };

MATHS vint reach_of(vfloat variance)
{
    const float deviations = 4, widest = 400;
    return v_truncate(v_min(deviations * v_sqrt(variance), v_float(widest)));
}

/* The cheapest cluster for a filter that has moved to this row. */
MATHS Match best_match(const ChainIndex *index, const SearchedRow *row, vmask is_wanted,
                       const ChainFilter *filter, int32_t barred)
{
    const float freedom = 6;
    Match best = {v_int(NO_CLUSTER), v_float(1000)};
    if (row->clusters.first == row->clusters.end) return best;

    const ChainExpectation vague =
        expect_of(filter, &row->plane, v_int(FAINT_Q_TOT), v_int(TPCGPU_CLUSTER_SPLIT_PAD));
    const vint pads = reach_of(vague.pad_variance);
    const vint times = reach_of(vague.time_variance);
    Candidates candidates =
        candidates_near(index, &row->clusters, v_int(0), is_wanted, &vague, pads, times, barred);
    ROLLED
    for (int tried = 0; tried < MOST_TRIED && v_any(candidates.set != 0); tried++) {
        const vint cluster = take_candidate(&candidates);
        const Hit hit = fetch_hit(index, cluster);
        const vfloat bits = chained_bits(filter, &row->plane, &hit, freedom);
        const vmask is_better = (cluster >= 0) & (bits < best.bits);
        best.cluster = v_select_int(is_better, cluster, best.cluster);
        best.bits = v_select(is_better, bits, best.bits);
    }
    return best;
}

#endif
