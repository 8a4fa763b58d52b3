/* Joined pieces form a path. It becomes one list for each run of firm joints, and all lists but the
 * one at the particle's origin are marked as its later turns. */
#ifndef TPCGPU_COMMON_TRACKER_LISTS_H
#define TPCGPU_COMMON_TRACKER_LISTS_H

#include "common/tracker/join.h"

enum { FEWEST_LIST_HITS = 10, MOST_LIST_PIECES = 32 };

MATHS void close_list(const Tracking *t, uint32_t leader, uint32_t hits, bool is_later_turn)
{
    t->roles[leader].is_later_turn = is_later_turn;
    t->track_sums[leader] = hits >= FEWEST_LIST_HITS;
    t->hit_sums[leader] = hits >= FEWEST_LIST_HITS ? hits : 0;
}

/* Items are pieces. Those that are joined in a ring stay so. */
MATHS void stand_alone(const Tracking *t, uint32_t piece)
{
    const Role alone = {piece, 0, 0, false, false};
    t->roles[piece] = alone;
    close_list(t, piece, t->kept[piece].hits, false);
}

typedef struct Path {
    uint32_t far_end;
    bool turns;
} Path;

MATHS Path path_from(const Tracking *t, uint32_t end)
{
    Path path = {end ^ 1, false};
    for (uint32_t next; (next = partner_of(t, path.far_end)) != NOTHING; path.far_end = next ^ 1)
        path.turns |= t->links[next].is_turn;
    return path;
}

MATHS uint32_t time_at_end(const Tracking *t, uint32_t end)
{
    const Piece *piece = &t->kept[end / 2];
    const uint32_t row = piece->end_rows[is_outer_end(end)];
    return packed_time(t->sorted.clusters[piece->clusters[row]]);
}

/* Particles fly outward. A looper flies away from the central electrode, so its clusters come ever
 * earlier, unless it has clearly lost energy the other way. */
MATHS bool is_origin(const Tracking *t, uint32_t end, uint32_t other, bool turns)
{
    if (!turns) return !is_outer_end(end);
    const float clear_ratio = 1.3f;
    const float bend = fabsf(t->kept[end / 2].bend), other_bend = fabsf(t->kept[other / 2].bend);
    if (v_max(bend, other_bend) > clear_ratio * v_min(bend, other_bend)) return bend < other_bend;
    const uint32_t time = time_at_end(t, end), other_time = time_at_end(t, other);
    return time != other_time ? time > other_time : end < other;
}

/* Items are ends. The one at which a particle stops walks its path, against the flight. */
MATHS void cast_roles(const Tracking *t, uint32_t end)
{
    if (partner_of(t, end) != NOTHING || partner_of(t, end ^ 1) == NOTHING) return;
    const Path path = path_from(t, end);
    if (is_origin(t, end, path.far_end, path.turns)) return;

    Role role = {end / 2, 0, 0, false, false};
    uint32_t pieces = 0;
    while (true) {
        role.runs_outward = !is_outer_end(end);
        t->roles[end / 2] = role;
        t->track_sums[end / 2] = t->hit_sums[end / 2] = 0;
        role.first_hit += t->kept[end / 2].hits;
        end = partner_of(t, end ^ 1);
        if (end == NOTHING) break;
        role.leg += t->links[end].is_turn;
        if (t->links[end].is_firm && ++pieces < MOST_LIST_PIECES) continue;
        close_list(t, role.leader, role.first_hit, true);
        role.leader = end / 2;
        role.first_hit = role.leg = pieces = 0;
    }
    close_list(t, role.leader, role.first_hit, false);
}

/* Items are pieces. */
MATHS void write_list(const Tracking *t, uint32_t number, Team team)
{
    const Role role = t->roles[number];
    const uint32_t first = t->hit_sums[role.leader], count = t->hit_sums[role.leader + 1] - first;
    if (count == 0) return;
    if (role.leader == number && team.member == 0) {
        tpcgpu_track *track = &t->tracks[t->track_sums[number]];
        track->first_hit = first;
        track->n_hits = count;
        track->merged_looper = role.is_later_turn;
    }
    const Piece piece = t->kept[number];
    const uint32_t step = role.runs_outward ? 1 : UINT32_MAX;
    uint32_t row = piece.end_rows[role.runs_outward ? INNER : OUTER] - step, passed = 0;
    for (uint32_t i = team.member; i < piece.hits; i += team.size) {
        while (passed <= i) {
            row += step;
            passed += piece.clusters[row] != NOTHING;
        }
        const tpcgpu_track_hit hit = {t->origins[piece.clusters[row]], piece.sectors[row],
                                      (uint8_t)row, role.leg, 0};
        t->hits[first + role.first_hit + i] = hit;
    }
}

#endif
