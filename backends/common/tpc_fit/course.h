/* A track in a frame that turns with it, and its step to the point nearest to a hit.
 *
 * In this frame nothing is special about a sector's edge or the top of a loop, and no step fails.
 */
#ifndef TPCGPU_COMMON_TPC_FIT_COURSE_H
#define TPCGPU_COMMON_TPC_FIT_COURSE_H

#include "common/kalman/helix.h"
#include "common/tpc_fit/model.h"

/* The frame's origin and its x axis, which points along the flight. In it the state's y and
 * sin(phi) are 0, except between a step and course_recentre. */
typedef struct Course {
    vfloat x, y, cos_phi, sin_phi;
    TrackState state;
} Course;

/* The way along a circle to where it is nearest to a point, by at most half a turn. */
typedef struct Approach {
    vfloat arc;  /* negative against the flight */
    vfloat miss; /* how far the point then lies to the left */
    vfloat cos_turn, sin_turn;
    vfloat advance;   /* sin_turn / curvature */
    vfloat half_step; /* tan(turn / 2) / curvature */
} Approach;

MATHS Approach approach(const Course *course, vfloat curvature, vfloat x, vfloat y)
{
    const vfloat dx = x - course->x, dy = y - course->y;
    const vfloat ahead = v_dot(dx, course->cos_phi, dy, course->sin_phi);
    const vfloat left = v_cross(dy, course->cos_phi, dx, course->sin_phi);

    /* From the circle's centre to the point, in radii. */
    const vfloat forward = curvature * ahead, outward = v_fma(-curvature, left, v_float(1));
    const vfloat distance2 = v_fma(forward, forward, v_fma(outward, outward, v_float(1e-12f)));
    const vfloat inverse = v_inverse_sqrt(distance2), distance = distance2 * inverse;

    Approach way;
    way.cos_turn = outward * inverse;
    way.sin_turn = forward * inverse;
    way.advance = ahead * inverse;
    way.half_step = way.advance * v_reciprocal(v_max(way.cos_turn + 1.0f, v_float(1e-5f)));
    way.miss = v_fma(-curvature, v_dot(ahead, ahead, left, left), 2.0f * left) *
               v_reciprocal(distance + 1.0f);
    const vfloat half_turn = curvature * way.half_step, half_turn2 = half_turn * half_turn;
    way.arc = 2.0f * v_fma(way.half_step * half_turn2, v_atan_remainder(half_turn2), way.half_step);
    return way;
}

/* In units of the setting's field, along the axes of the global frame. */
MATHS vfloat field_component(const TpcModel *model, int axis, vfloat x, vfloat y, vfloat z)
{
    const float *c = model->field_map[axis];
    const vfloat by_x = v_fma(x, v_float(c[4]), v_fma(y, v_float(c[5]), v_linear(z, c[6], c[1])));
    const vfloat by_y = v_fma(y, v_float(c[7]), v_linear(z, c[8], c[2]));
    const vfloat by_z = v_linear(z, c[9], c[3]);
    return v_fma(x, by_x, v_fma(y, by_y, v_fma(z, by_z, v_float(c[0]))));
}

/* What the field does to a unit of charge / pT, on 1 cm of arc. */
typedef struct Bending {
    vfloat curvature; /* of the azimuth */
    vfloat climb;     /* of the dip angle */
} Bending;

/* The field is taken at the middle of the step towards a point. */
MATHS Bending bending_towards(const TpcModel *model, const Course *course, vfloat x, vfloat y)
{
    Bending bending = {v_float(model->curvature_per_q), v_float(0)};
    if (!model->has_field_map) return bending;

    const vfloat *par = course->state.par;
    const vfloat dx = x - course->x, dy = y - course->y;
    const vfloat half_ahead = 0.5f * v_dot(dx, course->cos_phi, dy, course->sin_phi);
    x = 0.5f * (x + course->x), y = 0.5f * (y + course->y);
    const vfloat z = v_fma(par[PAR_T], half_ahead, par[PAR_Z]);
    const vfloat bx = field_component(model, 0, x, y, z), by = field_component(model, 1, x, y, z);
    const vfloat ahead = v_dot(bx, course->cos_phi, by, course->sin_phi);
    const vfloat left = v_cross(by, course->cos_phi, bx, course->sin_phi);
    const vfloat turn = model->curvature_per_q * par[PAR_Q] * half_ahead;
    bending.curvature *=
        v_fma(-par[PAR_T], v_fma(turn, left, ahead), field_component(model, 2, x, y, z));
    bending.climb = model->curvature_per_q * v_fma(turn, ahead, -left);
    return bending;
}

/* Moves the frame's origin to a point, with the track beside it. Gives the arc. */
MATHS vfloat course_step(const TpcModel *model, Course *course, vfloat x, vfloat y)
{
    vfloat *par = course->state.par;
    const Bending bending = bending_towards(model, course, x, y);
    const vfloat t = par[PAR_T], curvature = bending.curvature * par[PAR_Q];
    const Approach way = approach(course, curvature, x, y);

    const vfloat sideways = way.sin_turn * way.half_step; /* (1 - cos_turn) / curvature */
    Jacobian f;
    f.yy = f.ss = way.cos_turn;
    f.ys = way.advance;
    f.sy = -curvature * way.sin_turn;
    f.sq = bending.curvature * way.advance;
    f.yq = f.sq * way.half_step;
    f.zy = -t * way.sin_turn;
    f.zs = -t * sideways;
    f.zt = way.arc;
    f.zq = f.zs * way.arc * bending.curvature * (1.0f / 3);
    transport_covariance(course->state.cov, &f);

    const vfloat cos_phi = course->cos_phi, sin_phi = course->sin_phi;
    course->x = x;
    course->y = y;
    course->cos_phi = v_cross(cos_phi, way.cos_turn, sin_phi, way.sin_turn);
    course->sin_phi = v_dot(sin_phi, way.cos_turn, cos_phi, way.sin_turn);
    par[PAR_Y] = -way.miss;
    par[PAR_Z] = v_fma(t, way.arc, par[PAR_Z]);
    if (model->has_field_map) {
        const vfloat climb = bending.climb * par[PAR_Q] * way.arc;
        const vfloat dt = climb * v_fma(t, t, v_float(1));
        par[PAR_Z] = v_fma(0.5f * dt, way.arc, par[PAR_Z]);
        par[PAR_T] += dt;
        par[PAR_Q] = v_fma(par[PAR_Q] * t, climb, par[PAR_Q]);
    }
    return way.arc;
}

/* Puts the frame back on the track. */
MATHS void course_recentre(Course *course)
{
    vfloat *par = course->state.par;
    const vfloat cos_phi = v_fma(-par[PAR_S], course->sin_phi, course->cos_phi);
    const vfloat sin_phi = v_fma(par[PAR_S], course->cos_phi, course->sin_phi);
    const vfloat scale = v_inverse_sqrt(v_dot(cos_phi, cos_phi, sin_phi, sin_phi));
    course->x = v_fma(-par[PAR_Y], course->sin_phi, course->x);
    course->y = v_fma(par[PAR_Y], course->cos_phi, course->y);
    course->cos_phi = cos_phi * scale;
    course->sin_phi = sin_phi * scale;
    par[PAR_Y] = par[PAR_S] = v_float(0);
}

MATHS void course_select(Course *course, vmask replace, const Course *other)
{
    course->x = v_select(replace, other->x, course->x);
    course->y = v_select(replace, other->y, course->y);
    course->cos_phi = v_select(replace, other->cos_phi, course->cos_phi);
    course->sin_phi = v_select(replace, other->sin_phi, course->sin_phi);
    state_select(&course->state, replace, &other->state);
}

MATHS vfloat *variance_of(Course *course, int parameter)
{
    return &course->state.cov[cov_index(parameter, parameter)];
}

#endif
