/* The fit of a road, one to a lane: a seed, a filter pass outward, and one inward.
 * docs/its-fit.md describes the procedure. */
#ifndef TPCGPU_COMMON_ITS_FIT_H
#define TPCGPU_COMMON_ITS_FIT_H

#include "common/its/job.h"
#include "common/its/seed.h"

enum { TRACK_WORDS = sizeof(tpcgpu_its_track) / 4, STATE_WORDS = sizeof(tpcgpu_track_state) / 4 };
enum { MIN_HITS = 3, NO_SLOTS = 0 };
typedef enum Pass { BEFORE_PASSES, SEED_PASS, OUTWARD_PASS, INWARD_PASS } Pass;

/* Each lane's first failure. */
typedef struct Verdict {
    vmask is_alive;
    vint status_and_pass; /* as in the record */
    vint slots;           /* as bits; it failed at the lowest */
} Verdict;

/* Of the lanes that are `concerned`, those fail for which the condition does not hold. */
MATHS void require(Verdict *verdict, vmask concerned, vmask holds, int status, Pass pass,
                   vint slots)
{
    const vmask fails = verdict->is_alive & concerned & v_not(holds);
    verdict->status_and_pass =
        v_select_int(fails, v_int(status | (int)pass << 8), verdict->status_and_pass);
    verdict->slots = v_select_int(fails, slots, verdict->slots);
    verdict->is_alive &= v_not(fails);
}

MATHS void require_of_all(Verdict *verdict, vmask holds, int status, Pass pass, vint slots)
{
    require(verdict, verdict->is_alive, holds, status, pass, slots);
}

typedef struct Filter {
    TrackState state;
    Particle particle;
    vfloat chi2;
    vfloat worst_chi2; /* of the hits that could be judged */
    vint worst_slot;   /* as a bit */
} Filter;

MATHS Flight flight_of(Pass pass) { return pass == OUTWARD_PASS ? ALONG_FLIGHT : AGAINST_FLIGHT; }

MATHS Filter start_pass(const Road *road, const Prior *prior, const Particle *particle, Pass pass,
                        Verdict *verdict)
{
    const vint slot = pass == OUTWARD_PASS ? v_int(0) : road->count - 1;
    const RoadHit hit = road_hit(road, slot);
    Filter filter = {kalman_start(prior, &hit.point), *particle, v_float(0), v_float(0),
                     v_int(NO_SLOTS)};
    vfloat secant_phi;
    const vfloat cos_phi = cosine_of(prior->s, &secant_phi);
    const vmask survives = cross_sheet(&filter.state, &filter.particle, hit.thickness, cos_phi,
                                       secant_phi, flight_of(pass));
    require_of_all(verdict, survives, TPCGPU_FIT_MATERIAL, pass,
                   v_int(1) << (slot & (TPCGPU_MAX_ITS_LAYERS - 1)));
    return filter;
}

/* Takes the lanes that are `active` to the hit in a slot, from the one before it in the pass. */
MATHS void visit_hit(Filter *filter, const ItsFit *fit, const Road *road, int slot, Pass pass,
                     vmask active, Verdict *verdict)
{
    const Flight flight = flight_of(pass);
    const RoadHit hit = road->hits[slot];
    Filter next = *filter;
    const Arrival arrival = helix_transport(&next.state, &next.particle.helix,
                                            &road->hits[slot - flight].plane, &hit.plane);
    const vmask survives = cross_sheet(&next.state, &next.particle, hit.thickness, arrival.cos_phi,
                                       arrival.secant_phi, flight);
    const vfloat chi2 = kalman_update(&next.state, &hit.point);

    /* It takes three hits to know a helix, and only then can one be judged. */
    const vint earlier_hits = pass == OUTWARD_PASS ? v_int(slot) : road->count - 1 - slot;
    const vmask is_judged = active & (earlier_hits >= MIN_HITS);
    const vmask is_near = (chi2 <= fit->settings.max_hit_chi2) | v_not(is_judged);
    const vint here = v_int(1 << slot);
    const vmask arrives = v_abs(arrival.sin_phi) < fit->settings.max_sin_phi;
    const vmask is_sound = chi2 >= 0.0f, goes_on = v_abs(next.state.par[PAR_S]) < 1.0f;
    if (v_any(active &
              v_not(arrival.faces_plane & arrives & survives & is_sound & is_near & goes_on))) {
        require(verdict, active, arrival.faces_plane, TPCGPU_FIT_ROTATION, pass, here);
        require(verdict, active, arrives, TPCGPU_FIT_PROPAGATION, pass, here);
        require(verdict, active, survives, TPCGPU_FIT_MATERIAL, pass, here);
        require(verdict, active, is_sound, TPCGPU_FIT_NUMERICAL, pass, here);
        require(verdict, active, is_near, TPCGPU_FIT_HIT_CHI2, pass, here);
        require(verdict, active, goes_on, TPCGPU_FIT_NUMERICAL, pass, here);
    }

    state_select(&filter->state, active, &next.state);
    particle_select(&filter->particle, active, &next.particle);
    filter->chi2 = v_select(active, filter->chi2 + chi2, filter->chi2);
    const vmask is_worst = is_judged & (chi2 > filter->worst_chi2);
    filter->worst_chi2 = v_select(is_worst, chi2, filter->worst_chi2);
    filter->worst_slot = v_select_int(is_worst, here, filter->worst_slot);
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

MATHS Filter run_pass(const ItsFit *fit, const Road *road, const Prior *prior,
                      const Particle *particle, Pass pass, Verdict *verdict)
{
    Filter filter = start_pass(road, prior, particle, pass, verdict);
    for (int step = 1; step < road->slots; step++) {
        const int outer_slot = pass == OUTWARD_PASS ? step : road->slots - step;
        const vmask active = verdict->is_alive & (outer_slot < road->count);
        if (v_any(active))
            visit_hit(&filter, fit, road, pass == OUTWARD_PASS ? outer_slot : outer_slot - 1, pass,
                      active, verdict);
    }

    const vint nowhere = v_int(NO_SLOTS);
    const vfloat max_chi2 = fit->settings.max_chi2_per_ndf * v_to_float(2 * road->count - 5);
    require_of_all(verdict, state_is_valid(&filter.state), TPCGPU_FIT_NUMERICAL, pass, nowhere);
    require_of_all(verdict, filter.worst_chi2 <= final_hit_limit(fit, &filter.state),
                   TPCGPU_FIT_HIT_CHI2, pass, filter.worst_slot);
    if (pass == INWARD_PASS)
        require_of_all(verdict, v_abs(filter.state.par[PAR_Q]) < fit->settings.max_q_pt,
                       TPCGPU_FIT_MOMENTUM, pass, nowhere);
    require_of_all(verdict, filter.chi2 < max_chi2, TPCGPU_FIT_TRACK_CHI2, pass, nowhere);
    return filter;
}

/* The words of a tpcgpu_track_state. */
MATHS void write_state(vfloat *words, vfloat x, vfloat alpha, const TrackState *state)
{
    words[0] = x;
    words[1] = v_principal_angle(alpha);
    UNROLL
    for (int i = 0; i < PARAMETERS; i++) words[2 + i] = state->par[i];
    UNROLL
    for (int i = 0; i < COVARIANCES; i++) words[2 + PARAMETERS + i] = state->cov[i];
}

/* Writes all of the record but its last word. */
MATHS void run_passes(const ItsFit *fit, const Road *road, Verdict *verdict, vfloat *record)
{
    const float mass = fit->settings.mass_gev;
    const Seed seed =
        make_seed(road, verdict->is_alive, fit->curvature_per_q, fit->q_per_curvature, mass);
    require_of_all(verdict, seed.exists, TPCGPU_FIT_NUMERICAL, SEED_PASS, v_int(NO_SLOTS));
    require_of_all(verdict, seed.faces_plane, TPCGPU_FIT_ROTATION, SEED_PASS, v_int(1));

    const Filter outward = run_pass(fit, road, &seed.prior, &seed.particle, OUTWARD_PASS, verdict);

    const vfloat *par = outward.state.par;
    const Prior prior = {par[PAR_S],    par[PAR_T],    par[PAR_Q],
                         seed.prior.ss, seed.prior.tt, seed.prior.qq};
    const Helix helix = {prior.t, prior.q, v_float(fit->curvature_per_q)};
    const Particle particle = particle_on(&helix, mass);
    const Filter inward = run_pass(fit, road, &prior, &particle, INWARD_PASS, verdict);

    write_state(record, road->hits[0].plane.x, road->inner_alpha, &inward.state);
    write_state(record + STATE_WORDS, road_hit(road, road->count - 1).plane.x, road->outer_alpha,
                &outward.state);
    record[2 * STATE_WORDS] = inward.chi2;
}

/* Gives the words of a tpcgpu_its_track. */
MATHS void fit_road(const ItsFit *fit, const Road *road, vfloat record[TRACK_WORDS])
{
    Verdict verdict = {road->count >= 0, v_int(TPCGPU_FIT_OK), v_int(NO_SLOTS)};
    require_of_all(&verdict, road->count >= MIN_HITS, TPCGPU_FIT_TOO_FEW_HITS, BEFORE_PASSES,
                   v_int(NO_SLOTS));
    require_of_all(&verdict, road->invalid == 0, TPCGPU_FIT_NUMERICAL, BEFORE_PASSES,
                   road->invalid);

    UNROLL
    for (int i = 0; i < TRACK_WORDS; i++) record[i] = v_float(0);
    if (v_any(verdict.is_alive)) run_passes(fit, road, &verdict, record);
    UNROLL
    for (int i = 0; i < TRACK_WORDS - 1; i++)
        record[i] = v_select(verdict.is_alive, record[i], v_float(0));

    const vint layer = road_layer(road, verdict.slots);
    record[TRACK_WORDS - 1] =
        v_from_bits(verdict.status_and_pass | (layer & 0xff) << 16 | road->count << 24);
}

#endif
