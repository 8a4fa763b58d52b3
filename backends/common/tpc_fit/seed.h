/* A rough track from the hits alone: a helix through three points of one leg. */
#ifndef TPCGPU_COMMON_TPC_FIT_SEED_H
#define TPCGPU_COMMON_TPC_FIT_SEED_H

#include "common/tpc_fit/trail.h"

enum { AMPLE_SEED_HITS = 16, SEED_TRIPLES = 3 };
#define SEED_ERROR 0.5f /* in cm, of a point that may be a neighbour's */
#define LARGEST_SEED_Q_PT 1000.0f

typedef struct SeedLeg {
    vint first, last;
    vmask has_crossed;
    vfloat electrode; /* the height at which it changes sides, if it does */
} SeedLeg;

/* The first leg with ample hits, or else the longest. */
MATHS SeedLeg choose_seed_leg(const TpcModel *model, const Point *points, vint count, int longest)
{
    SeedLeg best = {v_int(0), v_int(0), v_int(0) != 0, v_float(0)}, leg = best;
    for (int k = 1; k < longest; k++) {
        const vint place = points[k].place, before = points[k - 1].place;
        const vmask is_new = leg_of(place) != leg_of(before);
        const vmask crosses = side_of(model, place) != side_of(model, before);
        leg.first = v_select_int(is_new, v_int(k), leg.first);
        leg.has_crossed = v_not(is_new) & (leg.has_crossed | crosses);
        leg.electrode =
            v_select(crosses, 0.5f * (points[k].height + points[k - 1].height), leg.electrode);

        const vint span = best.last - best.first;
        const vmask is_open = (k < count) & ((leg.first == best.first) | (span < AMPLE_SEED_HITS));
        if (!v_any(is_open)) break;
        const vmask wins = is_open & (k - leg.first > span);
        best.first = v_select_int(wins, leg.first, best.first);
        best.last = v_select_int(wins, v_int(k), best.last);
        best.has_crossed = (wins & leg.has_crossed) | (v_not(wins) & best.has_crossed);
        best.electrode = v_select(wins, leg.electrode, best.electrode);
    }
    return best;
}

/* The leg's start, middle or end (`which` is 0, 1 or 2). No two triples share a point, unless the
 * leg is short. */
MATHS Point triple_point(const Point *points, const SeedLeg *leg, int triple, int which)
{
    const vint span = leg->last - leg->first, gap = (span + 10) >> 4;
    const vint index = which == 0   ? leg->first + triple * gap
                       : which == 1 ? leg->first + (span >> 1) + (triple - 1) * gap
                                    : leg->last - triple * gap;
    return point_at(points, index);
}

/* The helix at the middle point. Coincident points give a straight one, along their sector. */
MATHS Course helix_through(const TpcModel *model, const Point *start, const Point *middle,
                           const Point *end, vfloat offset)
{
    const vfloat x1 = middle->x - start->x, y1 = middle->y - start->y;
    const vfloat x2 = end->x - middle->x, y2 = end->y - middle->y;
    const vfloat first2 = v_dot(x1, x1, y1, y1) + 1e-4f, second2 = v_dot(x2, x2, y2, y2) + 1e-4f;
    const vfloat chord2 = v_dot(x1 + x2, x1 + x2, y1 + y2, y1 + y2) + 1e-4f;
    const vfloat tangent_x =
        v_fma(first_of(middle->axis), v_float(1e-9f), v_dot(second2, x1, first2, x2));
    const vfloat tangent_y =
        v_fma(second_of(middle->axis), v_float(1e-9f), v_dot(second2, y1, first2, y2));
    const vfloat scale = v_inverse_sqrt(v_dot(tangent_x, tangent_x, tangent_y, tangent_y));

    Course course;
    __builtin_memset(&course, 0, sizeof course);
    course.x = middle->x;
    course.y = middle->y;
    course.cos_phi = tangent_x * scale;
    course.sin_phi = tangent_y * scale;
    vfloat *par = course.state.par;
    par[PAR_Z] = z_of(model, middle, offset);

    const vfloat inverse_lever2 = v_reciprocal(first2 + second2 + 1.0f);
    const vfloat position2 = v_float(SEED_ERROR * SEED_ERROR), angle2 = position2 * inverse_lever2;
    const vfloat curvature2_error = 16.0f * angle2 * inverse_lever2;
    vfloat curvature = 2.0f * v_cross(x1, y2, y1, x2) * v_inverse_sqrt(first2 * second2 * chord2);
    *variance_of(&course, PAR_Q) = v_float(1);
    if (model->has_field) { /* a curvature that may be noise is mostly dropped */
        const float q_per_curvature = 1 / model->curvature_per_q;
        const vfloat curvature2 = curvature * curvature;
        const vfloat q = q_per_curvature * curvature * curvature2 *
                         v_reciprocal(v_fma(curvature2_error, v_float(0.25f), curvature2));
        par[PAR_Q] = v_min(v_max(q, v_float(-LARGEST_SEED_Q_PT)), v_float(LARGEST_SEED_Q_PT));
        *variance_of(&course, PAR_Q) = v_min(
            q_per_curvature * q_per_curvature * v_fma(curvature2, v_float(0.01f), curvature2_error),
            v_float(LARGEST_SEED_Q_PT * LARGEST_SEED_Q_PT));
    }
    curvature = model->curvature_per_q * par[PAR_Q];
    const vfloat arc = approach(&course, curvature, end->x, end->y).arc -
                       approach(&course, curvature, start->x, start->y).arc;
    par[PAR_T] = (z_of(model, end, offset) - z_of(model, start, offset)) *
                 v_reciprocal(v_max(arc, v_float(SEED_ERROR)));

    const vfloat secant2 = v_fma(par[PAR_T], par[PAR_T], v_float(1));
    *variance_of(&course, PAR_Y) = position2;
    *variance_of(&course, PAR_Z) = position2 * secant2;
    *variance_of(&course, PAR_S) = angle2 + 4e-4f;
    *variance_of(&course, PAR_T) = (angle2 + 4e-4f) * secant2;
    return course;
}

/* How badly a helix meets the points of all triples. A far one counts no more than a near miss. */
MATHS vfloat seed_misfit(const TpcModel *model, const Course *course, const Point *points,
                         const SeedLeg *leg, vfloat offset)
{
    const vfloat *par = course->state.par;
    vfloat misfit = v_float(0);
    ROLLED
    for (int i = 0; i < 3 * SEED_TRIPLES; i++) {
        const Point point = triple_point(points, leg, i / 3, i % 3);
        const Approach way =
            approach(course, model->curvature_per_q * par[PAR_Q], point.x, point.y);
        const vfloat dz = v_fma(par[PAR_T], way.arc, par[PAR_Z]) - z_of(model, &point, offset);
        misfit += v_min(v_dot(way.miss, way.miss, dz, dz), v_float(16 * SEED_ERROR * SEED_ERROR));
    }
    return misfit;
}

/* `known_offset` is that of triggered data. */
MATHS Trail seed_trail(const TpcModel *model, const Point *points, const SeedLeg *leg,
                       vfloat known_offset)
{
    Trail trail;
    __builtin_memset(&trail, 0, sizeof trail);
    trail.offset = model->is_triggered ? known_offset
                                       : v_select(leg->has_crossed, -leg->electrode, v_float(0));
    trail_forget_hits(&trail);
    vfloat least_misfit = v_float(INFINITY);
    ROLLED
    for (int triple = 0; triple < SEED_TRIPLES; triple++) {
        const Point start = triple_point(points, leg, triple, 0);
        const Point middle = triple_point(points, leg, triple, 1);
        const Point end = triple_point(points, leg, triple, 2);
        const Course course = helix_through(model, &start, &middle, &end, trail.offset);
        const vfloat misfit = seed_misfit(model, &course, points, leg, trail.offset);
        const vmask wins = misfit < least_misfit;
        least_misfit = v_min(misfit, least_misfit);
        course_select(&trail.course, wins, &course);
        trail.place = v_select_int(wins, middle.place, trail.place);
        trail.lowest = v_select(wins, v_min(start.height, end.height), trail.lowest);
        trail.highest = v_select(wins, v_max(start.height, end.height), trail.highest);
    }
    trail.hits = v_int(3);
    trail.has_crossed = leg->has_crossed;
    settle_time(model, &trail, true);
    return trail;
}

#endif
