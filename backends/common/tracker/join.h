/* Each end chooses the end that continues its helix best: across a gap or the central electrode, or
 * around a turn. Two that choose each other are joined. */
#ifndef TPCGPU_COMMON_TRACKER_JOIN_H
#define TPCGPU_COMMON_TRACKER_JOIN_H

#include "common/tracker/match.h"

typedef struct Choice {
    Link link;
    float cost;
} Choice;

/* Small circles must agree better than the cells ask. */
MATHS bool share_circle(const Port *a, const Port *b, const End *end)
{
    const float slack = 2 / CELL_CM, radius = 1 / (CELL_CM * fabsf(end->bend));
    return squared(a->x - b->x) + squared(a->y - b->y) < squared(slack + 0.4f * radius) &&
           fabsf(a->drift - b->drift) < slack + radius * (0.3f + 0.5f * fabsf(end->climb));
}

/* How near to the beam the circle of a turn's port comes, in radii of the first row. */
MATHS float clearance_of(const Tracking *t, const Port *centre, const End *end)
{
    const float distance = CELL_CM * sqrtf(squared(centre->x) + squared(centre->y));
    return (distance - 1 / fabsf(end->bend)) / t->inner_cm;
}

typedef struct Terms {
    float most_chi2, firm_chi2, handicap;
} Terms;

/* A circle that passes near the beam may be a primary's first turn, which a loose match must not
 * make another's later one. */
MATHS Terms terms_of(Joint joint, bool is_wide, float clearance)
{
    const Terms gap = {18, 18, 0}, wide_gap = {10, 10, 8}, turn = {25, 18, 5},
                wall = {clearance < 0.25f ? 2.f : 5.f, 0, 20};
    return joint == JOINT_WALL ? wall : joint == JOINT_TURN ? turn : is_wide ? wide_gap : gap;
}

/* Both ends of a pair must come to the same cost, so `a` is the lower. */
MATHS Choice rate_pair(const Tracking *t, const Port *a, const Port *b)
{
    const float wall_clearance = 0.92f;
    const Choice none = {{NOTHING, false, false}, NO_MATCH};
    const uint32_t first = a->number / PORT_KINDS, second = b->number / PORT_KINDS;
    const bool is_turn = a->number % PORT_KINDS == PORT_TURN;
    if (first / 2 == second / 2 || is_turn != (is_outer_end(first) == is_outer_end(second)))
        return none;
    const End *from = &t->ends[first], *to = &t->ends[second];
    if ((is_turn && !share_circle(a, b, from)) || !may_match(from, to, is_turn)) return none;

    const float clearance = is_turn && !is_outer_end(first) ? clearance_of(t, a, from) : 1;
    const Joint joint = clearance < wall_clearance ? JOINT_WALL : is_turn ? JOINT_TURN : JOINT_GAP;
    const Terms terms = terms_of(joint, a->number % PORT_KINDS == PORT_WIDE_GAP, clearance);
    const float chi2 = mismatch(from, to, joint);
    const Choice choice = {{NOTHING, is_turn, chi2 < terms.firm_chi2}, chi2 + terms.handicap};
    return chi2 < terms.most_chi2 ? choice : none;
}

MATHS void consider(const Tracking *t, const Port *own, const Port *other, Choice *best)
{
    const bool is_lower = own->number < other->number;
    const Port a = is_lower ? *own : *other, b = is_lower ? *other : *own;
    Choice choice = rate_pair(t, &a, &b);
    choice.link.end = other->number / PORT_KINDS;
    if (choice.cost == NO_MATCH || choice.cost > best->cost) return;
    if (choice.cost < best->cost || choice.link.end < best->link.end) *best = choice;
}

/* No collision overfills a cell, and passing over one that is bounds the time. */
MATHS void search_cell(const Tracking *t, const Port *port, uint32_t cell, Choice *best)
{
    const uint32_t most_ports = 1024;
    const float most_steepening = 0.1f;
    const uint32_t first = t->cell_starts[cell], end = t->cell_starts[cell + 1];
    const uint32_t kind = port->number % PORT_KINDS;
    if (end - first > most_ports) return;
    for (uint32_t i = first; i < end; i++) {
        const Port other = t->filed_ports[i];
        if ((fabsf(other.x - port->x) < 0.5f) & (fabsf(other.y - port->y) < 0.5f) &
            (fabsf(other.drift - port->drift) < 0.5f) &
            (fabsf(other.steepness - port->steepness) < most_steepening) &
            (other.number % PORT_KINDS == kind))
            consider(t, port, &other, best);
    }
}

/* Items are ends. */
MATHS void choose_partner(const Tracking *t, uint32_t number)
{
    Choice best = {{NOTHING, false, false}, NO_MATCH};
    ROLLED
    for (uint32_t kind = 0; kind < PORT_KINDS; kind++) {
        const Port port = t->ports[PORT_KINDS * number + kind];
        if (port.number == NOTHING) continue;
        const int32_t x = round_down(port.x - 0.5f), y = round_down(port.y - 0.5f);
        const int32_t drift = round_down(port.drift - 0.5f);
        ROLLED
        for (int32_t i = 0; i < 8; i++)
            search_cell(t, &port, cell_at(t, kind, x + i / 4, y + i / 2 % 2, drift + i % 2), &best);
    }
    t->links[number] = best.link;
}

MATHS uint32_t partner_of(const Tracking *t, uint32_t end)
{
    const uint32_t other = t->links[end].end;
    return other != NOTHING && t->links[other].end == end ? other : NOTHING;
}

#endif
