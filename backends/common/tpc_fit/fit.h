/* The fit of a track in each lane, from its points to its records. */
#ifndef TPCGPU_COMMON_TPC_FIT_FIT_H
#define TPCGPU_COMMON_TPC_FIT_FIT_H

#include "common/kalman/angles.h"
#include "common/tpc_fit/pass.h"
#include "common/tpc_fit/seed.h"

enum { LEAST_FITTED_HITS = 5, REJECTED_STATE = 0x40 /* of TPCGPU_HIT_REJECTED */ };
#define SHORTEST_ARC 1.0f /* in cm */
#define STEEPEST_SIN_PHI 0.99f

/* One end of a track, in the convention of the records. */
typedef struct TrackEnd {
    vfloat alpha, x;
    TrackState state;
} TrackEnd;

typedef struct Fitted {
    TrackEnd inner, outer;
    vfloat time0, chi2;
    vint hits, turns, inner_place;
    vint is_ok, is_on_side_c, has_crossed; /* 0 or 1 */
} Fitted;

/* With a `sign` of -1 it becomes the opposite particle, which flies the other way. */
MATHS void reverse_course(Course *course, vfloat sign)
{
    course->cos_phi *= sign;
    course->sin_phi *= sign;
    const vfloat signs[PARAMETERS] = {sign, v_float(1), v_float(1), sign, sign};
    UNROLL
    for (int i = 0; i < PARAMETERS; i++) {
        course->state.par[i] *= signs[i];
        UNROLL
        for (int j = 0; j <= i; j++) course->state.cov[cov_index(i, j)] *= signs[i] * signs[j];
    }
}

/* On the row of the trail's latest hit. A track that runs along that row has no use for its plane,
 * and gets one at right angles to it. */
MATHS TrackEnd end_of(const TpcModel *model, const Trail *trail)
{
    const TpcTables *tables = model->tables;
    Course course = trail->course;
    const vint sector = sector_of(trail->place);
    const Plane row = {v_load_float(tables->cos_alpha, sector),
                       v_load_float(tables->sin_alpha, sector),
                       v_load_float(tables->row_x, row_of(trail->place))};
    const vfloat x = v_dot(course.x, row.cos_alpha, course.y, row.sin_alpha);
    const vfloat y = v_cross(course.y, row.cos_alpha, course.x, row.sin_alpha);
    const vfloat cos_phi = v_dot(course.cos_phi, row.cos_alpha, course.sin_phi, row.sin_alpha);
    const vfloat sin_phi = v_cross(course.sin_phi, row.cos_alpha, course.cos_phi, row.sin_alpha);
    const vfloat bend = model->curvature_per_q * course.state.par[PAR_Q] * (row.x - x);
    const vmask is_steep = v_abs(sin_phi) + v_abs(bend) > STEEPEST_SIN_PHI;

    const vfloat left = v_copysign(v_float(1), sin_phi);
    const Plane to = {v_select(is_steep, -left * row.sin_alpha, row.cos_alpha),
                      v_select(is_steep, left * row.cos_alpha, row.sin_alpha),
                      v_select(is_steep, left * y, row.x)};
    reverse_course(&course, v_select(is_steep, v_float(1), v_copysign(v_float(1), cos_phi)));
    const Plane from = {course.cos_phi, course.sin_phi,
                        v_dot(course.x, course.cos_phi, course.y, course.sin_phi)};
    vfloat *par = course.state.par;
    par[PAR_Y] = v_cross(course.y, course.cos_phi, course.x, course.sin_phi);
    const Helix helix = {par[PAR_T], par[PAR_Q], v_float(model->curvature_per_q)};
    helix_transport(&course.state, &helix, &from, &to);

    const vfloat turn = v_select(is_steep, left * (PI_FLOAT / 2), v_float(0));
    const TrackEnd end = {v_principal_angle(v_load_float(tables->alpha, sector) + turn), to.x,
                          course.state};
    return end;
}

MATHS vmask end_is_valid(const TrackEnd *end)
{
    return state_is_valid(&end->state) & (v_abs(end->x) < INFINITY);
}

/* A lane has `count` points, at least one; `first_time` is that of the first, in 1/64 bin.
 * Each point's note gets the verdict. */
MATHS Fitted fit_points(const TpcModel *model, const Point *points, Note *notes, vint count,
                        vint first_time)
{
    const vfloat first_bin = v_linear(v_to_float(first_time), 1.0f / 64, -model->time_delay);
    const SeedLeg leg = choose_seed_leg(model, points, count, v_largest(count));
    Trail trail = seed_trail(model, points, &leg, -model->drift_per_bin * first_bin);

    Fitted fitted;
    __builtin_memset(&fitted, 0, sizeof fitted);
    vfloat outer_side = v_float(0), outer_offset = v_float(0);
    vint noted = v_int(0);
    ROLLED
    for (int pass = ROUGH_PASS; pass < PASSES; pass++) {
        const vint visited = pass == ROUGH_PASS ? leg.last + 1 : count;
        run_pass(model, (Pass)pass, &trail, points, notes, visited, noted);
        noted = visited;
        if (pass == ROUGH_PASS) continue;
        fitted.outer = fitted.inner;
        fitted.inner = end_of(model, &trail);
        if (pass == OUTWARD_PASS)
            outer_side = side_of(model, trail.place), outer_offset = trail.offset;
    }
    fitted.outer.state.par[PAR_Z] += outer_side * (trail.offset - outer_offset);

    fitted.time0 = model->is_triggered
                       ? v_float(0)
                       : v_fma(trail.offset, v_float(1 / model->drift_per_bin), first_bin);
    fitted.chi2 = trail.chi2;
    fitted.hits = trail.hits;
    fitted.turns = trail.turns;
    fitted.inner_place = trail.place;
    fitted.is_on_side_c = v_if(side_of(model, trail.place) < 0.0f, 1);
    fitted.has_crossed = v_if(trail.has_crossed, 1);
    fitted.is_ok = v_if((trail.hits >= (int32_t)LEAST_FITTED_HITS) & (trail.arc >= SHORTEST_ARC) &
                            end_is_valid(&fitted.inner) & end_is_valid(&fitted.outer) &
                            (v_abs(fitted.time0) + trail.chi2 < INFINITY),
                        1);
    return fitted;
}

/* ---- The records, one lane at a time ---- */

MATHS tpcgpu_track_state end_in_lane(const TrackEnd *end, int lane)
{
    tpcgpu_track_state state;
    state.x = v_lane(end->x, lane);
    state.alpha = v_lane(end->alpha, lane);
    UNROLL
    for (int i = 0; i < PARAMETERS; i++) state.par[i] = v_lane(end->state.par[i], lane);
    UNROLL
    for (int i = 0; i < COVARIANCES; i++) state.cov[i] = v_lane(end->state.cov[i], lane);
    return state;
}

/* Leaves only what the caller has said of it. */
MATHS void clear_track(const TpcCandidates *candidates, uint32_t index)
{
    tpcgpu_track *track = &candidates->tracks[index], cleared;
    __builtin_memset(&cleared, 0, sizeof cleared);
    cleared.first_hit = track->first_hit;
    cleared.n_hits = track->n_hits;
    cleared.merged_looper = track->merged_looper;
    *track = cleared;
    if (!candidates->extras) return;
    const tpcgpu_track_extra nothing = {{0, 0, {0}, {0}}, {0}, {0}, 0};
    candidates->extras[index] = nothing;
}

/* All but dE/dx. */
MATHS void write_track(const TpcCandidates *candidates, uint32_t index, const Fitted *fitted,
                       int lane)
{
    clear_track(candidates, index);
    if (!v_lane_int(fitted->is_ok, lane)) return;
    tpcgpu_track *track = &candidates->tracks[index];
    const tpcgpu_track_state inner = end_in_lane(&fitted->inner, lane);
    track->ok = 1;
    track->n_fitted = (uint32_t)v_lane_int(fitted->hits, lane);
    track->legs = (uint8_t)min_u32((uint32_t)v_lane_int(fitted->turns, lane), UINT8_MAX);
    track->looper = track->legs > 0;
    track->c_side = (uint8_t)v_lane_int(fitted->is_on_side_c, lane);
    track->crosses_ce = (uint8_t)v_lane_int(fitted->has_crossed, lane);
    track->alpha = inner.alpha;
    track->x = inner.x;
    track->y = inner.par[PAR_Y];
    track->z = inner.par[PAR_Z];
    track->sin_phi = inner.par[PAR_S];
    track->tan_lambda = inner.par[PAR_T];
    track->q_pt = inner.par[PAR_Q];
    track->time0 = v_lane(fitted->time0, lane);
    track->chi2 = v_lane(fitted->chi2, lane);
    track->ndf = 2 * (int32_t)track->n_fitted - PARAMETERS;
    UNROLL
    for (int i = 0; i < COVARIANCES; i++) track->cov[i] = inner.cov[i];
    if (candidates->extras) candidates->extras[index].outer = end_in_lane(&fitted->outer, lane);
}

/* The new state of a written track's hit, at that index along the flight. */
MATHS uint8_t judged_state(const tpcgpu_track *track, const Note *notes, int lane, uint32_t index,
                           uint8_t state)
{
    state &= (uint8_t) ~(TPCGPU_HIT_REJECTED | TPCGPU_HIT_NOT_FITTED);
    if (!track->ok || index >= MAX_FITTED_HITS) return state | TPCGPU_HIT_NOT_FITTED;
    return v_lane(notes[index].inverse_path, lane) == REJECTED_HIT ? state | REJECTED_STATE : state;
}

#endif
