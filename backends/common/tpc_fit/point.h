/* A hit as a point in space, with an error along each axis of its sector. */
#ifndef TPCGPU_COMMON_TPC_FIT_POINT_H
#define TPCGPU_COMMON_TPC_FIT_POINT_H

#include "common/kalman/state.h"
#include "common/tpc_fit/model.h"

/* What is read of a hit and its cluster. */
typedef struct HitWords {
    vint place; /* the hit's sector, row, leg and state, from the lowest byte up */
    vint time_flags, pad_widths, charges;
} HitWords;

/* A track's `offset` turns heights into |z|. It is the drift from its first hit's time to the
 * collision's, so that single precision is enough late in a frame. */
typedef struct __attribute__((aligned(16))) Point {
    vfloat x, y, height; /* in the global frame */
    vfloat cos_alpha, sin_alpha, pad_length;
    vint charges;
    vint place; /* with the cluster's flags for the hit's state */
} Point;

MATHS vint sector_of(vint place) { return place & 0xFF; }
MATHS vint row_of(vint place) { return place >> 8 & 0xFF; }
MATHS vint leg_of(vint place) { return place >> 16 & 0xFF; }
MATHS vmask has_flag(vint place, int32_t flag) { return (place & flag << 24) != 0; }

/* 1 on side A, and -1 on side C. */
MATHS vfloat side_of(const TpcModel *model, vint place)
{
    return v_select(sector_of(place) < model->side_sectors, v_float(1), v_float(-1));
}

MATHS vfloat z_of(const TpcModel *model, const Point *point, vfloat offset)
{
    return side_of(model, point->place) * (point->height + offset);
}

/* `first_time` is in 1/64 bin. */
MATHS Point point_of(const TpcModel *model, const HitWords *hit, vint first_time)
{
    const TpcTables *tables = model->tables;
    const vint sector = sector_of(hit->place), row = row_of(hit->place);
    const vfloat pads = v_fma(v_to_float(hit->pad_widths & 0xFFFF), v_float(1.0f / 64),
                              -v_load_float(tables->middle_pad, row));
    const vfloat x = v_load_float(tables->row_x, row);
    const vfloat y = side_of(model, hit->place) * pads * v_load_float(tables->pad_width, row);
    Point point;
    point.cos_alpha = v_load_float(tables->cos_alpha, sector);
    point.sin_alpha = v_load_float(tables->sin_alpha, sector);
    point.x = v_cross(x, point.cos_alpha, y, point.sin_alpha);
    point.y = v_dot(x, point.sin_alpha, y, point.cos_alpha);
    point.height = v_linear(v_to_float((hit->time_flags & 0xFFFFFF) - first_time),
                            -model->drift_per_bin / 64, model->drift_length);
    point.pad_length = v_load_float(tables->pad_length, row);
    point.charges = hit->charges;
    point.place = (hit->place & 0xFFFFFF) | (hit->time_flags & 0x0F000000);
    return point;
}

/* Each lane's point at an index of its own. */
MATHS Point point_at(const Point *points, vint index)
{
#if LANES == 1
    return points[index];
#else
    enum { WORDS = sizeof(Point) / sizeof(vint) };
    const vint first = index * (int32_t)sizeof(Point) + 4 * v_lane_numbers();
    vint words[WORDS];
    for (int i = 0; i < WORDS; i++) words[i] = v_gather(points, first + i * (int32_t)sizeof(vint));
    Point point;
    memcpy(&point, words, sizeof point);
    return point;
#endif
}

MATHS vfloat if_flagged(vint place, int32_t flag, float variance)
{
    return v_select(has_flag(place, flag), v_float(variance), v_float(0));
}

/* The point as a measurement across a track, which has that direction in the point's sector.
 *
 * Ionisation is lumpy, so a cluster's centre lies off its row's middle. That is an error in x, and
 * it moves an inclined track's y and z together. */
MATHS Measurement measure_point(const TpcModel *model, const Point *point, vfloat offset,
                                vfloat cos_phi, vfloat sin_phi, vfloat tan_lambda)
{
    const ClusterVariances *of = &model->variances;
    const vfloat drift = v_max(model->drift_length - (point->height + offset), v_float(0));
    const vfloat diffusion = v_min(drift, v_float(model->drift_length)) *
                             v_reciprocal(v_to_float(v_max_int(point->charges & 0xFFFF, v_int(1))));
    const vfloat single = if_flagged(point->place, TPCGPU_CLUSTER_SINGLE, of->single);
    const vfloat cos2 = cos_phi * cos_phi, sin2 = sin_phi * sin_phi, sin4 = sin2 * sin2;

    /* A track that runs along a row leaves several clusters, anywhere on the pads' length. */
    const vfloat xx =
        point->pad_length * v_fma(sin4 * sin4, point->pad_length * (1.0f / 12), v_float(of->angle));
    const vfloat yy = v_linear(diffusion, of->diffusion_y, of->floor_y) + single +
                      if_flagged(point->place, TPCGPU_CLUSTER_SPLIT_PAD, of->split) +
                      if_flagged(point->place, TPCGPU_CLUSTER_EDGE, of->edge);
    const vfloat zz = v_linear(diffusion, of->diffusion_z, of->floor_z) + single +
                      if_flagged(point->place, TPCGPU_CLUSTER_SPLIT_TIME, of->split);

    const Measurement measurement = {
        v_float(0), z_of(model, point, offset), v_dot(xx, sin2, yy, cos2),
        tan_lambda * sin_phi * cos_phi * (xx - yy),
        v_fma(tan_lambda * tan_lambda, v_dot(xx, cos2, yy, sin2), zz)};
    return measurement;
}

#endif
