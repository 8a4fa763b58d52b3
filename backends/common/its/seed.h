/* The fit's starting point: a helix through a few hits that span the road. It is nearly as good as
 * the final result, so no filter pass is needed to improve it. */
#ifndef TPCGPU_COMMON_ITS_SEED_H
#define TPCGPU_COMMON_ITS_SEED_H

#include "common/its/job.h"
#include "common/its/road.h"
#include "common/kalman/material.h"

/* The prior's variances over the seed's own: wide enough not to count the hits twice, and narrow
 * enough for single precision. */
#define PRIOR_WIDENING 100.0f

/* A hit with this much more variance than the road's three best does not define the circle. */
#define VAGUE_HIT_FACTOR 1000.0f

/* Without a field the momentum is assumed, and only sets the amount of scattering. */
#define FIELDLESS_Q_PT (1 / 0.6f)
#define FIELDLESS_Q_PT_VARIANCE 1e4f

/* In the transverse plane of the global frame. */
typedef struct Vector {
    vfloat x, y;
} Vector;

MATHS Vector hit_position(const RoadHit *hit)
{
    const Plane *plane = &hit->plane;
    const Vector position = {v_cross(plane->x, plane->cos_alpha, hit->point.y, plane->sin_alpha),
                             v_dot(plane->x, plane->sin_alpha, hit->point.y, plane->cos_alpha)};
    return position;
}

MATHS Vector vector_between(Vector from, Vector to)
{
    const Vector difference = {to.x - from.x, to.y - from.y};
    return difference;
}

MATHS vfloat length2(Vector v) { return v_dot(v.x, v.x, v.y, v.y); }

/* ---- The choice of hits ---- */

/* The slots of the hits that the seed is made of. */
typedef struct SeedSlots {
    vint first, middle, last; /* for the circle */
    vint anchor, partner;     /* for the dip: strips may leave only two hits that know z */
    vfloat thickness;         /* of the whole road */
} SeedSlots;

/* The slot with the largest ratio so far, found without dividing. */
typedef struct Contest {
    vint slot;
    vfloat merit, cost;
} Contest;

MATHS void contest_enter(Contest *best, vmask may_win, int slot, vfloat merit, vfloat cost)
{
    const vmask wins = may_win & (merit * best->cost > best->merit * cost);
    best->slot = v_select_int(wins, v_int(slot), best->slot);
    best->merit = v_select(wins, merit, best->merit);
    best->cost = v_select(wins, cost, best->cost);
}

/* Sets the anchor and the thickness, and gives the third smallest variance in y. */
MATHS vfloat survey_hits(const Road *road, SeedSlots *slots)
{
    const vfloat none = v_float(INFINITY);
    vfloat best = none, second = none, third = none, best_zz = none;
    ROLLED
    for (int slot = 0; slot < road->slots; slot++) {
        const RoadHit *hit = &road->hits[slot];
        const vmask has_hit = road_has(road, slot);
        const vfloat yy = v_select(has_hit, hit->point.yy, none);
        third = v_min(third, v_max(second, yy));
        second = v_min(second, v_max(best, yy));
        best = v_min(best, yy);
        const vmask is_sharper = has_hit & (hit->point.zz < best_zz);
        best_zz = v_select(is_sharper, hit->point.zz, best_zz);
        slots->anchor = v_select_int(is_sharper, v_int(slot), slots->anchor);
        slots->thickness += v_select(has_hit, hit->thickness, v_float(0));
    }
    return third;
}

/* Moves an end of the circle along the road until its hit is not vague. */
MATHS vint skip_vague_hits(const Road *road, vmask is_fitted, vint slot, int step, vfloat limit)
{
    for (;;) {
        const vmask is_vague = is_fitted & (road_hit(road, slot).point.yy > limit);
        if (!v_any(is_vague)) return slot;
        slot = v_select_int(is_vague, slot + step, slot);
    }
}

/* The middle hit has the most significant sagitta, and the partner the most significant slope. */
MATHS SeedSlots choose_seed_hits(const Road *road, vmask is_fitted)
{
    SeedSlots slots = {v_int(0), v_int(0), v_int(0), v_int(0), v_int(0), v_float(0)};
    const vfloat limit = VAGUE_HIT_FACTOR * survey_hits(road, &slots);
    slots.first = skip_vague_hits(road, is_fitted, v_int(0), 1, limit);
    slots.last = skip_vague_hits(road, is_fitted, road->count - 1, -1, limit);

    const RoadHit first = road_hit(road, slots.first), last = road_hit(road, slots.last);
    const RoadHit anchor = road_hit(road, slots.anchor);
    const Vector start = hit_position(&first), end = hit_position(&last);
    const Vector pivot = hit_position(&anchor);
    Contest middle = {slots.first, v_float(0), v_float(1)}, partner = middle;
    ROLLED
    for (int slot = 0; slot < road->slots; slot++) {
        const RoadHit *hit = &road->hits[slot];
        const vmask has_hit = road_has(road, slot);
        const Vector here = hit_position(hit);
        contest_enter(&middle, has_hit, slot,
                      length2(vector_between(start, here)) * length2(vector_between(here, end)),
                      first.point.yy + last.point.yy + hit->point.yy);
        contest_enter(&partner, has_hit, slot, length2(vector_between(pivot, here)),
                      anchor.point.zz + hit->point.zz);
    }
    slots.middle = middle.slot;
    slots.partner = partner.slot;
    return slots;
}

/* ---- The helix ---- */

typedef struct Circle {
    vfloat curvature;
    Vector direction;     /* at the road's innermost hit */
    vfloat span2;         /* the square of the distance between its ends */
    vfloat kink_variance; /* of the angle between its two chords, from the hits' errors */
    vmask exists;         /* its three points are distinct */
} Circle;

MATHS Circle seed_circle(const Road *road, const SeedSlots *slots)
{
    const RoadHit first = road_hit(road, slots->first), middle = road_hit(road, slots->middle);
    const RoadHit last = road_hit(road, slots->last);
    const Vector start = hit_position(&first);
    const Vector a = vector_between(start, hit_position(&middle));
    const Vector b = vector_between(start, hit_position(&last));
    const vfloat a2 = length2(a), b2 = length2(b), c2 = length2(vector_between(a, b));

    /* The tangent at the start, as long as the product of the triangle's sides. Unlike the circle's
     * centre, it is as well defined for a straight track as for any other. */
    const Vector tangent = {v_cross(a.x, b2, b.x, a2), v_cross(a.y, b2, b.y, a2)};
    const vfloat norm2 = length2(tangent), scale = v_inverse_sqrt(norm2);
    const Vector back = vector_between(start, hit_position(&road->hits[0]));

    Circle circle;
    circle.curvature = 2.0f * v_cross(a.x, b.y, a.y, b.x) * scale;
    circle.direction.x = v_cross(tangent.x, scale, circle.curvature, back.y);
    circle.direction.y = v_dot(tangent.y, scale, circle.curvature, back.x);
    circle.span2 = b2;
    circle.kink_variance =
        (first.point.yy + middle.point.yy + last.point.yy) * ((a2 + c2) * scale * (b2 * scale));
    circle.exists = (norm2 > 1e-37f) & (norm2 < 1e37f);
    return circle;
}

/* Gives tan(lambda), and its variance from the hits' errors. */
MATHS vfloat seed_dip(const Road *road, const SeedSlots *slots, vfloat curvature, vfloat *variance)
{
    const RoadHit a = road_hit(road, slots->anchor), b = road_hit(road, slots->partner);
    const vfloat chord2 = length2(vector_between(hit_position(&a), hit_position(&b)));
    const vfloat half_sine2 = v_min(0.25f * curvature * curvature * chord2, v_float(0.9999f));
    const vfloat half_secant2 = v_reciprocal(1.0f - half_sine2);
    const vfloat half_tangent2 = half_sine2 * half_secant2;
    const vfloat stretch = v_fma(half_tangent2, v_atan_remainder(half_tangent2), v_float(1));
    const vfloat inverse_arc = v_inverse_sqrt(chord2 * half_secant2 * stretch * stretch);
    *variance = (a.point.zz + b.point.zz) * inverse_arc * inverse_arc;
    const vfloat rise = b.point.z - a.point.z;
    return v_select(slots->partner > slots->anchor, rise, -rise) * inverse_arc;
}

typedef struct Seed {
    Prior prior; /* on the innermost hit's plane */
    vmask exists, faces_plane;
} Seed;

MATHS Seed make_seed(const ItsFit *fit, const Road *road, vmask is_fitted)
{
    const SeedSlots slots = choose_seed_hits(road, is_fitted);
    const Circle circle = seed_circle(road, &slots);
    const Plane *plane = &road->hits[0].plane;
    const Vector direction = circle.direction;
    const float q_per_curvature = fit->q_per_curvature;
    const bool has_field = q_per_curvature != 0;

    Seed seed;
    Prior *prior = &seed.prior;
    vfloat dip_variance;
    prior->s = v_cross(direction.y, plane->cos_alpha, direction.x, plane->sin_alpha);
    prior->t = seed_dip(road, &slots, circle.curvature, &dip_variance);
    prior->q = has_field ? circle.curvature * q_per_curvature : v_float(FIELDLESS_Q_PT);
    const Helix helix = {prior->t, prior->q, v_float(fit->curvature_per_q)};
    const Particle particle = particle_on(&helix, fit->settings.mass_gev);

    const vfloat secant = particle.secant_lambda, secant2 = secant * secant;
    const vfloat phi_variance = scattering_variance(&particle, slots.thickness * secant) * secant2;
    prior->ss = PRIOR_WIDENING * (phi_variance + circle.kink_variance);
    prior->tt = PRIOR_WIDENING * v_fma(phi_variance, secant2, dip_variance);
    prior->qq = has_field
                    ? 4 * q_per_curvature * q_per_curvature * prior->ss * v_reciprocal(circle.span2)
                    : v_float(FIELDLESS_Q_PT_VARIANCE);

    /* The circle has the momentum of the road's middle. The particle set out with more. */
    if (has_field) {
        const vfloat loss = mean_energy_loss(&particle, 0.5f * slots.thickness * secant);
        prior->q *= v_inverse_sqrt(momentum2_factor(&particle, loss));
    }

    seed.exists = circle.exists;
    seed.faces_plane =
        (v_dot(direction.x, plane->cos_alpha, direction.y, plane->sin_alpha) > 0.0f) &
        (v_abs(prior->s) < 1.0f);
    return seed;
}

#endif
