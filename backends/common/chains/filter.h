/* The chain filter: two small Kalman filters that predict a chain's next cluster. One follows a
 * circle in the pad plane, the other the drift along that circle. They need no field.
 *
 * This is part of the archive's format, operation for operation: see docs/archive-format.md. Any
 * constants and clusters give defined results, since whatever leaves the filter is clamped.
 *
 * For a chain's first cluster call chain_start. For each further one call chain_move (once, from
 * the last cluster's row), chain_expect and chain_absorb. Once the time is known, chain_see_time
 * sharpens the expected pad. Pads and times are in a cluster's units.
 */
#ifndef TPCGPU_COMMON_CHAINS_FILTER_H
#define TPCGPU_COMMON_CHAINS_FILTER_H

#include <tpcgpu/records.h>

#include "common/lanes.h"

/* One coordinate's constants. Lengths are in cm. */
typedef struct ChainErrors {
    /* The terms of a cluster's variance */
    float floor;
    float faint;    /* over q_tot + 1 */
    float inclined; /* times the square of the track's run within the row */
    float split, edge;
    float wide; /* times its width to the fourth, which only chain_absorb knows */

    /* Two residuals of one sign show that the filter lags. These widen its variances then. */
    float lag_place, lag_slope;

    float start_slope; /* a variance */
} ChainErrors;

/* Floats only. */
typedef struct ChainNoise {
    ChainErrors y, z;
    float start_bend;        /* a variance */
    float start_dz;          /* a mean */
    float scatter, straggle; /* per cm of path, times bend^2 and bend^4 */
    float doubt, follow;     /* what an uncertain bend, and a corrected one, do to dz */
    float slide;             /* the share of `inclined` that moves a cluster along its track */
} ChainNoise;

/* clang-format off */
#define CHAIN_NOISE_DEFAULT {                                                  \
    {0.0025f, 0.5f, 0.008f, 0.0045f, 0.09f, 0.63f, 0.06f, 0.0095f, 4.8f},      \
    {0.001f, 0.38f, 0.009f, 0.0055f, 0.003f, 0.35f, 0.06f, 0.007f, 1.2f},      \
    0.0014f, -0.25f, 0.02f, 6.2f, 0.35f, 3.f, 0.014f}
/* clang-format on */

typedef struct ChainRow {
    vfloat x, length; /* cm */
    vfloat middle_pad;
    vfloat cm_per_pad, pads_per_cm, cm_per_time, times_per_cm;
} ChainRow;

/* Lengths are in cm, and dy and dz are slopes against x. */
typedef struct ChainFilter {
    vfloat x;
    vint first_time; /* where z is 0 */
    vfloat y, dy, bend;
    vfloat y_y, y_dy, y_bend, dy_dy, dy_bend, bend_bend; /* covariances */
    vfloat z, dz;
    vfloat z_z, z_dz, dz_dz;
    vfloat y_left, z_left; /* of the last cluster's residuals, after it was absorbed */
} ChainFilter;

typedef struct ChainExpectation {
    vint pad, time;                     /* within 16 and 24 bits */
    vfloat pad_variance, time_variance; /* of the residuals: 1 to 2^30 */
    vfloat pad_slope, time_slope;       /* whole pads and bins across the row, outward: +-64 */
    vfloat shared_variance;             /* for chain_see_time: the residuals' covariance */
    vfloat y_error, z_error;            /* for chain_absorb: the cluster's own variances */
} ChainExpectation;

/* This divides twice: where it matters, keep a table of rows. */
MATHS ChainRow chain_row(vfloat x_cm, vfloat pad_width_cm, vfloat pad_length_cm, vfloat pads,
                         vfloat drift_cm_per_bin)
{
    ChainRow row;
    row.x = x_cm;
    row.length = pad_length_cm;
    row.middle_pad = (pads - 1.f) * 32.f;
    row.cm_per_pad = pad_width_cm * (1.f / 64);
    row.pads_per_cm = 64.f / pad_width_cm;
    row.cm_per_time = drift_cm_per_bin * (1.f / 64);
    row.times_per_cm = 64.f / drift_cm_per_bin;
    return row;
}

/* NaN gives `low`. */
MATHS vfloat chain_clamp(vfloat x, float low, float high)
{
    return v_min(v_max(x, v_float(low)), v_float(high));
}

MATHS vfloat chain_if_flag(vint flags, int32_t flag, float term)
{
    return v_select((flags & flag) != 0, v_float(term), v_float(0));
}

MATHS vfloat chain_error(const ChainErrors *terms, vfloat faintness, vfloat run, vint flags)
{
    return terms->floor + terms->faint * faintness + terms->inclined * (run * run) +
           chain_if_flag(flags, TPCGPU_CLUSTER_SPLIT_PAD | TPCGPU_CLUSTER_SPLIT_TIME,
                         terms->split) +
           chain_if_flag(flags, TPCGPU_CLUSTER_EDGE, terms->edge);
}

MATHS vfloat chain_y(const ChainRow *row, vint pad)
{
    return (v_to_float(pad) - row->middle_pad) * row->cm_per_pad;
}

/* The first guess is a straight track from the beam line. */
MATHS void chain_start(ChainFilter *f, const ChainNoise *noise, const ChainRow *row, vint pad,
                       vint time, vint q_tot, vint flags)
{
    const vfloat zero = v_float(0), faintness = 1.f / v_to_float(q_tot + 1);
    f->x = row->x;
    f->first_time = time;
    f->y = chain_y(row, pad);
    f->dy = chain_clamp(f->y / row->x, -1, 1);
    f->bend = f->z = f->y_left = f->z_left = zero;
    f->dz = v_float(noise->start_dz);
    f->y_y = chain_error(&noise->y, faintness, row->length, flags);
    f->z_z = chain_error(&noise->z, faintness, row->length, flags);
    f->y_dy = f->y_bend = f->dy_bend = f->z_dz = zero;
    f->dy_dy = v_float(noise->y.start_slope);
    f->bend_bend = v_float(noise->start_bend);
    f->dz_dz = v_float(noise->z.start_slope);
}

MATHS void chain_move(ChainFilter *f, const ChainNoise *noise, const ChainRow *row)
{
    /* The new direction's sine and cosine, both over the old cosine. A circle that turns back
     * before the row goes on at a steep angle. */
    const vfloat dx = row->x - f->x, dy = chain_clamp(f->dy, -6, 6);
    const vfloat secant2 = 1.f + dy * dy, secant = v_sqrt(secant2), path = dx * secant;
    const vfloat sine = dy + f->bend * path;
    const vfloat cosine = v_sqrt(v_max(secant2 - sine * sine, v_float(0.25f)));
    const vfloat inverse = 1.f / (cosine * (1.f + cosine));
    const vfloat steepening = inverse * (1.f + cosine), half_run = dx * (inverse * cosine);
    const vfloat run = half_run + half_run;
    f->x = row->x;
    f->y = f->y + half_run * (dy + sine);
    f->dy = sine * steepening;
    f->z = f->z + run * f->dz;
    f->dz = f->dz * steepening;

    /* What a change of curvature does to dy and to y. */
    const vfloat turn = run * (secant * secant2) * steepening, shift = half_run * turn;
    const vfloat y_bend = f->y_bend + run * f->dy_bend + shift * f->bend_bend;
    const vfloat y_dy = f->y_dy + run * f->dy_dy + shift * f->dy_bend;
    const vfloat y_y = f->y_y + run * f->y_dy + shift * f->y_bend;
    const vfloat dy_bend = f->dy_bend + turn * f->bend_bend;
    const vfloat bend2 = f->bend * f->bend, scatter = bend2 * v_abs(path) * secant2;
    const vfloat dz_per_bend = f->dz * dy * path;
    f->y_y = y_y + run * y_dy + shift * y_bend;
    f->y_dy = y_dy + turn * y_bend;
    f->y_bend = y_bend;
    f->dy_dy = f->dy_dy + turn * (f->dy_bend + dy_bend) + noise->scatter * scatter * secant2;
    f->dy_bend = dy_bend;
    f->bend_bend = f->bend_bend + noise->straggle * scatter * bend2;

    const vfloat z_dz = f->z_dz + run * f->dz_dz;
    f->z_z = f->z_z + run * (f->z_dz + z_dz);
    f->z_dz = z_dz;
    f->dz_dz = f->dz_dz + noise->scatter * scatter +
               noise->doubt * (dz_per_bend * dz_per_bend) * f->bend_bend;
}

MATHS ChainExpectation chain_expect(const ChainFilter *f, const ChainNoise *noise,
                                    const ChainRow *row, vint q_tot, vint flags)
{
    const vfloat faintness = 1.f / v_to_float(q_tot + 1);
    const vfloat y_run = f->dy * row->length, z_run = f->dz * row->length;
    const vfloat pad = f->y * row->pads_per_cm + row->middle_pad;
    const vfloat time = f->z * row->times_per_cm + v_to_float(f->first_time);
    ChainExpectation e;
    e.pad = v_truncate(chain_clamp(v_min(row->middle_pad + row->middle_pad, pad) + 0.5f, 0, 65535));
    e.time = v_truncate(chain_clamp(time + 0.5f, 0, 16777215));
    e.y_error = chain_error(&noise->y, faintness, y_run, flags);
    e.z_error = chain_error(&noise->z, faintness, z_run, flags);
    e.pad_variance =
        chain_clamp((f->y_y + e.y_error) * (row->pads_per_cm * row->pads_per_cm), 1, 0x1p30f);
    e.time_variance =
        chain_clamp((f->z_z + e.z_error) * (row->times_per_cm * row->times_per_cm), 1, 0x1p30f);
    e.pad_slope = chain_clamp(y_run * row->pads_per_cm * (1.f / 64), -64, 64);
    e.time_slope = chain_clamp(z_run * row->times_per_cm * (1.f / 64), -64, 64);
    e.shared_variance = noise->slide * (y_run * row->pads_per_cm) * (z_run * row->times_per_cm);
    return e;
}

/* Charge that lies unevenly along an inclined track moves a cluster in pad and time at once. */
MATHS void chain_see_time(ChainExpectation *e, vint time)
{
    const vfloat pad_per_time = e->shared_variance / e->time_variance;
    const vfloat pad = v_to_float(e->pad) + pad_per_time * v_to_float(time - e->time);
    const vfloat variance = e->pad_variance - pad_per_time * e->shared_variance;
    e->pad = v_truncate(chain_clamp(pad + 0.5f, 0, 65535));
    e->pad_variance = chain_clamp(v_max(variance, 0.25f * e->pad_variance), 1, 0x1p30f);
}

/* One over a residual's variance. A width is in half of its coordinate's units. */
MATHS vfloat chain_weight(const ChainErrors *terms, vfloat variance, vint sigma, vfloat cm_per_unit)
{
    const vfloat width = v_to_float(sigma + sigma) * cm_per_unit, width2 = width * width;
    return 1.f / (variance + terms->wide * (width2 * width2));
}

MATHS void chain_absorb(ChainFilter *f, const ChainNoise *noise, const ChainRow *row,
                        const ChainExpectation *e, vint pad, vint time, vint sigma_pad,
                        vint sigma_time)
{
    const vfloat off_y = chain_y(row, pad) - f->y;
    const vfloat weight_y =
        chain_weight(&noise->y, f->y_y + e->y_error, sigma_pad, row->cm_per_pad);
    const vfloat gain_y = f->y_y * weight_y, gain_dy = f->y_dy * weight_y;
    const vfloat gain_bend = f->y_bend * weight_y;
    const vfloat lag_y = v_max(off_y * f->y_left - e->y_error, v_float(0));
    f->y_left = off_y - gain_y * off_y;
    f->y = f->y + gain_y * off_y;
    f->dy = f->dy + gain_dy * off_y;
    f->bend = f->bend + gain_bend * off_y;
    f->bend_bend = f->bend_bend - gain_bend * f->y_bend;
    f->dy_bend = f->dy_bend - gain_dy * f->y_bend;
    f->dy_dy = f->dy_dy - gain_dy * f->y_dy + noise->y.lag_slope * lag_y;
    f->y_bend = f->y_bend - gain_y * f->y_bend;
    f->y_dy = f->y_dy - gain_y * f->y_dy;
    f->y_y = f->y_y - gain_y * f->y_y + noise->y.lag_place * lag_y;

    const vfloat off_z = v_to_float(time - f->first_time) * row->cm_per_time - f->z;
    const vfloat weight_z =
        chain_weight(&noise->z, f->z_z + e->z_error, sigma_time, row->cm_per_time);
    const vfloat gain_z = f->z_z * weight_z, gain_dz = f->z_dz * weight_z;
    const vfloat lag_z = v_max(off_z * f->z_left - e->z_error, v_float(0));
    const vfloat stretch = chain_clamp(noise->follow * (gain_bend * off_y) * f->dy, -0.25f, 0.25f);
    f->z_left = off_z - gain_z * off_z;
    f->z = f->z + gain_z * off_z;
    f->dz = f->dz + f->dz * stretch + gain_dz * off_z;
    f->dz_dz = f->dz_dz - gain_dz * f->z_dz + noise->z.lag_slope * lag_z;
    f->z_dz = f->z_dz - gain_z * f->z_dz;
    f->z_z = f->z_z - gain_z * f->z_z + noise->z.lag_place * lag_z;
}

/* Lane by lane: a where the mask is set, and b elsewhere. */
MATHS ChainFilter chain_select(vmask mask, const ChainFilter *a, const ChainFilter *b)
{
    ChainFilter f;
    f.first_time = v_select_int(mask, a->first_time, b->first_time);
#define PICK(member) f.member = v_select(mask, a->member, b->member)
    PICK(x), PICK(y), PICK(dy), PICK(bend), PICK(z), PICK(dz);
    PICK(y_y), PICK(y_dy), PICK(y_bend), PICK(dy_dy), PICK(dy_bend), PICK(bend_bend);
    PICK(z_z), PICK(z_dz), PICK(dz_dz), PICK(y_left), PICK(z_left);
#undef PICK
    return f;
}

#endif
