/* The attachment words, after the fit. */
#ifndef TPCGPU_COMMON_TRACKER_ATTACH_H
#define TPCGPU_COMMON_TRACKER_ATTACH_H

#include "common/clusters/track_rules.h"
#include "common/tracker/lists.h"

enum { TUBE_SPOTS = 16 };

/* Half a tube's width, in a spot's units. An inclined track leaves several clusters in a row, as
 * far as half way to its clusters in the next rows. */
MATHS int32_t tube_reach(float run_cm, float units_per_cm)
{
    const float least_cm = 0.7f, most_cm = 4, per_run = 0.7f;
    const float cm = v_min(least_cm + per_run * fabsf(run_cm), most_cm);
    return v_truncate(chain_clamp(cm * units_per_cm, 0, 4096)) >> SPOT_COARSENING;
}

MATHS float y_of_spot(const ChainRow *plane, int32_t spot)
{
    return chain_y(plane, (spot & SPOT_PAD) << SPOT_COARSENING);
}

/* Around the piece's cluster in this row. */
MATHS SpotWindow tube_at(const Tracking *t, const Piece *piece, uint32_t row)
{
    const ChainRow plane = plane_at(t, (int32_t)row);
    const int32_t spot = t->index.spots[piece->clusters[row]], time = spot >> SPOT_TIME_SHIFT;
    const uint32_t beside = row > piece->end_rows[INNER] ? row - 1 : row + 1;
    float y_run = 0, z_run = 0;
    if (piece->clusters[beside] != NOTHING && piece->sectors[beside] == piece->sectors[row]) {
        const ChainRow other_plane = plane_at(t, (int32_t)beside);
        const int32_t other = t->index.spots[piece->clusters[beside]];
        y_run = y_of_spot(&plane, spot) - y_of_spot(&other_plane, other);
        z_run =
            (float)(time - (other >> SPOT_TIME_SHIFT)) * (1 << SPOT_COARSENING) * plane.cm_per_time;
    }
    const int32_t pads = tube_reach(y_run, plane.pads_per_cm);
    const int32_t times = tube_reach(z_run, plane.times_per_cm);
    const SpotWindow tube = {v_max_int(time - times, 0) << SPOT_TIME_SHIFT,
                             v_min_int(time + times, SPOT_LAST_TIME) << SPOT_TIME_SHIFT |
                                 SPOT_GIVEN,
                             (spot & SPOT_PAD) - pads, (spot & SPOT_PAD) + pads, SPOT_PAD};
    return tube;
}

/* Offers `word` to the clusters in the tube that no piece has. */
MATHS void mark_tube(const Tracking *t, const Piece *piece, uint32_t row, uint32_t word)
{
    const uint32_t *starts =
        t->sorted.row_starts + (size_t)piece->sectors[row] * t->sorted.rows + row;
    const uint32_t first =
        max_u32(piece->clusters[row], starts[0] + TUBE_SPOTS / 2) - TUBE_SPOTS / 2;
    const int32_t *spots = t->index.spots + first;
    const SpotWindow tube = tube_at(t, piece, row);
    int32_t inside = 0; /* mostly the piece's own alone */
    VECTORISE
    for (int i = 0; i < TUBE_SPOTS; i++) inside += is_within(&tube, spots[i]);
    if (inside == 1) return;
    uint32_t set = 0;
    for (int i = 0; i < TUBE_SPOTS; i++) set |= (uint32_t)is_within(&tube, spots[i]) << i;
    for (set &= low_bits(starts[1] - first); set; set &= set - 1) {
        const uint32_t i = first + lowest_set_bit(set);
        if (i != piece->clusters[row] && t->bids[i] == 0 && t->origins[i] != NOTHING)
            shared_raise(&t->words[t->origins[i]], word);
    }
}

/* Items are pieces. No cluster is in two lists, or in a list and a tube. */
MATHS void attach_piece(const Tracking *t, uint32_t number, Team team)
{
    const Role role = t->roles[number];
    const uint32_t owner = t->track_sums[role.leader];
    if (t->track_sums[role.leader + 1] == owner || !t->tracks[owner].ok) return;
    const Piece piece = t->kept[number];
    const tpcgpu_track_hit *list = t->hits + t->tracks[owner].first_hit;
    const uint32_t first_leg = list[t->tracks[owner].n_hits - 1].leg;
    for (uint32_t i = team.member; i < piece.hits; i += team.size) {
        const tpcgpu_track_hit hit = list[role.first_hit + i];
        t->words[hit.cluster] = bid_of_hit(owner, hit, first_leg);
    }
    for (uint32_t row = piece.end_rows[INNER]; team.size == 1 && row <= piece.end_rows[OUTER];
         row++)
        if (piece.clusters[row] != NOTHING) PREFETCH(&t->index.spots[piece.clusters[row]]);
    const uint32_t word = TPCGPU_ATTACH_ATTACHED | TPCGPU_ATTACH_TUBE | owner |
                          (role.leg == first_leg ? TPCGPU_ATTACH_GOOD_LEG : 0);
    for (uint32_t row = piece.end_rows[INNER] + team.member; row <= piece.end_rows[OUTER];
         row += team.size)
        if (piece.clusters[row] != NOTHING) mark_tube(t, &piece, row, word);
}

#endif
