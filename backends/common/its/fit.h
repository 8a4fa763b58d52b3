/* The fit of a road, one to a lane: a seed, a filter pass outward, and one inward.
 * docs/its-fit.md describes the procedure. */
#ifndef TPCGPU_COMMON_ITS_FIT_H
#define TPCGPU_COMMON_ITS_FIT_H

#include "common/its/pass.h"
#include "common/its/seed.h"

enum { TRACK_WORDS = sizeof(tpcgpu_its_track) / 4, STATE_WORDS = sizeof(tpcgpu_track_state) / 4 };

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
    const Seed seed = make_seed(fit, road, is_alive(verdict));
    require(verdict, seed.exists, TPCGPU_FIT_NUMERICAL, SEED_PASS, v_int(NO_SLOTS));
    require(verdict, seed.faces_plane, TPCGPU_FIT_ROTATION, SEED_PASS, v_int(1));

    /* Both passes share one copy of the code, or it would outgrow a GPU's instruction cache. */
    Prior prior = seed.prior;
    Filter filter;
    TrackState outer = {{v_float(0)}, {v_float(0)}};
    ROLLED
    for (int pass = OUTWARD_PASS;; pass++) {
        filter = run_pass(fit, road, &prior, pass, verdict);
        if (pass == INWARD_PASS) break;
        outer = filter.state;
        prior.s = outer.par[PAR_S];
        prior.t = outer.par[PAR_T];
        prior.q = outer.par[PAR_Q];
    }

    const vfloat outer_x = road_hit(road, road->count - 1).plane.x;
    write_state(record, road->hits[0].plane.x, road->inner_alpha, &filter.state);
    write_state(record + STATE_WORDS, outer_x, road->outer_alpha, &outer);
    record[TRACK_WORDS - 2] = filter.chi2;
}

/* Gives the words of a tpcgpu_its_track. */
MATHS void fit_road(const ItsFit *fit, Road *road, vfloat record[TRACK_WORDS])
{
    const vint invalid_slots = road_prepare(road);
    Verdict verdict = {v_int(TPCGPU_FIT_OK), v_int(NO_SLOTS)};
    fail_if(&verdict, road->count < MIN_HITS, TPCGPU_FIT_TOO_FEW_HITS, BEFORE_PASSES,
            v_int(NO_SLOTS));
    fail_if(&verdict, invalid_slots != 0, TPCGPU_FIT_NUMERICAL, BEFORE_PASSES, invalid_slots);

    UNROLL
    for (int i = 0; i < TRACK_WORDS; i++) record[i] = v_float(0);
    if (v_any(is_alive(&verdict))) run_passes(fit, road, &verdict, record);
    UNROLL
    for (int i = 0; i < TRACK_WORDS - 1; i++)
        record[i] = v_select(is_alive(&verdict), record[i], v_float(0));

    const vint layer = road_layer(road, verdict.slots);
    record[TRACK_WORDS - 1] =
        v_from_bits(verdict.status_and_pass | (layer & 0xff) << 16 | road->count << 24);
}

#endif
