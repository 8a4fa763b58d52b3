/* Following each seed inward and outward, from row to row and into the neighbouring sectors. The
 * seed only gives a state: its own rows are searched again. Walks know nothing of each other.
 *
 * A walk adds up the evidence for its track, in bits. It stops when that has long been falling, and
 * its piece ends where it was highest. */
#ifndef TPCGPU_COMMON_TRACKER_FOLLOW_H
#define TPCGPU_COMMON_TRACKER_FOLLOW_H

#include "common/tracker/refit.h"

typedef struct Walks {
    Walker walker;
    vint seed, row, step; /* `step` is 0 in an idle lane */
    vfloat bits;
    vint best_row;
    vfloat best_bits, best_bend;
} Walks;

typedef struct Sighting {
    vint cluster;
    vfloat bits;
} Sighting;

/* The cluster that is most likely the track's, and how much more likely than a stranger's. */
MATHS Sighting look_around(const Tracking *t, const Walker *walker, vint row, const ChainRow *plane,
                           vmask is_wanted)
{
    const float freedom = 14;
    const float taken_bits = 3; /* most of a crowd belongs to other tracks, which will win it */
    const float most_lone_bits = 19.5f; /* even an empty row may have one close neighbour */
    const vint number = walker->sector * (int32_t)t->sorted.rows + row;
    const ChainExpectation vague = chain_expect(
        &walker->filter, &t->noise, plane, v_int(FAINT_Q_TOT), v_int(TPCGPU_CLUSTER_SPLIT_PAD));
    Candidates candidates =
        candidates_near(&t->index, t->rows, number, is_wanted, &vague, reach_of(vague.pad_variance),
                        reach_of(vague.time_variance), 0);
    Sighting best = {v_int(NO_CLUSTER), v_float(1000)};
    ROLLED
    for (int tried = 0; tried < MOST_TRIED && v_any(candidates.set != 0); tried++) {
        const vint cluster = take_candidate(&candidates);
        const Hit hit = fetch_hit(&t->index, cluster);
        const vfloat bits = position_bits(
            chain_expect(&walker->filter, &t->noise, plane, hit.q_tot, hit.flags), &hit, freedom);
        const vmask is_better = (cluster >= 0) & (bits < best.bits);
        best.cluster = v_select_int(is_better, cluster, best.cluster);
        best.bits = v_select(is_better, bits, best.bits);
    }
    const vfloat lone = crowd_bits(&t->index, t->rows, number, plane, best.cluster);
    best.bits = v_min(lone + taken_bits, v_float(most_lone_bits)) - best.bits;
    return best;
}

MATHS void move_across(const Tracking *t, Walker *walker, const ChainRow *plane, vmask is_busy)
{
    ChainFilter *f = &walker->filter;
    move_where(t, is_busy, f, plane);
    const vfloat edge = plane->x * t->wedges.half_tangent;
    const vint way = v_if(is_busy & (f->y > edge), 1) - v_if(is_busy & (f->y < -edge), 1);
    if (!v_any(way != 0)) return;
    change_sector(&t->wedges, walker, way);
    move_where(t, way != 0, f, plane);
}

MATHS void note_clusters(const Tracking *t, const Walks *walks, vint cluster)
{
    UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        if (LANE(walks->step, lane) == 0) continue;
        const size_t at = (size_t)LANE(walks->seed, lane) * t->sorted.rows + LANE(walks->row, lane);
        t->piece_clusters[at] = (uint32_t)LANE(cluster, lane);
        t->piece_sectors[at] = (uint8_t)LANE(walks->walker.sector, lane);
    }
}

/* A search misses a CPU's caches three times in a row: bucket, spots and cluster. So a visit asks
 * for the next row's bucket when it begins, and for the rest when it ends. */
MATHS vint ask_for_buckets(const Tracking *t, const Walks *walks, const ChainRow *plane)
{
    const ChainExpectation here =
        chain_expect(&walks->walker.filter, &t->noise, plane, v_int(0), v_int(0));
    const vint time =
        (here.time + v_truncate(64.f * here.time_slope) * walks->step) >> SPOT_COARSENING;
    const vint number = walks->walker.sector * (int32_t)t->sorted.rows +
                        v_clamp_int(walks->row + walks->step, 0, (int32_t)t->sorted.rows - 1);
    int32_t buckets[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        buckets[lane] = (int32_t)bucket_of(&t->rows[LANE(number, lane)], LANE(time, lane));
        PREFETCH(&t->index.buckets[buckets[lane]]);
    }
    return from_lanes(buckets);
}

MATHS void ask_for_clusters(const Tracking *t, vint buckets)
{
    for (int lane = 0; lane < LANES; lane++) {
        const uint32_t near = t->index.buckets[LANE(buckets, lane)];
        const uint32_t before = max_u32(near, SPOTS_AROUND) - SPOTS_AROUND;
        PREFETCH(&t->index.spots[before]);
        PREFETCH(&t->index.spots[near + SPOTS_AROUND]);
        PREFETCH(&t->index.clusters[near]);
    }
}

/* Gives the lanes whose walks are over. */
MATHS vmask visit_rows(const Tracking *t, Walks *walks)
{
    const float miss_bits = -2, blind_bits = -0.1f;
    const float patience_bits = 16, steepest = 5.9f;
    ChainFilter *f = &walks->walker.filter;
    const ChainRow plane = plane_at(t, walks->row);
    const vmask is_busy = walks->step != 0;
    move_across(t, &walks->walker, &plane, is_busy);
    const vmask is_open = is_busy & (v_abs(f->dy) < steepest);

    const vint buckets_ahead = LANES > 1 ? ask_for_buckets(t, walks, &plane) : v_int(0);
    const Sighting sighting = look_around(t, &walks->walker, walks->row, &plane, is_open);
    const vmask is_taken = sighting.bits > 0.f;
    const vint cluster = v_select_int(is_taken, sighting.cluster, v_int(NO_CLUSTER));
    const Hit hit = fetch_hit(&t->index, cluster);
    const vmask is_blind =
        v_abs(f->y) > (plane.middle_pad - 64.f) * plane.cm_per_pad; /* between sectors */
    if (LANES > 1) ask_for_clusters(t, buckets_ahead);
    take_hit(t, is_taken, f, &plane, &hit);
    note_clusters(t, walks, cluster);

    walks->bits += v_select(is_taken, sighting.bits,
                            v_select(is_blind, v_float(blind_bits), v_float(miss_bits)));
    const vmask is_best = walks->bits > walks->best_bits;
    walks->best_row = v_select_int(is_best, walks->row, walks->best_row);
    walks->best_bits = v_select(is_best, walks->bits, walks->best_bits);
    walks->best_bend = v_select(is_best, f->bend, walks->best_bend);
    const vint row = walks->row + walks->step;
    const vmask goes_on = is_open & (row >= 0) & (row < (int32_t)t->sorted.rows) &
                          (walks->bits > walks->best_bits - patience_bits);
    walks->row = v_select_int(goes_on, row, walks->row);
    return is_busy & v_not(goes_on);
}

/* The inward walks come first, and then the outward ones. Gives whether there is a row to visit. */
MATHS bool begin_walk(const Tracking *t, Walks *walks, uint32_t lane, uint32_t item)
{
    const bool is_outward = item >= t->seed_count;
    const uint32_t seed = is_outward ? item - t->seed_count : item;
    Piece *piece = &t->pieces[t->first_piece + seed];
    const int32_t row = piece->seed_row + is_outward, step = is_outward ? 1 : -1;
    piece->weights[is_outward] = 0;
    if (row == (int32_t)t->sorted.rows) return false;

    load_walker(&walks->walker, lane, &t->walkers[seed]);
    LANE(walks->seed, lane) = (int32_t)seed;
    LANE(walks->row, lane) = row;
    LANE(walks->step, lane) = step;
    LANE(walks->best_row, lane) = row - step;
    LANE(walks->bits, lane) = LANE(walks->best_bits, lane) = 0;
    LANE(walks->best_bend, lane) = LANE(walks->walker.filter.bend, lane);
    return true;
}

MATHS void end_walk(const Tracking *t, Walks *walks, uint32_t lane)
{
    (void)lane;
    Piece *piece = &t->pieces[t->first_piece + (uint32_t)LANE(walks->seed, lane)];
    const bool is_outward = LANE(walks->step, lane) > 0;
    piece->end_rows[is_outward] = (uint16_t)LANE(walks->best_row, lane);
    piece->weights[is_outward] = 1 + (uint32_t)(16 * clamp_to(LANE(walks->best_bits, lane), 1e5f));
    if (!is_outward) piece->bend = clamp_to(LANE(walks->best_bend, lane), 1);
    LANE(walks->step, lane) = 0;
}

/* Items are two for each of this round's seeds. A lane takes the next as soon as it is idle. */
MATHS void walk_seeds(const Tracking *t, uint32_t first, uint32_t end)
{
    Walks walks;
    __builtin_memset(&walks, 0, sizeof walks);
    for (uint32_t idle = low_bits(LANES);;) {
        for (; idle && first < end; first++)
            if (begin_walk(t, &walks, LANES == 1 ? 0 : lowest_set_bit(idle), first))
                idle &= idle - 1;
        if (idle == low_bits(LANES)) return;
        uint32_t over;
        while (!(over = v_mask_bits(visit_rows(t, &walks)))) continue;
        idle |= over;
        for (; over; over &= over - 1) end_walk(t, &walks, lowest_set_bit(over));
    }
}

#endif
