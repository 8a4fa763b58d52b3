#include "cpu/chains/sweep.h"

#include "common/chains/sweep.h"

/* Trails and seeds lie in groups of LANES. The lanes after the last trail hold harmless numbers. */
typedef struct Sweep {
    ChainIndex index;
    uint64_t *bids; /* per cluster */
    uint32_t *next;
    uint32_t first_cluster; /* the sector's */
    Trail *trails;
    Seed *seeds;
    uint32_t trail_count, seed_count;
    SearchedRow *rows;
    uint32_t row_count;
} Sweep;

/* Pairs that wait for a vector to fill. */
typedef struct Pairs {
    vint first, second;
    vfloat lone;
    uint32_t count;
} Pairs;

typedef struct Crowd {
    uint64_t clusters;
    uint64_t in_reach, in_row; /* the most in rows that one step spans, and in one row */
} Crowd;

static Crowd crowd_of(const uint32_t *starts, uint32_t rows)
{
    return (Crowd){starts[rows] - starts[0], most_in_rows(starts, 1, rows, CHAIN_MAX_STEP + 1),
                   most_in_rows(starts, 1, rows, 1)};
}

/* A trail has clusters to itself in two rows, so one of them is not in the fullest. */
static uint64_t lay_out(Sweep *sweep, Crowd crowd, uint32_t rows, uint8_t *base)
{
    const uint64_t clusters = crowd.clusters, seeds = crowd.in_row;
    const uint64_t trails = min_u64(crowd.in_reach, clusters - crowd.in_row);
    uint64_t used = 0;
    sweep->index.spots = scratch_carve(base, &used, (clusters + SPOTS_SEARCHED) * sizeof(int32_t));
    sweep->index.buckets = scratch_carve(base, &used, clusters * sizeof(uint32_t));
    sweep->bids = scratch_carve(base, &used, clusters * sizeof(uint64_t));
    sweep->trails = scratch_carve(base, &used, divide_up(trails, LANES) * sizeof(Trail));
    sweep->seeds = scratch_carve(base, &used, divide_up(seeds, LANES) * sizeof(Seed));
    sweep->rows = scratch_carve(base, &used, rows * sizeof(SearchedRow));
    return used;
}

static uint64_t scratch_bytes(const SortedRows *rows, uint32_t sector)
{
    Sweep sweep;
    return lay_out(&sweep, crowd_of(rows->row_starts + (size_t)sector * rows->rows, rows->rows),
                   rows->rows, NULL);
}

_Static_assert(sizeof(Seed) >= sizeof(Trail), "the worst case is all clusters in one row");

/* Each sector rounds its arrays up twice: to whole vectors, and to their alignment. */
static uint64_t most_bytes(const tpcgpu_pad_plane *plane, uint64_t clusters)
{
    Sweep sweep;
    return lay_out(&sweep, (Crowd){clusters, clusters, clusters}, 0, NULL) +
           lay_out(&sweep, (Crowd){2, 1, 1}, plane->rows, NULL) * 2 * plane->sectors;
}

/* Between structs of vectors. */
MATHS void copy_lane(void *to, uint32_t to_lane, const void *from, uint32_t from_lane, size_t bytes)
{
    UNROLL
    for (size_t at = 0; at < bytes; at += sizeof(vint))
        memcpy((uint8_t *)to + at + sizeof(int32_t) * to_lane,
               (const uint8_t *)from + at + sizeof(int32_t) * from_lane, sizeof(int32_t));
}

static void build_index(Sweep *sweep, const SweepJob *job, const uint32_t *starts)
{
    const ChainIndex index = sweep->index;
    const uint32_t count = starts[job->rows->rows] - starts[0];
    for (uint32_t row = 0; row < job->rows->rows; row++) {
        const IndexedRow clusters =
            indexed_row(&index, starts[row] - starts[0], starts[row + 1] - starts[0]);
        sweep->rows[row] = (SearchedRow){chain_plane(job->plane, job->places, row), clusters};
        for (uint32_t i = clusters.first; i < clusters.end; i++)
            index_cluster(&index, &clusters, i);
    }
    memset(index.spots + count, 0, SPOTS_SEARCHED * sizeof(int32_t));
    for (uint32_t i = 0; i < count; i++) {
        if (sweep->next[i] == CHAIN_END) continue;
        index.spots[i] |= SPOT_GIVEN;
        index.spots[sweep->next[i] - starts[0]] |= SPOT_GIVEN;
    }
}

static void bid_for(const Sweep *sweep, int32_t cluster, uint64_t bid)
{
    sweep->bids[cluster] = max_u64(sweep->bids[cluster], bid);
}

/* ---- Trails ---- */

static void make_bids(Sweep *sweep, uint32_t front)
{
    const ChainIndex index = sweep->index;
    const SearchedRow row = sweep->rows[front];
    memset(sweep->bids + row.clusters.first, 0,
           (row.clusters.end - row.clusters.first) * sizeof(uint64_t));
    for (uint32_t first = 0; first < sweep->trail_count; first += LANES) {
        Trail *trail = &sweep->trails[first / LANES];
        const vmask is_alive = v_lane_numbers() < (int32_t)(sweep->trail_count - first);
        choose_cluster(&index, &row, front, is_alive, trail);
        for (uint32_t lanes = v_mask_bits(trail->wanted >= 0); lanes; lanes &= lanes - 1) {
            const uint32_t lane = lowest_set_bit(lanes);
            bid_for(sweep, trail->wanted[lane], trail_bid(trail->score[lane], trail->last[lane]));
            index.spots[trail->wanted[lane]] |= SPOT_CLAIMED;
        }
    }
}

static void settle_bids(Sweep *sweep, uint32_t front)
{
    for (uint32_t first = 0; first < sweep->trail_count; first += LANES) {
        Trail *trail = &sweep->trails[first / LANES];
        uint32_t winners = 0;
        for (uint32_t lanes = v_mask_bits(trail->wanted >= 0); lanes; lanes &= lanes - 1) {
            const uint32_t lane = lowest_set_bit(lanes);
            const int32_t wanted = trail->wanted[lane], last = trail->last[lane];
            if (sweep->bids[wanted] != trail_bid(trail->score[lane], last)) continue;
            sweep->next[last] = sweep->first_cluster + (uint32_t)wanted;
            winners |= 1u << lane;
        }
        const vmask has_won = (v_int((int32_t)winners) >> v_lane_numbers() & 1) != 0;
        take_cluster(&sweep->index, &sweep->rows[front].plane, front, has_won, trail);
    }
}

/* The last trail takes the place of each that cannot reach this row. */
static void retire_trails(Sweep *sweep, uint32_t row)
{
    for (uint32_t group = (uint32_t)divide_up(sweep->trail_count, LANES); group-- > 0;) {
        Trail *trail = &sweep->trails[group];
        uint32_t lanes = v_mask_bits(v_not(can_reach(trail, row))) &
                         low_bits(sweep->trail_count - group * LANES);
        while (lanes) {
            const uint32_t lane = highest_set_bit(lanes), last = --sweep->trail_count;
            copy_lane(trail, lane, &sweep->trails[last / LANES], last % LANES, sizeof *trail);
            lanes ^= 1u << lane;
        }
    }
}

/* ---- Seeds ---- */

/* A cluster's pairs come one after the other, and the first of the best stays. */
static void keep_seed(Sweep *sweep, const Seed *followed, uint32_t lane)
{
    uint32_t at = sweep->seed_count;
    if (at > 0) {
        const Seed *last = &sweep->seeds[(at - 1) / LANES];
        if (last->clusters[0][(at - 1) % LANES] == followed->clusters[0][lane]) {
            at--;
            if (last->score[at % LANES] >= followed->score[lane]) return;
        }
    }
    copy_lane(&sweep->seeds[at / LANES], at % LANES, followed, lane, sizeof *followed);
    sweep->seed_count = at + 1;
}

static void follow_pairs(Sweep *sweep, Pairs *pairs, uint32_t row)
{
    const vmask is_used = v_lane_numbers() < (int32_t)pairs->count;
    const Seed followed = follow_pair(&sweep->index, sweep->rows + row, row, sweep->row_count,
                                      v_select_int(is_used, pairs->first, v_int(NO_CLUSTER)),
                                      pairs->second, pairs->lone);
    for (uint32_t lanes = v_mask_bits(followed.score > 0); lanes; lanes &= lanes - 1)
        keep_seed(sweep, &followed, lowest_set_bit(lanes));
    pairs->count = 0;
}

/* The next free clusters from *at on, and NO_CLUSTER after the last. */
static vint next_free(const ChainIndex *index, uint32_t *at, uint32_t end)
{
    int32_t found[LANES];
    uint32_t count = 0, i = *at;
    for (; i < end && count < LANES; i++) {
        found[count] = (int32_t)i;
        count += is_free(index, i);
    }
    for (; count < LANES; count++) found[count] = NO_CLUSTER;
    *at = i;
    return from_lanes(found);
}

static void find_seeds(Sweep *sweep, uint32_t row)
{
    const SearchedRow *rows = sweep->rows + row;
    Pairs pairs = {0};
    sweep->seed_count = 0;
    for (uint32_t at = rows->clusters.first; at < rows->clusters.end;) {
        const vint first = next_free(&sweep->index, &at, rows->clusters.end);
        const Candidates partners = partners_of(&sweep->index, rows, first);
        const vmask has_any = partners.set != 0;
        const vfloat lone =
            free_bits(&sweep->index, rows, row, v_select_int(has_any, first, v_int(NO_CLUSTER)));
        for (uint32_t lanes = v_mask_bits(has_any); lanes; lanes &= lanes - 1) {
            const uint32_t lane = lowest_set_bit(lanes);
            uint32_t set = (uint32_t)partners.set[lane];
            for (int taken = 0; set && taken < MOST_PARTNERS; taken++, set &= set - 1) {
                pairs.first[pairs.count] = first[lane];
                pairs.second[pairs.count] = partners.first[lane] + (int32_t)lowest_set_bit(set);
                pairs.lone[pairs.count] = lone[lane];
                if (++pairs.count == LANES) follow_pairs(sweep, &pairs, row);
            }
        }
    }
    if (pairs.count > 0) follow_pairs(sweep, &pairs, row);
}

static void add_trail(Sweep *sweep, const Seed *seed, uint32_t seed_lane)
{
    Trail *trail = &sweep->trails[sweep->trail_count / LANES];
    const uint32_t lane = sweep->trail_count++ % LANES;
    if (lane == 0) *trail = (Trail){.filter = seed->filter};
    copy_lane(&trail->filter, lane, &seed->filter, seed_lane, sizeof seed->filter);
    trail->last[lane] = seed->last[seed_lane];
    trail->last_row[lane] = seed->last_row[seed_lane];
}

static Offer offer_of(const Sweep *sweep, uint32_t row, uint32_t i)
{
    return seed_offer(&sweep->seeds[i / LANES], i % LANES, row);
}

static void settle_seeds(Sweep *sweep, uint32_t row)
{
    for (uint32_t i = 0; i < sweep->seed_count; i++) {
        const Offer offer = offer_of(sweep, row, i);
        for (int step = 0; step <= SEED_STEPS; step++)
            if (offer.clusters[step] >= 0) bid_for(sweep, offer.clusters[step], offer.bid);
    }
    for (uint32_t i = 0; i < sweep->seed_count; i++) {
        const Offer offer = offer_of(sweep, row, i);
        if (!has_won_all(&offer, sweep->bids)) continue;
        chain_offer(&offer, &sweep->index, sweep->next, sweep->first_cluster);
        add_trail(sweep, &sweep->seeds[i / LANES], i % LANES);
    }
}

__attribute__((nonnull)) static void sweep_sector(const SweepJob *job, uint32_t sector,
                                                  uint32_t worker, void *scratch)
{
    const uint32_t rows = job->rows->rows;
    const uint32_t *starts = job->rows->row_starts + (size_t)sector * rows;
    if (starts[0] == starts[rows]) return;
    Sweep sweep = {.index.clusters = job->rows->clusters + starts[0],
                   .next = job->rows->next + starts[0],
                   .first_cluster = starts[0],
                   .row_count = rows};
    lay_out(&sweep, crowd_of(starts, rows), rows, scratch);
    build_index(&sweep, job, starts);
    for (uint32_t front = 0; front + 1 < rows + SEED_STEPS; front++) {
        if (!pool_goes_on(job->pool, worker, (double)front / (rows + SEED_STEPS))) return;
        retire_trails(&sweep, front);
        if (front < rows) {
            make_bids(&sweep, front);
            settle_bids(&sweep, front);
        }
        if (front < SEED_STEPS) continue;
        const uint32_t row = front - SEED_STEPS;
        find_seeds(&sweep, row);
        settle_seeds(&sweep, row);
    }
}

const Sweeper ISA_NAME(SWEEPER) = {scratch_bytes, most_bytes, sweep_sector};
