/* The attachment words, after the fit. */
#ifndef TPCGPU_COMMON_TRACKER_ATTACH_H
#define TPCGPU_COMMON_TRACKER_ATTACH_H

#include "common/tracker/lists.h"
#include "common/tracks/rules.h"

/* Half a tube's width, in coarse units. An inclined track leaves several clusters in a row, as far
 * as half way to its clusters in the next rows. */
MATHS int32_t tube_reach(float run_cm, float units_per_cm)
{
    const float least_cm = 0.7f, most_cm = 4;
    return v_truncate(chain_clamp(least_cm + 0.7f * fabsf(run_cm), 0, most_cm) * units_per_cm *
                      (1.f / (1 << SPOT_COARSENING)));
}

/* Offers `word` to the clusters near one that no piece has. */
MATHS void mark_around(const Tracking *t, const IndexedRow *row, uint32_t cluster, int32_t pads,
                       int32_t times, uint32_t word)
{
    const uint32_t most_each_way = 16;
    const int32_t spot = t->index.spots[cluster], time = spot >> SPOT_TIME_SHIFT;
    const uint32_t lowest = max_u32(cluster, row->first + most_each_way) - most_each_way;
    const uint32_t end = min_u32(cluster + most_each_way, row->end);
    uint32_t i = cluster;
    while (i > lowest && t->index.spots[i - 1] >> SPOT_TIME_SHIFT >= time - times) i--;
    for (; i < end && t->index.spots[i] >> SPOT_TIME_SHIFT <= time + times; i++) {
        const int32_t aside = (t->index.spots[i] & SPOT_PAD) - (spot & SPOT_PAD);
        if (((uint32_t)(aside + pads) > 2u * (uint32_t)pads) | (i == cluster)) continue;
        if (t->bids[i] == 0 && t->origins[i] != NOTHING)
            shared_raise(&t->words[t->origins[i]], word);
    }
}

MATHS void mark_tube(const Tracking *t, const Piece *piece, uint32_t word)
{
    float last_y = 0, last_z = 0, y_run = 0, z_run = 0;
    for (uint32_t row = piece->end_rows[INNER], last_row = row; row <= piece->end_rows[OUTER];
         row++) {
        const uint32_t cluster = piece->clusters[row], sector = piece->sectors[row];
        if (cluster == NOTHING) continue;
        const ChainRow plane = plane_at(t, (int32_t)row);
        const int32_t spot = t->index.spots[cluster];
        const float y = chain_y(&plane, (spot & SPOT_PAD) << SPOT_COARSENING);
        const float z = (float)(spot >> SPOT_TIME_SHIFT << SPOT_COARSENING) * plane.cm_per_time;
        if (row == last_row + 1 && sector == piece->sectors[last_row])
            y_run = y - last_y, z_run = z - last_z;
        mark_around(t, &t->rows[sector * t->sorted.rows + row], cluster,
                    tube_reach(y_run, plane.pads_per_cm), tube_reach(z_run, plane.times_per_cm),
                    word);
        last_row = row, last_y = y, last_z = z;
    }
}

/* Items are pieces. No cluster is in two lists, or in a list and a tube. */
MATHS void attach_piece(const Tracking *t, uint32_t number)
{
    const Role role = t->roles[number];
    const uint32_t owner = t->track_sums[role.leader];
    if (t->track_sums[role.leader + 1] == owner || !t->tracks[owner].ok) return;
    const Piece piece = t->kept[number];
    const tpcgpu_track_hit *list = t->hits + t->tracks[owner].first_hit;
    const uint32_t first_leg = list[t->tracks[owner].n_hits - 1].leg;
    for (uint32_t i = 0; i < piece.hits; i++) {
        const tpcgpu_track_hit hit = list[role.first_hit + i];
        t->words[hit.cluster] = bid_of_hit(owner, hit, first_leg);
    }
    mark_tube(t, &piece,
              TPCGPU_ATTACH_ATTACHED | TPCGPU_ATTACH_TUBE | owner |
                  (role.leg == first_leg ? TPCGPU_ATTACH_GOOD_LEG : 0));
}

#endif
