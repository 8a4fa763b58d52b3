/* One pass of the Kalman filter over a road's hits, outward or inward. */
#ifndef TPCGPU_COMMON_ITS_PASS_H
#define TPCGPU_COMMON_ITS_PASS_H

#include "common/its/job.h"
#include "common/its/road.h"
#include "common/its/verdict.h"
#include "common/kalman/material.h"

/* A back end may define it, to do a little of its own work between any two hits. */
#ifndef BETWEEN_HITS
#define BETWEEN_HITS(road) (void)0
#endif

typedef struct Filter {
    int pass;
    TrackState state;
    Particle particle;
    vfloat chi2;
    vint unjudged;     /* hits still to come before the helix is known well enough to judge one */
    vfloat worst_chi2; /* of the judged hits */
    vint worst_slot;   /* as a bit */
} Filter;

MATHS Flight flight_of(int pass) { return pass == OUTWARD_PASS ? ALONG_FLIGHT : AGAINST_FLIGHT; }

MATHS Filter start_pass(const ItsFit *fit, const Road *road, const Prior *prior, int pass,
                        Verdict *verdict)
{
    const vint slot = pass == OUTWARD_PASS ? v_int(0) : road->count - 1;
    const RoadHit hit = road_hit(road, slot);
    const Helix helix = {prior->t, prior->q, v_float(fit->curvature_per_q)};
    Filter filter;
    filter.pass = pass;
    filter.state = kalman_start(prior, &hit.point);
    filter.particle = particle_on(&helix, fit->settings.mass_gev);
    filter.chi2 = filter.worst_chi2 = v_float(0);
    filter.unjudged = v_int(MIN_HITS - 1);
    filter.worst_slot = v_int(NO_SLOTS);

    vfloat secant_phi;
    const vfloat cos_phi = cosine_of(prior->s, &secant_phi);
    const vmask survives = cross_sheet(&filter.state, &filter.particle, hit.thickness, cos_phi,
                                       secant_phi, flight_of(pass));
    require(verdict, survives, TPCGPU_FIT_MATERIAL, pass,
            v_int(1) << (slot & (TPCGPU_MAX_ITS_LAYERS - 1)));
    return filter;
}

MATHS void count_hit(Filter *filter, vmask active, vint slot_bit, vfloat chi2)
{
    const vmask is_worst = active & (filter->unjudged <= 0) & (chi2 > filter->worst_chi2);
    filter->worst_chi2 = v_select(is_worst, chi2, filter->worst_chi2);
    filter->worst_slot = v_select_int(is_worst, slot_bit, filter->worst_slot);
    filter->unjudged = v_select_int(active, filter->unjudged - 1, filter->unjudged);
    filter->chi2 = v_select(active, filter->chi2 + chi2, filter->chi2);
}

/* Takes the lanes that have both slots from the hit in one to the hit in the next. */
MATHS void visit_hit(Filter *filter, const ItsFit *fit, const Road *road, int from, int slot,
                     Verdict *verdict)
{
    const int pass = filter->pass;
    const RoadHit *hit = &road->hits[slot];
    TrackState state = filter->state;
    Particle particle = filter->particle;
    const Arrival arrival =
        helix_transport(&state, &particle.helix, &road->hits[from].plane, &hit->plane);
    const vmask survives = cross_sheet(&state, &particle, hit->thickness, arrival.cos_phi,
                                       arrival.secant_phi, flight_of(pass));
    const vfloat chi2 = kalman_update(&state, &hit->point);

    const vmask active = road_has(road, slot > from ? slot : from);
    const vint here = v_int(1 << slot);
    state_select(&filter->state, active, &state);
    particle_select(&filter->particle, active, &particle);
    count_hit(filter, active, here, chi2);

    const vmask arrives = v_abs(arrival.sin_phi) < fit->settings.max_sin_phi;
    const vmask is_sound = chi2 >= 0.0f;
    const vmask is_near = filter->worst_chi2 <= fit->settings.max_hit_chi2;
    const vmask goes_on = v_abs(state.par[PAR_S]) < 1.0f;
    const vmask is_well = arrival.faces_plane & arrives & survives & is_sound & is_near & goes_on;
    if (!v_any(active & v_not(is_well))) return;
    fail_if(verdict, active & v_not(arrival.faces_plane), TPCGPU_FIT_ROTATION, pass, here);
    fail_if(verdict, active & v_not(arrives), TPCGPU_FIT_PROPAGATION, pass, here);
    fail_if(verdict, active & v_not(survives), TPCGPU_FIT_MATERIAL, pass, here);
    fail_if(verdict, active & v_not(is_near), TPCGPU_FIT_HIT_CHI2, pass, here);
    fail_if(verdict, active & v_not(is_well), TPCGPU_FIT_NUMERICAL, pass, here);
}

/* A hit's chi2 falls with the square of the scattering, so a wrong hit passes more easily if the
 * momentum came out low. In the end hits are therefore judged as for a track that is stiffer by
 * three times its error, though the limit is never more than halved. */
MATHS vfloat final_hit_limit(const ItsFit *fit, const TrackState *state)
{
    if (fit->curvature_per_q == 0) return v_float(fit->settings.max_hit_chi2);
    const vfloat q = state->par[PAR_Q], variance = state->cov[cov_index(PAR_Q, PAR_Q)];
    const vfloat relative_error = variance * v_inverse_sqrt(variance * q * q);
    const vfloat scattering = v_max(v_linear(relative_error, -3, 1), v_float(0.70710678f));
    return fit->settings.max_hit_chi2 * scattering * scattering;
}

MATHS void judge_pass(const Filter *filter, const ItsFit *fit, const Road *road, Verdict *verdict)
{
    const int pass = filter->pass;
    const vint nowhere = v_int(NO_SLOTS);
    require(verdict, state_is_valid(&filter->state), TPCGPU_FIT_NUMERICAL, pass, nowhere);
    require(verdict, filter->worst_chi2 <= final_hit_limit(fit, &filter->state),
            TPCGPU_FIT_HIT_CHI2, pass, filter->worst_slot);
    if (pass == INWARD_PASS)
        require(verdict, v_abs(filter->state.par[PAR_Q]) < fit->settings.max_q_pt,
                TPCGPU_FIT_MOMENTUM, pass, nowhere);
    const vfloat degrees_of_freedom = v_to_float(2 * road->count - PARAMETERS);
    require(verdict, filter->chi2 < fit->settings.max_chi2_per_ndf * degrees_of_freedom,
            TPCGPU_FIT_TRACK_CHI2, pass, nowhere);
}

MATHS Filter run_pass(const ItsFit *fit, const Road *road, const Prior *prior, int pass,
                      Verdict *verdict)
{
    Filter filter = start_pass(fit, road, prior, pass, verdict);
    const int first = pass == OUTWARD_PASS ? 0 : road->slots - 1, last = road->slots - 1 - first;
    const int step = flight_of(pass);
    ROLLED
    for (int slot = first; slot != last && v_any(is_alive(verdict)); slot += step) {
        BETWEEN_HITS(road);
        visit_hit(&filter, fit, road, slot, slot + step, verdict);
    }
    judge_pass(&filter, fit, road, verdict);
    return filter;
}

#endif
