/* A track's state on a plane, and the Kalman filter's update of it. Units are cm, GeV and kG. */
#ifndef TPCGPU_COMMON_KALMAN_STATE_H
#define TPCGPU_COMMON_KALMAN_STATE_H

#include "common/kalman/elementary.h"

/* y, z, sin(phi), tan(lambda), and charge / pT */
enum { PAR_Y, PAR_Z, PAR_S, PAR_T, PAR_Q, PARAMETERS, COVARIANCES = 15 };

/* The plane at distance x along the azimuth alpha. A track crosses it towards +x. */
typedef struct Plane {
    vfloat cos_alpha, sin_alpha, x;
} Plane;

typedef struct TrackState {
    vfloat par[PARAMETERS];
    vfloat cov[COVARIANCES]; /* the lower triangle, row by row */
} TrackState;

/* A point on a plane, and its covariance. */
typedef struct Measurement {
    vfloat y, z, yy, yz, zz;
} Measurement;

MATHS int cov_index(int i, int j) { return i >= j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i; }

/* Whether it is finite and positive definite. */
MATHS vmask measurement_is_valid(const Measurement *m)
{
    return (v_abs(m->y) + v_abs(m->z) + m->yy + m->zz < INFINITY) & (m->yy > 0.0f) &
           (m->yy * m->zz > m->yz * m->yz);
}

/* Whether it is finite, with positive variances. */
MATHS vmask state_is_valid(const TrackState *state)
{
    vfloat size = v_float(0);
    vmask is_valid = v_abs(state->par[PAR_S]) < 1.0f;
    UNROLL
    for (int i = 0; i < PARAMETERS; i++) {
        size += v_abs(state->par[i]);
        is_valid &= state->cov[cov_index(i, i)] > 0.0f;
    }
    UNROLL
    for (int i = 0; i < COVARIANCES; i++) size += v_abs(state->cov[i]);
    return is_valid & (size < INFINITY);
}

MATHS void state_select(TrackState *state, vmask replace, const TrackState *other)
{
    UNROLL
    for (int i = 0; i < PARAMETERS; i++)
        state->par[i] = v_select(replace, other->par[i], state->par[i]);
    UNROLL
    for (int i = 0; i < COVARIANCES; i++)
        state->cov[i] = v_select(replace, other->cov[i], state->cov[i]);
}

/* A direction and a momentum, with variances so wide that they only get a filter started. */
typedef struct Prior {
    vfloat s, t, q;
    vfloat ss, tt, qq;
} Prior;

/* The position is taken from the first measurement rather than filtered: in single precision its
 * small errors would drown in the rounding of a wide start. */
MATHS TrackState kalman_start(const Prior *prior, const Measurement *m)
{
    const vfloat o = v_float(0);
    const TrackState state = {
        {m->y, m->z, prior->s, prior->t, prior->q},
        {m->yy, m->yz, m->zz, o, o, prior->ss, o, o, o, prior->tt, o, o, o, o, prior->qq}};
    return state;
}

/* Filters a measurement on the state's plane, and gives its chi2. That is negative or NaN if
 * rounding has ruined the covariance. */
MATHS vfloat kalman_update(TrackState *state, const Measurement *m)
{
    vfloat *cov = state->cov;
    const vfloat sum_yy = cov[cov_index(PAR_Y, PAR_Y)] + m->yy;
    const vfloat sum_yz = cov[cov_index(PAR_Y, PAR_Z)] + m->yz;
    const vfloat sum_zz = cov[cov_index(PAR_Z, PAR_Z)] + m->zz;
    const vfloat determinant = v_cross(sum_yy, sum_zz, sum_yz, sum_yz);
    const vfloat scale = v_reciprocal(determinant);
    const vfloat weight_yy = sum_zz * scale, weight_yz = -sum_yz * scale;
    const vfloat weight_zz = sum_yy * scale;

    const vfloat dy = m->y - state->par[PAR_Y], dz = m->z - state->par[PAR_Z];
    vfloat gain_y[PARAMETERS], gain_z[PARAMETERS];
    UNROLL
    for (int i = 0; i < PARAMETERS; i++) {
        const vfloat with_y = cov[cov_index(i, PAR_Y)], with_z = cov[cov_index(i, PAR_Z)];
        gain_y[i] = v_dot(with_y, weight_yy, with_z, weight_yz);
        gain_z[i] = v_dot(with_y, weight_yz, with_z, weight_zz);
        state->par[i] = v_fma(gain_y[i], dy, v_fma(gain_z[i], dz, state->par[i]));
    }

    UNROLL
    for (int i = PAR_S; i < PARAMETERS; i++) {
        UNROLL
        for (int j = PAR_S; j <= i; j++)
            cov[cov_index(i, j)] =
                v_fma(-gain_y[i], cov[cov_index(j, PAR_Y)],
                      v_fma(-gain_z[i], cov[cov_index(j, PAR_Z)], cov[cov_index(i, j)]));
    }
    /* The columns of y and z are the gain times the measurement's covariance: nothing cancels. */
    UNROLL
    for (int i = 0; i < PARAMETERS; i++) {
        cov[cov_index(i, PAR_Y)] = v_dot(gain_y[i], m->yy, gain_z[i], m->yz);
        if (i != PAR_Y) cov[cov_index(i, PAR_Z)] = v_dot(gain_y[i], m->yz, gain_z[i], m->zz);
    }

    const vfloat chi2 =
        v_dot(dy, v_dot(weight_yy, dy, weight_yz, dz), dz, v_dot(weight_yz, dy, weight_zz, dz));
    const vmask is_sound = (determinant > 1e-37f) & (determinant < 1e37f) & (sum_yy > 0.0f);
    return v_select(is_sound, chi2, v_float(-1));
}

#endif
