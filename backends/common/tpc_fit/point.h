/* A hit as a point in space, with an error along each axis of its sector. */
#ifndef TPCGPU_COMMON_TPC_FIT_POINT_H
#define TPCGPU_COMMON_TPC_FIT_POINT_H

#include "common/kalman/state.h"
#include "common/tpc_fit/model.h"

/* The squared width in cells that no lone cluster exceeds by much. */
#define READ_OUT_SPREAD 0.27f

/* What is read of a hit and its cluster. */
typedef struct HitWords {
    vint place; /* the hit's sector, row, leg and state, from the lowest byte up */
    vint time_flags, pad_widths, charges;
} HitWords;

/* Two numbers from -3.99 to 3.99 in one word, for what need not be exact: a GPU reads a point in
 * one access. */
typedef vint Pair;
#define PAIR_UNIT (1.0f / 8192)

MATHS Pair pair_of(vfloat first, vfloat second)
{
    const vuint low = (vuint)v_truncate(first * (1 / PAIR_UNIT)) & 0xFFFF;
    return (Pair)((vuint)v_truncate(second * (1 / PAIR_UNIT)) << 16 | low);
}

MATHS vfloat second_of(Pair pair) { return v_to_float(pair >> 16) * PAIR_UNIT; }
MATHS vfloat first_of(Pair pair) { return second_of((Pair)((vuint)pair << 16)); }

/* A track's `offset` turns heights into |z|. It is the drift from its first hit's time to the
 * collision's, so that single precision is enough late in a frame. */
typedef struct __attribute__((aligned(16))) Point {
    vfloat x, y, height; /* in the global frame */
    vfloat pad_length;
    Pair axis;    /* the cosine and sine of its sector's alpha */
    Pair spreads; /* its squared widths in y and z, beyond what the read-out explains */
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

/* `width` is in 1/32 of a cell: of a pad or a time bin. */
MATHS vfloat spread_of(vint width, vfloat cell)
{
    const vfloat beyond = v_linear(v_to_float(width * width), 1.0f / 1024, -READ_OUT_SPREAD);
    return v_min(v_max(beyond * cell * cell, v_float(0)), v_float(3.99f));
}

/* `first_time` is in 1/64 bin. */
MATHS Point point_of(const TpcModel *model, const HitWords *hit, vint first_time)
{
    const TpcTables *tables = model->tables;
    const vint sector = sector_of(hit->place), row = row_of(hit->place);
    const vfloat pads = v_fma(v_to_float(hit->pad_widths & 0xFFFF), v_float(1.0f / 64),
                              -v_load_float(tables->middle_pad, row));
    const vfloat x = v_load_float(tables->row_x, row);
    const vfloat pad_width = v_load_float(tables->pad_width, row);
    const vfloat y = side_of(model, hit->place) * pads * pad_width;
    const vfloat cos_alpha = v_load_float(tables->cos_alpha, sector);
    const vfloat sin_alpha = v_load_float(tables->sin_alpha, sector);
    Point point;
    point.x = v_cross(x, cos_alpha, y, sin_alpha);
    point.y = v_dot(x, sin_alpha, y, cos_alpha);
    point.axis = pair_of(cos_alpha, sin_alpha);
    point.spreads = pair_of(spread_of(hit->pad_widths >> 24 & 0xFF, pad_width),
                            spread_of(hit->pad_widths >> 16 & 0xFF, v_float(model->drift_per_bin)));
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

/* A cluster that is wider than its drift and its track's slope explain holds another's charge. */
MATHS vfloat overlap_variance(const TpcModel *model, vfloat spread, vfloat drift, vfloat extent2)
{
    const vfloat expected = v_dot(drift, v_float(model->diffusion2), extent2, v_float(1.0f / 12));
    return model->variances.overlap * v_max(spread - expected, v_float(0));
}

/* The point as a measurement across a track, which has that direction in the point's sector.
 *
 * Ionisation is lumpy, so a cluster's centre lies off its row's middle. That is an error in x, and
 * it moves an inclined track's y and z together. */
MATHS Measurement measure_point(const TpcModel *model, const Point *point, vfloat offset,
                                vfloat cos_phi, vfloat sin_phi, vfloat tan_lambda)
{
    const ClusterVariances *of = &model->variances;
    const vfloat length = v_float(model->drift_length);
    const vfloat drift = v_min(v_max(length - (point->height + offset), v_float(0)), length);
    const vfloat diffusion =
        drift * v_reciprocal(v_to_float(v_max_int(point->charges & 0xFFFF, v_int(1))));
    const vfloat single = if_flagged(point->place, TPCGPU_CLUSTER_SINGLE, of->single);
    const vfloat cos2 = cos_phi * cos_phi, sin2 = sin_phi * sin_phi, sin4 = sin2 * sin2;
    const vfloat tan2 = tan_lambda * tan_lambda;
    const vfloat arc2 = point->pad_length * point->pad_length * v_reciprocal(cos2 + 1e-3f);

    /* A track that runs along a row leaves several clusters, anywhere on the pads' length. */
    const vfloat xx =
        point->pad_length * v_fma(sin4 * sin4, point->pad_length * (1.0f / 12), v_float(of->angle));
    const vfloat yy = v_linear(diffusion, of->diffusion_y, of->floor_y) + single +
                      overlap_variance(model, first_of(point->spreads), drift, arc2 * sin2) +
                      if_flagged(point->place, TPCGPU_CLUSTER_SPLIT_PAD, of->split) +
                      if_flagged(point->place, TPCGPU_CLUSTER_EDGE, of->edge);
    const vfloat zz = v_linear(diffusion, of->diffusion_z, of->floor_z) + single +
                      overlap_variance(model, second_of(point->spreads), drift, arc2 * tan2) +
                      if_flagged(point->place, TPCGPU_CLUSTER_SPLIT_TIME, of->split);

    const Measurement measurement = {
        v_float(0), z_of(model, point, offset), v_dot(xx, sin2, yy, cos2),
        tan_lambda * sin_phi * cos_phi * (xx - yy), v_fma(tan2, v_dot(xx, cos2, yy, sin2), zz)};
    return measurement;
}

#endif
