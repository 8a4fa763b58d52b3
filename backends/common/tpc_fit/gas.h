/* Multiple scattering and energy loss in a uniform gas. */
#ifndef TPCGPU_COMMON_TPC_FIT_GAS_H
#define TPCGPU_COMMON_TPC_FIT_GAS_H

#include "common/kalman/material.h"
#include "common/tpc_fit/course.h"

#define ELECTRON_MASS 0.511e-3f
#define SOFTEST_INVERSE_P 500.0f
#define UNMEASURED_Q_PT 2.0f /* what scatters where no field bends */
#define LARGEST_STEP_LOSS 0.3f

/* Per cm of arc. It changes slowly, and serves for several hits. */
typedef struct Gas {
    Particle particle;
    vfloat theta2, loss;
    vfloat q_growth; /* relative */
} Gas;

/* A particle that is too soft to have come this far with the setting's mass is an electron. */
MATHS Gas gas_for(const TpcModel *model, const TrackState *state)
{
    const vfloat t = state->par[PAR_T], secant2 = v_fma(t, t, v_float(1));
    const vfloat cos_lambda = v_inverse_sqrt(secant2);
    const vfloat q = model->has_field ? state->par[PAR_Q] : v_float(UNMEASURED_Q_PT);
    const vfloat inverse_p =
        v_min(v_max(v_abs(q) * cos_lambda, v_float(SMALLEST_Q_PT)), v_float(SOFTEST_INVERSE_P));
    const vfloat mass = v_select(inverse_p * model->least_momentum > 1.0f, v_float(ELECTRON_MASS),
                                 v_float(model->mass));
    const Helix helix = {t, state->par[PAR_Q], v_float(model->curvature_per_q)};
    Gas gas;
    Particle *particle = &gas.particle;
    *particle = particle_in_vacuum(&helix, mass, inverse_p, secant2 * cos_lambda);
    const vfloat slowness = inverse_beta2(particle);

    /* The density effect halves the rise beyond the minimum, and a plateau ends it. */
    const vfloat log_beta_gamma = -v_log(mass * inverse_p);
    particle->bethe_logarithm =
        v_min(log_beta_gamma + v_min(log_beta_gamma, v_float(1.2528f)) + 8.6895f, v_float(17));
    const vfloat bethe = v_fma(particle->bethe_logarithm, slowness, v_float(-1));
    gas.loss = model->loss_per_cm * particle->secant_lambda * v_max(bethe, v_float(0));
    gas.q_growth = gas.loss * particle->energy * particle->inverse_p2;
    gas.theta2 = scattering_variance(particle, model->inverse_x0 * particle->secant_lambda);
    return gas;
}

/* Angles that were gathered evenly along a step have also moved the position. */
MATHS void add_displacement(vfloat cov[COVARIANCES], int position, int slope, vfloat angle2,
                            vfloat arc)
{
    const vfloat both = 0.5f * angle2 * arc;
    cov[cov_index(position, slope)] += both;
    cov[cov_index(position, position)] =
        v_fma(both, arc * (2.0f / 3), cov[cov_index(position, position)]);
}

/* After a step along `arc`, which is negative against the flight. */
MATHS void cross_gas(TrackState *state, const Gas *gas, vfloat arc)
{
    const vfloat length = v_abs(arc), theta2 = gas->theta2 * length;
    const vfloat secant2 = gas->particle.secant_lambda * gas->particle.secant_lambda;
    add_noise(state->cov, &gas->particle, v_float(1), theta2, gas->loss * length);
    add_displacement(state->cov, PAR_Y, PAR_S, theta2 * secant2, arc);
    add_displacement(state->cov, PAR_Z, PAR_T, theta2 * secant2 * secant2, arc);
    const vfloat growth =
        v_min(v_max(gas->q_growth * arc, v_float(-LARGEST_STEP_LOSS)), v_float(LARGEST_STEP_LOSS));
    state->par[PAR_Q] = v_fma(state->par[PAR_Q], growth, state->par[PAR_Q]);
}

#endif
