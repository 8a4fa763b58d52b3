/* How well the helices at two ends agree. */
#ifndef TPCGPU_COMMON_TRACKER_MATCH_H
#define TPCGPU_COMMON_TRACKER_MATCH_H

#include "common/tracker/ends.h"

#define NO_MATCH 1e9f

/* What lies between two ends: a gap, a turn in the gas, or one that leads through the
 * inner wall. */
typedef enum Joint { JOINT_GAP, JOINT_TURN, JOINT_WALL } Joint;

/* The one helix that would lead from an end into another. */
typedef struct Bridge {
    float bend, climb, arc;
    float chord, aside; /* the distance along the mean heading, and across it */
    float half_turn_sine;
} Bridge;

/* Of the track that runs on into `b`. The drift is mirrored beyond the central electrode. */
MATHS float climb_into(const End *a, const End *b)
{
    return a->side != b->side ? b->climb : -b->climb;
}

MATHS float turn_into(const End *a, const End *b)
{
    return v_principal_angle(b->heading + PI_FLOAT - a->heading);
}

/* Spares most pairs the full comparison. */
MATHS bool may_match(const End *a, const End *b, bool is_turn)
{
    if (fabsf(a->climb - climb_into(a, b)) > 0.25f * (1 + fabsf(a->climb))) return false;
    const float twice_bend = fabsf(a->bend - b->bend);
    if (is_turn) return a->side == b->side && fabsf(a->bend + b->bend) < 0.3f * twice_bend;
    return fabsf(turn_into(a, b)) < 0.3f + 0.5f * CELL_CM * twice_bend;
}

MATHS float mean_of(float a, float a_variance, float b, float b_variance)
{
    return (a * b_variance + b * a_variance) / (a_variance + b_variance);
}

MATHS Bridge bridge_between(const End *a, const End *b, Joint joint)
{
    const float most_overlap = 0.3f;
    Bridge bridge;
    bridge.bend = mean_of(a->bend, a->bend_variance, -b->bend, b->bend_variance);
    bridge.climb = mean_of(a->climb, a->climb_variance, climb_into(a, b), b->climb_variance);
    float turn = turn_into(a, b);
    if (joint != JOINT_GAP && (bridge.bend < 0 ? -turn : turn) < -most_overlap)
        turn += v_copysign(2 * PI_FLOAT, bridge.bend);
    const Direction mean = direction_of(a->heading + 0.5f * turn);
    const float x = b->x - a->x, y = b->y - a->y;
    bridge.chord = x * mean.cosine + y * mean.sine;
    bridge.aside = y * mean.cosine - x * mean.sine;
    bridge.half_turn_sine = direction_of(0.5f * turn).sine;
    bridge.arc = fabsf(turn) > 3      ? turn / bridge.bend
                 : fabsf(turn) > 0.1f ? bridge.chord * 0.5f * turn / bridge.half_turn_sine
                                      : bridge.chord;
    return bridge;
}

/* The drift that the bridge does not explain. The central electrode may lie anywhere in the gap,
 * but both ends must lead up to it. */
MATHS float rise_of(const End *a, const End *b, const Bridge *bridge, float climb_variance)
{
    const float rise = b->drift - a->drift, expected = bridge->climb * bridge->arc;
    if (a->side == b->side) return rise - expected;
    if (bridge->climb < 0 && squared(bridge->climb) > climb_variance) return NO_MATCH;
    return v_max(fabsf(rise) - fabsf(expected), 0);
}

/* A chi^2 with five degrees of freedom. */
MATHS float mismatch(const End *a, const End *b, Joint joint)
{
    const float most_overlap_cm = 10, place_variance = 0.15f;
    const float least_scatter = 1e-4f, gas_scatter = 0.02f, wall_scatter = 20; /* times bend^2 */
    const float climb_share = 0.03f, bend_share = joint == JOINT_WALL ? 0.15f : 0.04f;
    const Bridge bridge = bridge_between(a, b, joint);
    if (bridge.arc < -most_overlap_cm) return NO_MATCH;

    const float bend2 = squared(bridge.bend), secant2 = 1 + squared(bridge.climb);
    const float arc2 = squared(bridge.arc), lever2 = 0.25f * squared(bridge.chord);
    const float scatter =
        least_scatter +
        bend2 * (joint == JOINT_WALL ? wall_scatter : gas_scatter * fabsf(bridge.arc));
    const float heading_variance = a->heading_variance + b->heading_variance + scatter;
    const float bend_variance = a->bend_variance + b->bend_variance + bend2 * squared(bend_share);
    const float climb_variance = a->climb_variance + b->climb_variance + scatter * secant2 +
                                 squared(climb_share * bridge.climb);
    const float aside_variance =
        place_variance + lever2 * (heading_variance + 0.1f * arc2 * bend_variance);
    const float kink_variance = heading_variance + lever2 * bend_variance + bend2 * place_variance;
    const float rise_variance = place_variance * secant2 + 0.25f * arc2 * climb_variance;
    return squared(bridge.aside) / aside_variance +
           squared(2 * bridge.half_turn_sine - bridge.bend * bridge.chord) / kink_variance +
           squared(a->bend + b->bend) / bend_variance +
           squared(a->climb - climb_into(a, b)) / climb_variance +
           squared(rise_of(a, b, &bridge, climb_variance)) / rise_variance;
}

#endif
