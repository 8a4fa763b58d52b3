/* One pass of the Kalman filter over a track's points. */
#ifndef TPCGPU_COMMON_TPC_FIT_PASS_H
#define TPCGPU_COMMON_TPC_FIT_PASS_H

#include "common/tpc_fit/gas.h"
#include "common/tpc_fit/trail.h"

/* The rough pass runs inward over the seed's leg, with wide errors. The outward pass leaves its
 * prediction for every hit. The final one runs inward, and judges each hit by those on both sides.
 */
typedef enum Pass { ROUGH_PASS, OUTWARD_PASS, FINAL_PASS, PASSES } Pass;

enum { HITS_PER_GAS = 8 };
#define ROUGH_VARIANCE 0.04f  /* in cm^2, added to a hit's */
#define ONE_SIDED_LENIENCE 1.5f /* of the cut, in passes that see only one side of a hit */
#define FORGETTING 100.0f       /* by which variances grow between passes */

/* Where a track passes a point that it has not seen, and how surely. */
typedef struct Prediction {
    vfloat dy, dz, yy, zz;
} Prediction;

typedef union __attribute__((aligned(16))) Note {
    Prediction prediction; /* after the outward pass */
    vfloat inverse_path;   /* after the final pass: over the row, or REJECTED_HIT */
} Note;
#define REJECTED_HIT (-1.0f)

/* Keeps just enough of the last pass to judge the first hits of the next. */
MATHS void forget_pass(Course *course)
{
    const vfloat q = course->state.par[PAR_Q];
    const vfloat widest[PARAMETERS] = {v_float(4), v_float(4), v_float(0.1f), v_float(1),
                                       v_fma(q, q, v_float(400))};
    UNROLL
    for (int i = 0; i < PARAMETERS; i++) {
        UNROLL
        for (int j = 0; j < i; j++) course->state.cov[cov_index(i, j)] = v_float(0);
        vfloat *variance = variance_of(course, i);
        *variance = v_min(FORGETTING * v_abs(*variance), v_max(widest[i], 4.0f * *variance));
    }
}

/* Between two legs a particle may have crossed walls, or made whole turns unseen. */
MATHS void loosen_at_turn(Course *course, vmask turns, vfloat arc)
{
    const vfloat *par = course->state.par;
    const vfloat shift = v_select(turns, v_linear(v_abs(arc), 0.1f, 0.5f), v_float(0));
    const vfloat angle = v_select(turns, v_linear(v_abs(arc), 1e-3f, 0.05f), v_float(0));
    const vfloat angle2 = angle * angle;
    *variance_of(course, PAR_Y) += shift * shift;
    *variance_of(course, PAR_S) += angle2;
    *variance_of(course, PAR_T) += angle2 * v_fma(par[PAR_T], par[PAR_T], v_float(1));
    *variance_of(course, PAR_Q) += angle2 * par[PAR_Q] * par[PAR_Q];
}

/* Takes z afresh from a hit, loosely enough for the next ones to correct it. */
MATHS void restart_z(Course *course, vmask restarts, Measurement *hit)
{
    course->state.par[PAR_Z] = v_select(restarts, hit->z, course->state.par[PAR_Z]);
    *variance_of(course, PAR_Z) += v_select(restarts, v_float(1), v_float(0));
    hit->zz += v_select(restarts, v_float(0.25f), v_float(0));
}

/* Of a hit, against the weighted mean of two predictions. */
MATHS vfloat two_sided_chi2(const Prediction *a, const Prediction *b, const Measurement *hit)
{
    const vfloat share_y = a->yy * v_reciprocal(a->yy + b->yy);
    const vfloat share_z = a->zz * v_reciprocal(a->zz + b->zz);
    const vfloat dy = v_fma(share_y, b->dy - a->dy, a->dy);
    const vfloat dz = v_fma(share_z, b->dz - a->dz, a->dz);
    const vfloat yy = v_fma(share_y, b->yy, hit->yy), zz = v_fma(share_z, b->zz, hit->zz);
    return v_dot(dy, v_cross(dy, zz, 2.0f * dz, hit->yz), dz * dz, yy) *
           v_reciprocal(v_cross(yy, zz, hit->yz, hit->yz));
}

/* A trail that rejects a hit stays where it was. */
MATHS void visit_point(const TpcModel *model, Pass pass, Trail *trail, const Gas *gas,
                       const Point *point, Note *note, vmask is_there)
{
    Course course = trail->course;
    const vfloat *par = course.state.par;
    const vfloat arc = course_step(model, &course, point->x, point->y);
    cross_gas(&course.state, gas, arc);

    const vfloat cos_phi = v_dot(course.cos_phi, point->cos_alpha, course.sin_phi, point->sin_alpha);
    const vfloat sin_phi =
        v_cross(course.sin_phi, point->cos_alpha, course.cos_phi, point->sin_alpha);
    Measurement hit = measure_point(model, point, trail->offset, cos_phi, sin_phi, par[PAR_T]);
    if (pass == ROUGH_PASS) hit.yy += ROUGH_VARIANCE, hit.zz += ROUGH_VARIANCE;

    const vfloat side = side_of(model, point->place), mismatch = 0.5f * side * (par[PAR_Z] - hit.z);
    const vmask turns = leg_of(point->place) != leg_of(trail->place);
    const vmask crosses = side != side_of(model, trail->place);
    if (v_any(turns | crosses)) {
        Course loose = course;
        loosen_at_turn(&loose, turns, arc);
        restart_z(&loose, model->is_triggered ? turns : (vmask)(turns | crosses), &hit);
        course_select(&course, turns | crosses, &loose);
    }

    const Prediction prediction = {par[PAR_Y], par[PAR_Z] - hit.z, *variance_of(&course, PAR_Y),
                                   *variance_of(&course, PAR_Z)};
    const vfloat chi2 = kalman_update(&course.state, &hit);
    course_recentre(&course);
    vmask is_taken = is_there & (chi2 >= 0.0f);
    if (pass == FINAL_PASS) {
        is_taken &= two_sided_chi2(&prediction, &note->prediction, &hit) <= model->outlier_chi2;
        is_taken &= chi2 <= 4 * model->outlier_chi2;
        const vfloat inverse_path =
            v_abs(cos_phi) * v_reciprocal(point->pad_length * gas->particle.secant_lambda);
        note->inverse_path = v_select(is_taken, inverse_path, v_float(REJECTED_HIT));
    } else {
        is_taken &= chi2 <= ONE_SIDED_LENIENCE * model->outlier_chi2;
        if (pass == OUTWARD_PASS) note->prediction = prediction;
    }

    const vmask follows_hit = is_taken & (trail->hits > 0);
    course_select(&trail->course, is_taken, &course);
    trail->place = v_select_int(is_taken, point->place, trail->place);
    trail->hits += v_if(is_taken, 1);
    trail->turns += v_if(follows_hit & turns, 1);
    trail->chi2 += v_select(is_taken, chi2, v_float(0));
    trail->arc += v_select(follows_hit, v_abs(arc), v_float(0));
    trail->has_crossed |= follows_hit & crosses;
    trail->mismatch = v_select(follows_hit & crosses, mismatch, trail->mismatch);
    trail_note_height(trail, is_taken, point->height);
}

/* Over each lane's first `count` points. */
MATHS void run_pass(const TpcModel *model, Pass pass, Trail *trail, const Point *points,
                    Note *notes, vint count)
{
    if (pass != ROUGH_PASS) forget_pass(&trail->course);
    trail_forget_hits(trail);
    Gas gas = gas_for(model, &trail->course.state);
    const int longest = v_largest(count);
    ROLLED
    for (int step = 0; step < longest; step++) {
        const int k = pass == OUTWARD_PASS ? step : longest - 1 - step;
        if (k % HITS_PER_GAS == 0) gas = gas_for(model, &trail->course.state);
        const Point point = points[k];
        visit_point(model, pass, trail, &gas, &point, &notes[k], k < count);
    }
    settle_time(model, trail, pass != OUTWARD_PASS);
}

#endif
