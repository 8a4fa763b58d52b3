/* The helices at the ends of the pieces, and the ports at which they look for each other. */
#ifndef TPCGPU_COMMON_TRACKER_ENDS_H
#define TPCGPU_COMMON_TRACKER_ENDS_H

#include "common/atomics.h"
#include "common/kalman/angles.h"
#include "common/tracker/walker.h"

/* Ports meet if they are within half a cell of each other on every axis. */
#define CELL_CM 24.f

MATHS bool is_outer_end(uint32_t end) { return end & 1; }

MATHS Direction direction_of(float angle)
{
    Direction direction;
    v_sin_cos(angle, &direction.sine, &direction.cosine);
    return direction;
}

MATHS float arctangent(float x) { return x * (1 + v_atan_remainder(x * x) * x * x); }

/* The angle from a heading to a vector, in [-pi / 2, 3 pi / 2) counted in the sense of `bend`. */
MATHS float turn_towards(Direction heading, float bend, float x, float y)
{
    const float ahead = heading.cosine * x + heading.sine * y;
    const float left = heading.cosine * y - heading.sine * x;
    const float angle = arctangent(clamp_to((bend < 0 ? -left : left) / ahead, 1000));
    return ahead < 0 ? angle + PI_FLOAT : angle;
}

/* Whatever the filter holds, these numbers are finite. */
MATHS End end_of_walk(const Tracking *t, const Walker *walker, bool is_outer)
{
    const ChainFilter *f = &walker->filter;
    End end;
    end.side = (uint32_t)walker->sector >= t->wedges.count;
    const float mirror = end.side ? -1 : 1, sense = is_outer ? 1 : -1;
    const float alpha =
        ((float)((uint32_t)walker->sector % t->wedges.count) + 0.5f) * t->wedges.angle;
    const Direction axis = direction_of(alpha);
    const float y = mirror * clamp_to(f->y, 1e4f), dy = mirror * clamp_to(f->dy, 8);
    const float cosine2 = 1 / (1 + dy * dy);
    end.x = f->x * axis.cosine - y * axis.sine;
    end.y = f->x * axis.sine + y * axis.cosine;
    end.drift = (float)f->first_time * t->cm_per_time + clamp_to(f->z, 1e4f);
    end.heading = alpha + arctangent(dy) + (is_outer ? 0 : PI_FLOAT);
    end.bend = mirror * sense * clamp_to(f->bend, 1);
    end.climb = sense * clamp_to(f->dz, 100) * sqrtf(cosine2);

    /* A short piece knows little, but must not match everything for that. */
    end.heading_variance = chain_clamp(f->dy_dy * cosine2 * cosine2, 1e-8f, 0.005f);
    end.bend_variance = chain_clamp(f->bend_bend, 1e-14f, 2.5e-5f + squared(0.12f * end.bend));
    end.climb_variance = chain_clamp(f->dz_dz * cosine2, 1e-8f, 0.002f);
    return end;
}

MATHS Port port_at(uint32_t number, float x, float y, float drift)
{
    const Port port = {clamp_to(x / CELL_CM, 1e6f), clamp_to(y / CELL_CM, 1e6f),
                       clamp_to(drift / CELL_CM, 1e6f), 0, number};
    return port;
}

MATHS Port gap_port(const End *end, uint32_t number, float ahead_cm)
{
    const Direction heading = direction_of(end->heading + 0.5f * ahead_cm * end->bend);
    return port_at(number, end->x + ahead_cm * heading.cosine, end->y + ahead_cm * heading.sine,
                   end->drift + ahead_cm * end->climb);
}

/* Two legs share their circle's centre, and the time at which they are farthest from the beam, or
 * nearest to it. */
MATHS Port turn_port(const End *end, uint32_t number, bool is_outer, float outer_cm)
{
    const float radius = 1 / end->bend;
    const Direction heading = direction_of(end->heading);
    const float x = end->x - radius * heading.sine, y = end->y + radius * heading.cosine;
    const float across = (end->bend > 0) == is_outer ? 1 : -1;
    const float arc = turn_towards(heading, end->bend, -across * y, across * x) * fabsf(radius);
    const bool is_lost = is_outer && sqrtf(x * x + y * y) + fabsf(radius) > 1.1f * outer_cm;
    return port_at(is_lost ? NOTHING : number, x, y, end->drift + arc * end->climb);
}

MATHS uint32_t cell_at(const Tracking *t, uint32_t kind, int32_t x, int32_t y, int32_t drift)
{
    const uint32_t column = ((uint32_t)x * 0x9E3779B1u + (uint32_t)y) * 0x85EBCA6Bu + kind;
    return (((column ^ column >> 15) * 0xC2B2AE35u >> 4) + (uint32_t)drift) & t->cell_mask;
}

MATHS int32_t round_down(float x) { return v_truncate(x) - (x < (float)v_truncate(x)); }

MATHS uint32_t cell_of(const Tracking *t, const Port *port)
{
    return cell_at(t, port->number % PORT_KINDS, round_down(port->x), round_down(port->y),
                   round_down(port->drift));
}

/* Items are ends. It counts the ports of each cell. */
MATHS void open_ports(const Tracking *t, uint32_t number)
{
    const float gap_cm = 10, wide_gap_cm = 32;
    const uint32_t fewest_wide_gap_hits = 20;
    const Piece *piece = &t->kept[number / 2];
    const bool is_outer = is_outer_end(number), goes_on = may_go_on(t, piece, is_outer);
    Port *ports = t->ports + (size_t)PORT_KINDS * number;
    for (int kind = 0; kind < PORT_KINDS; kind++) ports[kind].number = NOTHING;
    if (!goes_on && !may_turn(t, piece)) return;

    Walker walker;
    load_walker(&walker, 0, &t->walkers[number]);
    const End end = t->ends[number] = end_of_walk(t, &walker, is_outer);
    const float steepness = fabsf(end.climb) / (1 + fabsf(end.climb));
    if (goes_on) ports[PORT_GAP] = gap_port(&end, PORT_KINDS * number + PORT_GAP, gap_cm / 2);
    if (goes_on && piece->hits >= fewest_wide_gap_hits)
        ports[PORT_WIDE_GAP] = gap_port(&end, PORT_KINDS * number + PORT_WIDE_GAP, wide_gap_cm / 2);
    if (may_turn(t, piece) && fabsf(end.bend) * t->outer_cm > 1)
        ports[PORT_TURN] = turn_port(&end, PORT_KINDS * number + PORT_TURN, is_outer, t->outer_cm);
    for (int kind = 0; kind < PORT_KINDS; kind++) {
        if (ports[kind].number == NOTHING) continue;
        ports[kind].steepness = steepness;
        shared_increment(&t->cell_starts[cell_of(t, &ports[kind])]);
    }
}

/* Items are ports. Their order within a cell is left to chance. */
MATHS void file_port(const Tracking *t, uint32_t number)
{
    const Port port = t->ports[number];
    if (port.number == NOTHING) return;
    const uint32_t cell = cell_of(t, &port);
    t->filed_ports[t->cell_starts[cell] + shared_increment(&t->cell_fills[cell])] = port;
}

#endif
