/* One pass of the Kalman filter over a track's points. */
#ifndef TPCGPU_COMMON_TPC_FIT_PASS_H
#define TPCGPU_COMMON_TPC_FIT_PASS_H

#include "common/tpc_fit/gas.h"
#include "common/tpc_fit/trail.h"

/* The rough pass runs inward from the end of the seed's leg, the next outward, and the final one
 * inward. Each leaves its prediction for every hit, so that the next can judge that hit by those on
 * both its sides. */
typedef enum Pass { ROUGH_PASS, OUTWARD_PASS, FINAL_PASS, PASSES } Pass;

enum { HITS_PER_GAS = 8 };
#define FORGETTING 25.0f   /* by which variances grow between passes */
#define DOUBTFUL_CHI2 4.0f /* a hit beyond it is given the errors that bring it back to it */

/* The early passes are lenient, or a few wrong hits would lock out all that follow. */
#define ROUGH_VARIANCE 0.04f /* in cm^2, added to a hit's */
#define EARLY_LENIENCE 10.0f /* of the cut */

/* Where a track passes a point that it has not seen, and how surely. */
typedef struct Prediction {
    vfloat dy, dz, yy, zz;
} Prediction;

typedef union __attribute__((aligned(16))) Note {
    Prediction prediction; /* of the pass before */
    vfloat inverse_path;   /* after the final pass: over the row, or REJECTED_HIT */
} Note;
#define REJECTED_HIT (-1.0f)

/* Keeps just enough of the last pass to judge the first hits of the next. */
MATHS void forget_pass(Course *course)
{
    const vfloat q = course->state.par[PAR_Q];
    const vfloat widest[PARAMETERS] = {v_float(4), v_float(4), v_float(0.1f), v_float(1),
                                       q * q + 400.f};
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

/* Without `has_b` it is `a`. */
MATHS Prediction weighted_mean(const Prediction *a, const Prediction *b, vmask has_b)
{
    const vfloat share_y = a->yy * v_reciprocal(a->yy + b->yy);
    const vfloat share_z = a->zz * v_reciprocal(a->zz + b->zz);
    const Prediction mean = {v_select(has_b, v_fma(share_y, b->dy - a->dy, a->dy), a->dy),
                             v_select(has_b, v_fma(share_z, b->dz - a->dz, a->dz), a->dz),
                             v_select(has_b, share_y * b->yy, a->yy),
                             v_select(has_b, share_z * b->zz, a->zz)};
    return mean;
}

MATHS vfloat chi2_against(const Prediction *p, const Measurement *hit)
{
    const vfloat yy = p->yy + hit->yy, zz = p->zz + hit->zz;
    return v_dot(p->dy, v_cross(p->dy, zz, 2.0f * p->dz, hit->yz), p->dz * p->dz, yy) *
           v_reciprocal(v_cross(yy, zz, hit->yz, hit->yz));
}

/* A trail's course at a point, before it knows the point. */
typedef struct Visit {
    Course course;
    Measurement hit;
    vfloat arc, cos_phi; /* in the point's sector */
    vfloat mismatch;
    vmask turns, crosses;
} Visit;

MATHS Visit arrive_at(const TpcModel *model, const Trail *trail, const Gas *gas, const Point *point)
{
    Visit visit;
    Course *course = &visit.course;
    *course = trail->course;
    visit.arc = course_step(model, course, point->x, point->y);
    cross_gas(&course->state, gas, visit.arc);

    const vfloat cos_alpha = first_of(point->axis), sin_alpha = second_of(point->axis);
    const vfloat sin_phi = v_cross(course->sin_phi, cos_alpha, course->cos_phi, sin_alpha);
    visit.cos_phi = v_dot(course->cos_phi, cos_alpha, course->sin_phi, sin_alpha);
    visit.hit = measure_point(model, point, trail->offset, visit.cos_phi, sin_phi,
                              course->state.par[PAR_T]);

    const vfloat side = side_of(model, point->place);
    visit.mismatch = 0.5f * side * (course->state.par[PAR_Z] - visit.hit.z);
    visit.turns = leg_of(point->place) != leg_of(trail->place);
    visit.crosses = side != side_of(model, trail->place);
    const vmask loses_z = model->is_triggered ? visit.turns : (vmask)(visit.turns | visit.crosses);
    if (v_any(loses_z)) {
        loosen_at_turn(course, visit.turns, visit.arc);
        restart_z(course, loses_z, &visit.hit);
    }
    return visit;
}

/* Leaves this pass's prediction in the note. Gives the hit's chi2, or -1 if rounding has ruined the
 * covariance. */
MATHS vfloat filter_hit(Pass pass, Visit *visit, const Prediction *earlier, vmask is_noted,
                        Note *note)
{
    Course *course = &visit->course;
    Measurement *hit = &visit->hit;
    const Prediction own = {course->state.par[PAR_Y], course->state.par[PAR_Z] - hit->z,
                            *variance_of(course, PAR_Y), *variance_of(course, PAR_Z)};
    const Prediction prediction = weighted_mean(&own, earlier, is_noted);
    if (pass != FINAL_PASS) note->prediction = own;
    if (pass == ROUGH_PASS) {
        hit->yy += ROUGH_VARIANCE;
        hit->zz += ROUGH_VARIANCE;
    }
    const vfloat chi2 = chi2_against(&prediction, hit);
    const vfloat doubt = v_max(chi2 * (1 / DOUBTFUL_CHI2), v_float(1));
    hit->yy = v_dot(doubt, hit->yy, doubt - 1.0f, prediction.yy);
    hit->yz *= doubt;
    hit->zz = v_dot(doubt, hit->zz, doubt - 1.0f, prediction.zz);
    const vmask is_sound = kalman_update(&course->state, hit) >= 0.0f;
    course_recentre(course);
    return v_select(is_sound, chi2, v_float(-1));
}

/* A trail that does not take a hit stays where it was. */
MATHS void take_hit(Trail *trail, vmask takes, const Visit *visit, const Point *point, vfloat chi2)
{
    const vmask follows_hit = takes & (trail->hits > 0);
    course_select(&trail->course, takes, &visit->course);
    trail->place = v_select_int(takes, point->place, trail->place);
    trail->hits += v_if(takes, 1);
    trail->turns += v_if(follows_hit & visit->turns, 1);
    trail->chi2 += v_select(takes, chi2, v_float(0));
    trail->arc += v_select(follows_hit, v_abs(visit->arc), v_float(0));
    trail->has_crossed |= follows_hit & visit->crosses;
    trail->mismatch = v_select(follows_hit & visit->crosses, visit->mismatch, trail->mismatch);
    trail->lowest = v_select(takes, v_min(point->height, trail->lowest), trail->lowest);
    trail->highest = v_select(takes, v_max(point->height, trail->highest), trail->highest);
}

/* Over each lane's first `count` points, of which the pass before has seen `noted`. */
MATHS void run_pass(const TpcModel *model, Pass pass, Trail *trail, const Point *points,
                    Note *notes, vint count, vint noted)
{
    if (pass != ROUGH_PASS) forget_pass(&trail->course);
    trail_forget_hits(trail);
    Gas gas = gas_for(model, &trail->course.state);
    const float cut = (pass == FINAL_PASS ? 1 : EARLY_LENIENCE) * model->outlier_chi2;
    const int longest = v_largest(count);
    const int stride = pass == OUTWARD_PASS ? 1 : -1, first = stride > 0 ? 0 : longest - 1;
    Point next = points[first];
    ROLLED
    for (int k = first, left = longest; left--; k += stride) {
        /* Loads come early: a GPU's time is that of its longest track, which has nothing to hide
         * them. */
        const Point point = next;
        next = points[left ? k + stride : k];
        Prediction earlier = {v_float(0), v_float(0), v_float(1), v_float(1)};
        if (v_any(k < noted)) earlier = notes[k].prediction;

        if (k % HITS_PER_GAS == 0) gas = gas_for(model, &trail->course.state);
        Visit visit = arrive_at(model, trail, &gas, &point);
        const vfloat chi2 = filter_hit(pass, &visit, &earlier, k < noted, &notes[k]);
        const vmask takes = (k < count) & (chi2 >= 0.0f) & (chi2 <= cut);
        take_hit(trail, takes, &visit, &point, chi2);
        if (pass != FINAL_PASS) continue;
        const vfloat path = point.pad_length * gas.particle.secant_lambda;
        notes[k].inverse_path =
            v_select(takes, v_abs(visit.cos_phi) * v_reciprocal(path), v_float(REJECTED_HIT));
    }
    settle_time(model, trail, pass != OUTWARD_PASS);
}

#endif
