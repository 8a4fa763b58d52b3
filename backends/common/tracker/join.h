/* Each end chooses the end that continues its helix best: across a gap or the central electrode, or
 * around a turn. Two that choose each other are joined. */
#ifndef TPCGPU_COMMON_TRACKER_JOIN_H
#define TPCGPU_COMMON_TRACKER_JOIN_H

#include "common/tracker/ends.h"

#define NO_MATCH 1e9f

/* The one helix that would lead from an end into another. */
typedef struct Bridge {
    float bend, climb, arc;
    float chord, aside; /* the distance along the mean heading, and across it */
    Direction half_turn;
} Bridge;

MATHS Bridge bridge_between(const End *a, const End *b, uint32_t kind)
{
    Bridge bridge;
    bridge.bend = (a->bend * b->bend_variance - b->bend * a->bend_variance) /
                  (a->bend_variance + b->bend_variance);
    float turn = v_principal_angle(b->heading + PI_FLOAT - a->heading);
    if (kind == PORT_TURN && (bridge.bend < 0 ? -turn : turn) < -0.3f)
        turn += v_copysign(2 * PI_FLOAT, bridge.bend);
    const Direction mean = direction_of(a->heading + 0.5f * turn);
    const float x = b->x - a->x, y = b->y - a->y;
    bridge.chord = x * mean.cosine + y * mean.sine;
    bridge.aside = y * mean.cosine - x * mean.sine;
    bridge.half_turn = direction_of(0.5f * turn);
    bridge.arc = fabsf(turn) > 3      ? turn / bridge.bend
                 : fabsf(turn) > 0.1f ? bridge.chord * 0.5f * turn / bridge.half_turn.sine
                                      : bridge.chord;
    return bridge;
}

/* A chi^2 of five terms, plus the logarithm of their variances. `looseness` scales the scattering.
 */
MATHS float mismatch(const End *a, const End *b, uint32_t kind, bool is_through_wall)
{
    const Bridge bridge = bridge_between(a, b, kind);
    const bool crosses = a->side != b->side;
    const float other_climb = crosses ? b->climb : -b->climb;
    const float climb = (a->climb * b->climb_variance + other_climb * a->climb_variance) /
                        (a->climb_variance + b->climb_variance);
    const float arc = fabsf(bridge.arc), bend2 = squared(bridge.bend), secant2 = 1 + squared(climb);
    if (bridge.arc < -10) return NO_MATCH;

    const float scatter = bend2 * (is_through_wall ? 20 : 0.02f * arc) + 1e-4f;
    const float heading_variance = a->heading_variance + b->heading_variance + scatter;
    const float climb_variance =
        a->climb_variance + b->climb_variance + scatter * secant2 + squared(0.03f * climb);
    const float bend_variance =
        a->bend_variance + b->bend_variance + bend2 * squared(is_through_wall ? 0.15f : 0.04f);
    const float place_variance = 0.15f;
    const float lever2 = 0.25f * squared(bridge.chord);
    float rise = b->drift - a->drift - climb * bridge.arc;
    if (crosses) { /* both must lead up to the electrode, which may lie anywhere in the gap */
        if (climb < 0 && squared(climb) > climb_variance) return NO_MATCH;
        rise = v_max(fabsf(b->drift - a->drift) - fabsf(climb) * arc, 0);
    }
    const float kink = 2 * bridge.half_turn.sine - bridge.bend * bridge.chord;
    return squared(bridge.aside) /
               (place_variance + lever2 * (heading_variance + 0.1f * arc * arc * bend_variance)) +
           squared(kink) / (heading_variance + lever2 * bend_variance + bend2 * place_variance) +
           squared(a->bend + b->bend) / bend_variance +
           squared(a->climb - other_climb) / climb_variance +
           squared(rise) / (place_variance * secant2 + 0.25f * arc * arc * climb_variance);
}

/* Spares most pairs the full comparison. */
MATHS bool may_match(const End *a, const End *b, bool is_turn)
{
    const float other_climb = a->side != b->side ? b->climb : -b->climb;
    if (fabsf(a->climb - other_climb) > 0.25f * (1 + fabsf(a->climb))) return false;
    if (is_turn)
        return a->side == b->side && fabsf(a->bend + b->bend) < 0.3f * fabsf(a->bend - b->bend);
    const float turn = v_principal_angle(b->heading + PI_FLOAT - a->heading);
    return fabsf(turn) < 0.3f + 10 * fabsf(a->bend - b->bend);
}

typedef struct Choice {
    Link link;
    float cost;
} Choice;

MATHS void consider(const Tracking *t, uint32_t own, uint32_t other, uint32_t kind, Choice *best)
{
    const bool is_turn = is_outer_end(own) == is_outer_end(other);
    if (own / 2 == other / 2 || is_turn != (kind == PORT_TURN)) return;
    const End *a = &t->ends[min_u32(own, other)], *b = &t->ends[max_u32(own, other)];
    if (!may_match(a, b, is_turn)) return;

    bool is_through_wall = false;
    if (is_turn && !is_outer_end(own)) {
        const Port *centre = &t->ports[PORT_KINDS * min_u32(own, other) + PORT_TURN];
        const float distance = CELL_CM * sqrtf(squared(centre->x) + squared(centre->y));
        is_through_wall = distance - 1 / fabsf(a->bend) < 0.92f * t->inner_cm;
    }
    const float chi2 = mismatch(a, b, kind, is_through_wall);
    if (!(chi2 < (is_through_wall ? 5 : is_turn ? 25 : 25))) return;
    const float cost = chi2 + (is_through_wall ? 20 : is_turn ? 5 : 0);
    if (cost > best->cost || (cost == best->cost && other > best->link.end)) return;
    const Choice better = {{other, (uint8_t)kind, !is_through_wall && (!is_turn || chi2 < 15)},
                           cost};
    *best = better;
}

/* No collision fills a cell like that, and passing it over bounds the time. */
MATHS void search_cell(const Tracking *t, const Port *port, uint32_t cell, Choice *best)
{
    const uint32_t most_ports = 2048;
    const uint32_t first = t->cell_starts[cell], end = t->cell_starts[cell + 1];
    const uint32_t kind = port->number % PORT_KINDS;
    if (end - first > most_ports) return;
    for (uint32_t i = first; i < end; i++) {
        const Port other = t->filed_ports[i];
        if ((fabsf(other.x - port->x) < 0.5f) & (fabsf(other.y - port->y) < 0.5f) &
            (fabsf(other.drift - port->drift) < 0.5f) &
            (fabsf(other.steepness - port->steepness) < 0.1f) & (other.number % PORT_KINDS == kind))
            consider(t, port->number / PORT_KINDS, other.number / PORT_KINDS, kind, best);
    }
}

/* Items are ends. */
MATHS void choose_partner(const Tracking *t, uint32_t number)
{
    Choice best = {{NOTHING, 0, false}, NO_MATCH};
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
