/* The transport of a track from one plane to another in a uniform field along z, in one step.
 *
 * It is linearised about a reference momentum and not about the state's own, which is close to
 * random while a filter has seen only a few hits.
 */
#ifndef TPCGPU_COMMON_KALMAN_HELIX_H
#define TPCGPU_COMMON_KALMAN_HELIX_H

#include "common/kalman/state.h"

/* The curvature in 1/cm of a charge / pT of 1 c/GeV, in 1 kG. */
#define CURVATURE_PER_KILOGAUSS (-0.299792458e-3f)
#define NEGLIGIBLE_KILOGAUSS 0.01f /* what a magnet that is switched off may still read */

/* The reference: its tan(lambda) and charge / pT, and the field's curvature for a unit of that. */
typedef struct Helix {
    vfloat t, q, curvature_per_q;
} Helix;

/* The derivatives of the new y, z and s that are not 0 or 1; yq is that of y by the old q. */
typedef struct Jacobian {
    vfloat yy, ys, yq;
    vfloat zy, zs, zt, zq;
    vfloat sy, ss, sq;
} Jacobian;

/* Where the reference meets the new plane. */
typedef struct Arrival {
    vfloat y, sin_phi, cos_phi, secant_phi;
    vmask faces_plane; /* it set out towards +x of the new frame; if not, all is void */
} Arrival;

/* cos(phi) and its reciprocal. */
MATHS vfloat cosine_of(vfloat sin_phi, vfloat *secant)
{
    const vfloat square = v_fma(-sin_phi, sin_phi, v_float(1));
    *secant = v_inverse_sqrt(square);
    return square * *secant;
}

/* The results are void unless the arrival's |sin_phi| is below 1. */
MATHS Arrival helix_step(const Helix *helix, const Plane *from, const Plane *to, vfloat y,
                         vfloat sin_phi, Jacobian *f)
{
    /* Into the new frame. Index 0 is the start in the old frame, 1 in the new, and 2 the end. */
    const vfloat cos_turn = v_dot(to->cos_alpha, from->cos_alpha, to->sin_alpha, from->sin_alpha);
    const vfloat sin_turn = v_cross(to->sin_alpha, from->cos_alpha, to->cos_alpha, from->sin_alpha);
    vfloat secant0;
    const vfloat c0 = cosine_of(sin_phi, &secant0);
    const vfloat s1 = v_cross(sin_phi, cos_turn, c0, sin_turn);
    const vfloat c1 = v_dot(c0, cos_turn, sin_phi, sin_turn);
    const vfloat y1 = v_cross(y, cos_turn, from->x, sin_turn);
    const vfloat dx = v_fma(-y, sin_turn, v_fma(-from->x, cos_turn, to->x));

    /* Along the circle, which turns by twice the arc tangent of half_turn. */
    const vfloat curvature = helix->curvature_per_q * helix->q;
    const vfloat s2 = v_fma(curvature, dx, s1);
    vfloat secant2;
    const vfloat c2 = cosine_of(s2, &secant2);
    const vfloat half_secant = v_reciprocal(c1 + c2);
    const vfloat slope = (s1 + s2) * half_secant, half_step = dx * half_secant;
    const vfloat half_turn = curvature * half_step;
    const vfloat bend = half_turn * v_atan_remainder(half_turn * half_turn);

    const vfloat lever = half_step * secant2 * v_fma(c1, c2, v_fma(s1, s2, v_float(1)));
    const vfloat z_per_x = helix->t * secant2;
    f->sy = -curvature * sin_turn;
    f->ss = c1 * secant0;
    f->sq = helix->curvature_per_q * dx;
    f->yy = v_fma(-sin_turn, s2 * secant2, cos_turn);
    f->ys = lever * secant0;
    f->yq = lever * half_secant * f->sq;
    f->zy = -sin_turn * z_per_x;
    f->zs = z_per_x * slope * dx * secant0;
    f->zt = 2.0f * v_fma(half_step * half_turn, bend, half_step); /* the arc's length */
    f->zq = f->sq * half_step * v_cross(z_per_x, slope, 2.0f * helix->t * half_secant, bend);

    const Arrival arrival = {v_fma(slope, dx, y1), s2, c2, secant2, c1 > 0.0f};
    return arrival;
}

/* One row of the Jacobian times a vector. */
MATHS vfloat jacobian_row(const Jacobian *f, int row, const vfloat v[PARAMETERS])
{
    switch (row) {
    case PAR_Y: return v_fma(f->yy, v[PAR_Y], v_dot(f->ys, v[PAR_S], f->yq, v[PAR_Q]));
    case PAR_S: return v_fma(f->sy, v[PAR_Y], v_dot(f->ss, v[PAR_S], f->sq, v[PAR_Q]));
    case PAR_Z:
        return v_fma(
            f->zy, v[PAR_Y],
            v_fma(f->zs, v[PAR_S], v_fma(f->zt, v[PAR_T], v_fma(f->zq, v[PAR_Q], v[PAR_Z]))));
    default: return v[row];
    }
}

/* C becomes F C F'. The compiler drops the entries of F C that nothing uses. */
MATHS void transport_covariance(vfloat cov[COVARIANCES], const Jacobian *f)
{
    vfloat product[PARAMETERS][PARAMETERS];
    UNROLL
    for (int j = 0; j < PARAMETERS; j++) {
        const vfloat column[PARAMETERS] = {cov[cov_index(PAR_Y, j)], cov[cov_index(PAR_Z, j)],
                                           cov[cov_index(PAR_S, j)], cov[cov_index(PAR_T, j)],
                                           cov[cov_index(PAR_Q, j)]};
        UNROLL
        for (int i = 0; i < PARAMETERS; i++) product[i][j] = jacobian_row(f, i, column);
    }
    UNROLL
    for (int i = 0; i < PARAMETERS; i++) {
        UNROLL
        for (int j = 0; j <= i; j++) cov[cov_index(i, j)] = jacobian_row(f, i, product[j]);
    }
}

MATHS Arrival helix_transport(TrackState *state, const Helix *helix, const Plane *from,
                              const Plane *to)
{
    vfloat *par = state->par;
    Jacobian f;
    const Arrival arrival = helix_step(helix, from, to, par[PAR_Y], par[PAR_S], &f);
    const vfloat dq = par[PAR_Q] - helix->q;
    par[PAR_Y] = v_fma(f.yq, dq, arrival.y);
    par[PAR_Z] += v_dot(f.zt, par[PAR_T], f.zq, dq);
    par[PAR_S] = v_fma(f.sq, dq, arrival.sin_phi);
    transport_covariance(state->cov, &f);
    return arrival;
}

#endif
