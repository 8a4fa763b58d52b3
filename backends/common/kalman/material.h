/* Multiple scattering and energy loss in a thin sheet of silicon, for a singly charged particle. */
#ifndef TPCGPU_COMMON_KALMAN_MATERIAL_H
#define TPCGPU_COMMON_KALMAN_MATERIAL_H

#include "common/kalman/helix.h"

#define SILICON_GRAMS_PER_X0 21.8088f /* in g/cm^2 */
#define SMALLEST_Q_PT 1e-5f
#define STOPPING_MOMENTUM 0.01f

typedef enum Flight { AGAINST_FLIGHT = -1, ALONG_FLIGHT = 1 } Flight;

/* The reference that a pass follows. Hits do not move it; only the energy loss does. */
typedef struct Particle {
    Helix helix;
    vfloat mass2, energy, inverse_p2;
    vfloat secant_lambda;
    vfloat bethe_logarithm; /* with the density effect; it varies too slowly to need following */
} Particle;

MATHS vfloat bethe_logarithm(vfloat log_beta_gamma)
{
    const vfloat ramp = v_max(v_linear(log_beta_gamma, -1 / 6.4484f, 6.909f / 6.4484f), v_float(0));
    const vfloat density = v_fma(1.7569226f * ramp, ramp * ramp, log_beta_gamma - 2.2175226f);
    return v_linear(log_beta_gamma, 2, 8.6839805f) -
           v_select(log_beta_gamma > 0.4606f, density, v_float(0));
}

MATHS vfloat inverse_beta2(const Particle *particle)
{
    return v_fma(particle->mass2, particle->inverse_p2, v_float(1));
}

/* All but the Bethe logarithm, which depends on the material. */
MATHS Particle particle_in_vacuum(const Helix *helix, vfloat mass, vfloat inverse_p,
                                  vfloat secant_lambda)
{
    Particle particle;
    particle.helix = *helix;
    particle.mass2 = mass * mass;
    particle.inverse_p2 = inverse_p * inverse_p;
    particle.secant_lambda = secant_lambda;
    const vfloat slowness = inverse_beta2(&particle);
    particle.energy = slowness * v_inverse_sqrt(slowness * particle.inverse_p2);
    particle.bethe_logarithm = v_float(0);
    return particle;
}

MATHS Particle particle_on(const Helix *helix, float mass)
{
    const vfloat secant2 = v_fma(helix->t, helix->t, v_float(1));
    const vfloat cos_lambda = v_inverse_sqrt(secant2);
    const vfloat inverse_p = v_max(v_float(SMALLEST_Q_PT), v_abs(helix->q)) * cos_lambda;
    Particle particle = particle_in_vacuum(helix, v_float(mass), inverse_p, secant2 * cos_lambda);
    particle.bethe_logarithm = bethe_logarithm(-v_log(mass * inverse_p));
    return particle;
}

/* Between two stages of one pass. */
MATHS void particle_select(Particle *particle, vmask replace, const Particle *other)
{
    particle->helix.q = v_select(replace, other->helix.q, particle->helix.q);
    particle->energy = v_select(replace, other->energy, particle->energy);
    particle->inverse_p2 = v_select(replace, other->inverse_p2, particle->inverse_p2);
}

/* The variance of the scattering angle in one plane, over a path in radiation lengths. */
MATHS vfloat scattering_variance(const Particle *particle, vfloat path)
{
    return 0.0136f * 0.0136f * path * (particle->inverse_p2 * inverse_beta2(particle));
}

MATHS vfloat mean_energy_loss(const Particle *particle, vfloat path)
{
    const vfloat bethe = v_fma(particle->bethe_logarithm, inverse_beta2(particle), v_float(-1));
    return 1.530707e-4f * SILICON_GRAMS_PER_X0 * path * v_max(v_float(0), bethe);
}

/* By what the square of the momentum grows with that gain in energy. */
MATHS vfloat momentum2_factor(const Particle *particle, vfloat gain)
{
    const vfloat energies = v_fma(particle->energy, v_float(2), gain);
    return v_fma(gain * energies, particle->inverse_p2, v_float(1));
}

MATHS void add_noise(vfloat cov[COVARIANCES], const Particle *particle, vfloat cos_phi,
                     vfloat theta2, vfloat loss)
{
    const vfloat q = particle->helix.q, tq = particle->helix.t * q;
    const vfloat secant2 = particle->secant_lambda * particle->secant_lambda;
    const vfloat phi2 = theta2 * secant2;
    const vfloat straggling =
        0.0007f * 0.0007f * loss * (particle->inverse_p2 * inverse_beta2(particle));
    cov[cov_index(PAR_S, PAR_S)] = v_fma(phi2, cos_phi * cos_phi, cov[cov_index(PAR_S, PAR_S)]);
    cov[cov_index(PAR_T, PAR_T)] = v_fma(phi2, secant2, cov[cov_index(PAR_T, PAR_T)]);
    cov[cov_index(PAR_Q, PAR_T)] = v_fma(phi2, tq, cov[cov_index(PAR_Q, PAR_T)]);
    cov[cov_index(PAR_Q, PAR_Q)] += v_dot(theta2 * tq, tq, straggling * q, q);
}

/* Divides the momentum by `ratio`. A softer particle would have lost a larger share, so the error
 * of charge / pT grows faster than its value. */
MATHS void slow_down(TrackState *state, Particle *particle, vfloat ratio)
{
    const vfloat stretch = ratio * ratio;
    const vfloat dq = state->par[PAR_Q] - particle->helix.q;
    particle->helix.q *= ratio;
    particle->inverse_p2 *= stretch;
    state->par[PAR_Q] = v_fma(dq, stretch, particle->helix.q);
    UNROLL
    for (int i = 0; i < PARAMETERS; i++) state->cov[cov_index(PAR_Q, i)] *= stretch;
    state->cov[cov_index(PAR_Q, PAR_Q)] *= stretch;
}

/* Takes a state through a sheet on its plane, `thickness` radiation lengths thick. Gives whether
 * the particle comes out, and scattered by less than pi. */
MATHS vmask cross_sheet(TrackState *state, Particle *particle, vfloat thickness, vfloat cos_phi,
                        vfloat secant_phi, Flight flight)
{
    const vfloat path = thickness * particle->secant_lambda * secant_phi;
    const vfloat theta2 = scattering_variance(particle, path);
    const vfloat loss = mean_energy_loss(particle, path);
    add_noise(state->cov, particle, cos_phi, theta2, loss);

    const vfloat gain = (flight == ALONG_FLIGHT ? -1.0f : 1.0f) * loss,
                 energy = particle->energy + gain;
    const vfloat p2_factor = momentum2_factor(particle, gain);
    const vmask comes_out = (energy > 0.0f) & (p2_factor >= STOPPING_MOMENTUM * STOPPING_MOMENTUM *
                                                                particle->inverse_p2);
    particle->energy = energy;
    slow_down(state, particle, v_inverse_sqrt(p2_factor));
    return comes_out & (theta2 <= 9.8696044f);
}

#endif
