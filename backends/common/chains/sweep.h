/* The chain finder's rules. It sweeps each sector outward, and at each row, the front:
 *
 * 1. Every trail, a chain that is still growing, bids for the cluster that saves it the most bits.
 * 2. SEED_STEPS rows behind, every cluster that nobody bid for pairs with its free neighbours in
 *    the next row, and each pair is followed up to the front. The best is that cluster's seed, and
 *    bids for all its clusters.
 * 3. A trail that has the highest bid takes its cluster. A seed that has all becomes a trail.
 *
 * A bid is an atomic maximum, and no two are equal, so the order of work does not matter.
 */
#ifndef TPCGPU_COMMON_CHAINS_SWEEP_H
#define TPCGPU_COMMON_CHAINS_SWEEP_H

#include "common/chains/search.h"

enum { SEED_STEPS = 5, MOST_PARTNERS = 8 };

/* Scores are bits saved, in 1/64. They are positive for what is worth a bid. */
enum { SCORE_BITS = 16 };

typedef struct Trail {
    ChainFilter filter; /* at the front */
    vint last, last_row;
    vint wanted, score; /* its bid */
} Trail;

typedef struct Seed {
    ChainFilter filter;
    vint clusters[SEED_STEPS + 1]; /* one a row, or NO_CLUSTER */
    vint last, last_row;
    vint score;
} Seed;

MATHS vint score_of(vfloat bits)
{
    return v_truncate(chain_clamp(bits * 64.f, 0, (1 << SCORE_BITS) - 1));
}

MATHS uint64_t trail_bid(int32_t score, int32_t last)
{
    return (uint64_t)score << 32 | (uint32_t)last;
}

/* What it costs to say how many rows further the next cluster lies. */
MATHS vfloat step_bits(vint rows)
{
    return v_select(rows == 1, v_float(0.2f), 0.9f + 0.8f * v_to_float(rows));
}

/* ---- Trails ---- */

MATHS vmask can_reach(const Trail *trail, uint32_t row)
{
    return (int32_t)row - trail->last_row <= (int32_t)CHAIN_MAX_STEP;
}

/* Moves to the front, and sets the bid. A cluster saves more than the density of all clusters
 * says: the lone ones are few, and a chain predicts charges and widths too. */
MATHS void choose_cluster(const ChainIndex *index, const SearchedRow *row, uint32_t front,
                          vmask is_alive, Trail *trail)
{
    const float further_bits = 2.5f;
    move_to(&trail->filter, &row->plane);
    const Match match = best_match(index, row, is_alive, &trail->filter, 0);
    trail->wanted = v_int(NO_CLUSTER);
    if (!v_any(match.cluster >= 0)) return;

    const vfloat lone = crowd_bits(index, &row->clusters, v_int(0), &row->plane, match.cluster);
    trail->score =
        score_of(lone + further_bits - match.bits - step_bits((int32_t)front - trail->last_row));
    trail->wanted = v_select_int(trail->score > 0, match.cluster, v_int(NO_CLUSTER));
}

MATHS void take_cluster(const ChainIndex *index, const ChainRow *plane, uint32_t row, vmask has_won,
                        Trail *trail)
{
    const Hit hit = fetch_hit(index, trail->wanted);
    absorb_where(has_won, &trail->filter, plane, &hit);
    trail->last = v_select_int(has_won, trail->wanted, trail->last);
    trail->last_row = v_select_int(has_won, v_int((int32_t)row), trail->last_row);
}

/* ---- Seeds. `rows` begins with that of their first clusters, and has at least two. ---- */

/* The free clusters of the next row that a track through `first` may reach. */
MATHS Candidates partners_of(const ChainIndex *index, const SearchedRow *rows, vint first)
{
    const float steepest_dy = 4, steepest_dz = 4, widest = 4096;
    const Candidates none = {v_int(0), v_int(0)};
    if (rows[1].clusters.first == rows[1].clusters.end) return none;

    const ChainRow *plane = &rows[1].plane;
    const Hit hit = fetch_hit(index, first);
    ChainFilter filter;
    start_at(&filter, &rows[0].plane, &hit);
    move_to(&filter, plane);
    const ChainExpectation expected = expect_of(&filter, plane, hit.q_tot, hit.flags);
    const vfloat dx = plane->x - rows[0].plane.x;
    return candidates_near(
        index, &rows[1].clusters, v_int(0), first >= 0, &expected,
        v_truncate(chain_clamp(steepest_dy * dx * plane->pads_per_cm, 0, widest)),
        v_truncate(chain_clamp(steepest_dz * dx * plane->times_per_cm, 0, widest)), SPOT_CLAIMED);
}

/* What a free cluster near this one costs if it stays alone. Where trails have come and found
 * nothing, the clusters are probably noise, and a seed needs more evidence. */
MATHS vfloat free_bits(const ChainIndex *index, const SearchedRow *row, uint32_t number,
                       vint cluster)
{
    const float suspicion_bits = 1.5f;
    int32_t durations[LANES], counts[LANES];
    for (int lane = 0; lane < LANES; lane++) {
        durations[lane] = counts[lane] = 1;
        if (LANE(cluster, lane) < 0) continue;
        const Surroundings around =
            surroundings_of(index, &row->clusters, (uint32_t)LANE(cluster, lane));
        durations[lane] = around.duration;
        counts[lane] = (int32_t)count_free(index, &around);
    }
    const vint count = from_lanes(counts);
    const vmask is_untouched = count > (number > SEED_STEPS ? 2 * SPOTS_AROUND : INT32_MAX);
    return lone_bits(&row->plane, from_lanes(durations), count) -
           v_select(is_untouched, v_float(suspicion_bits), v_float(0));
}

/* Follows a pair through free clusters, up to the front or the last of `row_count` rows. `lone` is
 * the free_bits of its first cluster. */
MATHS Seed follow_pair(const ChainIndex *index, const SearchedRow *rows, uint32_t first_row,
                       uint32_t row_count, vint first, vint second, vfloat lone)
{
    const float chain_bits = 4, caution_bits = 0.5f, worst_loss_bits = 2;
    const float pair_freedom = 3;
    const vmask is_wanted = first >= 0;
    const vfloat worth = lone - caution_bits;
    Seed seed;
    Hit hit = fetch_hit(index, first);
    start_at(&seed.filter, &rows[0].plane, &hit);
    move_to(&seed.filter, &rows[1].plane);
    hit = fetch_hit(index, second);
    vfloat saved = worth - chained_bits(&seed.filter, &rows[1].plane, &hit, pair_freedom) -
                   step_bits(v_int(1)) - chain_bits;
    absorb_where(is_wanted, &seed.filter, &rows[1].plane, &hit);
    seed.clusters[0] = first;
    seed.clusters[1] = seed.last = second;
    seed.last_row = v_int((int32_t)first_row + 1);
    UNROLL
    for (uint32_t step = 2; step <= SEED_STEPS; step++) seed.clusters[step] = v_int(NO_CLUSTER);

    ROLLED
    for (uint32_t step = 2; step <= SEED_STEPS && first_row + step < row_count; step++) {
        const vint row = v_int((int32_t)(first_row + step));
        move_to(&seed.filter, &rows[step].plane);
        const Match match = best_match(index, &rows[step], is_wanted, &seed.filter, SPOT_CLAIMED);
        const vfloat gain = worth - match.bits - step_bits(row - seed.last_row);
        const vmask is_taken = gain > -worst_loss_bits;
        if (!v_any(is_taken)) continue;
        hit = fetch_hit(index, match.cluster);
        absorb_where(is_taken, &seed.filter, &rows[step].plane, &hit);
        saved = v_select(is_taken, saved + gain, saved);
        UNROLL
        for (uint32_t i = 2; i <= SEED_STEPS; i++) /* so that a GPU keeps them in registers */
            if (i == step)
                seed.clusters[i] = v_select_int(is_taken, match.cluster, v_int(NO_CLUSTER));
        seed.last = v_select_int(is_taken, match.cluster, seed.last);
        seed.last_row = v_select_int(is_taken, row, seed.last_row);
    }
    seed.score = v_select_int(is_wanted, score_of(saved), v_int(0));
    return seed;
}

/* One seed's bid for its clusters. */
typedef struct Offer {
    uint64_t bid;
    int32_t clusters[SEED_STEPS + 1];
} Offer;

/* The row in it beats what seeds of earlier rows bid in vain. */
MATHS Offer seed_offer(const Seed *seed, uint32_t lane, uint32_t row)
{
    (void)lane;
    Offer offer;
    UNROLL
    for (int step = 0; step <= SEED_STEPS; step++)
        offer.clusters[step] = LANE(seed->clusters[step], lane);
    offer.bid =
        (uint64_t)row << (32 + SCORE_BITS) | trail_bid(LANE(seed->score, lane), offer.clusters[0]);
    return offer;
}

MATHS bool has_won_all(const Offer *offer, const uint64_t *bids)
{
    bool has_won = true;
    UNROLL
    for (int step = 0; step <= SEED_STEPS; step++)
        if (offer->clusters[step] >= 0) has_won &= bids[offer->clusters[step]] == offer->bid;
    return has_won;
}

/* Links and claims its clusters. Links count from `origin` clusters before the index. */
MATHS void chain_offer(const Offer *offer, const ChainIndex *index, uint32_t *next, uint32_t origin)
{
    int32_t last = NO_CLUSTER;
    UNROLL
    for (int step = 0; step <= SEED_STEPS; step++) {
        const int32_t cluster = offer->clusters[step];
        if (cluster < 0) continue;
        index->spots[cluster] |= SPOT_CLAIMED;
        if (step > 0) next[last] = origin + (uint32_t)cluster;
        last = cluster;
    }
}

/* ---- Sizes ---- */

/* The most clusters that `span` neighbouring rows hold, over all these sectors. A row has no more
 * seeds than clusters, and each trail has its own last cluster near the front. */
static inline uint32_t most_in_rows(const uint32_t *row_starts, uint32_t sectors, uint32_t rows,
                                    uint32_t span)
{
    uint32_t most = 0;
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t sum = 0;
        for (const uint32_t *starts = row_starts; starts < row_starts + (size_t)sectors * rows;
             starts += rows)
            sum += starts[min_u32(row + span, rows)] - starts[row];
        most = max_u32(most, sum);
    }
    return most;
}

#endif
