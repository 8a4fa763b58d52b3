/* A track on its way through a pass, and the choice of its collision's time. */
#ifndef TPCGPU_COMMON_TPC_FIT_TRAIL_H
#define TPCGPU_COMMON_TPC_FIT_TRAIL_H

#include "common/tpc_fit/course.h"
#include "common/tpc_fit/point.h"

#define PRIMARY_MISS 15.0f     /* in cm: a track that passes the beam nearer may come from it */
#define TYPICAL_DIP 0.5210953f /* z / r at a pseudorapidity of 0.5 */

typedef struct Trail {
    Course course; /* at the latest hit that it took */
    vint place;    /* of that hit */
    vfloat offset;

    /* Of the hits that this pass took. */
    vint hits, turns;
    vfloat chi2, arc, lowest, highest;
    vmask has_crossed;
    vfloat mismatch; /* what the offset lacks for the two sides to meet */
} Trail;

MATHS void trail_forget_hits(Trail *trail)
{
    trail->hits = trail->turns = v_int(0);
    trail->chi2 = trail->arc = trail->mismatch = v_float(0);
    trail->lowest = v_float(INFINITY);
    trail->highest = v_float(-INFINITY);
    trail->has_crossed = v_int(0) != 0;
}

/* The offset with which a track points to z = 0 on the beam line, or else starts at a typical dip,
 * as far as its hits stay within the drift volume. The course is at its inner end. */
MATHS vfloat pointing_offset(const TpcModel *model, const Trail *trail)
{
    const Course *course = &trail->course;
    const vfloat *par = course->state.par;
    const Approach beam =
        approach(course, model->curvature_per_q * par[PAR_Q], v_float(0), v_float(0));
    const vfloat vertex = side_of(model, trail->place) * v_fma(par[PAR_T], beam.arc, par[PAR_Z]);
    const vfloat radius = v_sqrt(v_dot(course->x, course->x, course->y, course->y));
    const vfloat offset = v_select(v_abs(beam.miss) < PRIMARY_MISS, trail->offset - vertex,
                                   v_fma(radius, v_float(TYPICAL_DIP), -trail->lowest));
    return v_min(v_max(offset, -trail->lowest), model->drift_length - trail->highest);
}

/* Only the central electrode measures the time. Without it, a trail at its outer end keeps it. */
MATHS void settle_time(const TpcModel *model, Trail *trail, bool is_at_inner_end)
{
    if (model->is_triggered) return;
    const vfloat assumed = is_at_inner_end ? pointing_offset(model, trail) : trail->offset;
    const vfloat offset = v_select(trail->has_crossed, trail->offset + trail->mismatch,
                                   v_select(trail->hits > 0, assumed, trail->offset));
    trail->course.state.par[PAR_Z] += side_of(model, trail->place) * (offset - trail->offset);
    trail->offset = offset;
}

#endif
