#include "archive_oracle/filter.h"

#include <math.h>

static float min(float a, float b) { return a < b ? a : b; }
static float max(float a, float b) { return a > b ? a : b; }
static float clamp(float a, float low, float high) { return min(max(a, low), high); }

typedef struct Row {
    float x_cm, pad_length_cm, middle_pad, cm_per_pad, pads_per_cm, cm_per_time, times_per_cm;
} Row;

static Row row_of(const Head *head, Int row)
{
    return (Row){.x_cm = head->row_x_cm[row],
                 .pad_length_cm = head->pad_length_cm[row],
                 .middle_pad = ((float)head->pads[row] - 1) * 32,
                 .cm_per_pad = head->pad_width_cm[row] * (1.f / 64),
                 .pads_per_cm = 64 / head->pad_width_cm[row],
                 .cm_per_time = head->drift_cm_per_bin * (1.f / 64),
                 .times_per_cm = 64 / head->drift_cm_per_bin};
}

static float error(const Column *column, const Cluster *c, float r)
{
    return column->floor + column->faint * (1 / (float)(c->q_tot + 1)) +
           column->inclined * (r * r) + (c->flags & 3 ? column->split : 0) +
           (c->flags & 4 ? column->edge : 0);
}

void filter_start(Filter *f, const Cluster *c)
{
    const Constants *k = f->constants;
    const Row row = row_of(f->head, c->row);
    const float y = ((float)c->pad - row.middle_pad) * row.cm_per_pad;
    *f = (Filter){.head = f->head,
                  .constants = k,
                  .x = row.x_cm,
                  .first_time = c->time,
                  .y = y,
                  .dy = clamp(y / row.x_cm, -1, 1),
                  .dz = k->start_dz,
                  .y_y = error(&k->y, c, row.pad_length_cm),
                  .z_z = error(&k->z, c, row.pad_length_cm),
                  .dy_dy = k->y.start_slope,
                  .dz_dz = k->z.start_slope,
                  .bend_bend = k->start_bend};
}

void filter_move(Filter *f, Int row)
{
    const Constants *k = f->constants;
    const float dx = f->head->row_x_cm[row] - f->x;
    const float a = clamp(f->dy, -6, 6);
    const float secant2 = 1 + a * a;
    const float secant = sqrtf(secant2);
    const float path = dx * secant;
    const float sine = a + f->bend * path;
    const float cosine = sqrtf(max(secant2 - sine * sine, 0.25f));
    const float inverse = 1 / (cosine * (1 + cosine));
    const float steepening = inverse * (1 + cosine);
    const float half_run = dx * (inverse * cosine);
    const float run = half_run + half_run;
    f->x = f->head->row_x_cm[row];
    f->y = f->y + half_run * (a + sine);
    f->dy = sine * steepening;
    f->z = f->z + run * f->dz;
    f->dz = f->dz * steepening;

    const float turn = run * (secant * secant2) * steepening;
    const float shift = half_run * turn;
    const float noise = f->bend * f->bend * fabsf(path) * secant2;
    f->y_y = f->y_y + run * f->y_dy + shift * f->y_bend;
    f->y_dy = f->y_dy + run * f->dy_dy + shift * f->dy_bend;
    f->y_bend = f->y_bend + run * f->dy_bend + shift * f->bend_bend;
    f->y_y = f->y_y + run * f->y_dy + shift * f->y_bend;
    f->y_dy = f->y_dy + turn * f->y_bend;
    float moved = f->dy_bend + turn * f->bend_bend;
    f->dy_dy = f->dy_dy + turn * (f->dy_bend + moved) + k->scatter * noise * secant2;
    f->dy_bend = moved;
    f->bend_bend = f->bend_bend + k->straggle * noise * (f->bend * f->bend);

    moved = f->z_dz + run * f->dz_dz;
    f->z_z = f->z_z + run * (f->z_dz + moved);
    f->z_dz = moved;
    const float dz_per_bend = f->dz * a * path;
    f->dz_dz =
        f->dz_dz + k->scatter * noise + k->doubt * (dz_per_bend * dz_per_bend) * f->bend_bend;
}

void filter_expect(Filter *f, const Cluster *c)
{
    const Constants *k = f->constants;
    const Row row = row_of(f->head, c->row);
    const float pads_per_cm = row.pads_per_cm, times_per_cm = row.times_per_cm;
    const float y_run = f->dy * row.pad_length_cm, z_run = f->dz * row.pad_length_cm;
    f->y_error = error(&k->y, c, y_run);
    f->z_error = error(&k->z, c, z_run);
    const float inside = min(row.middle_pad + row.middle_pad, f->y * pads_per_cm + row.middle_pad);
    f->expected_pad = (Int)clamp(inside + 0.5f, 0, 65535);
    f->expected_time = (Int)clamp(f->z * times_per_cm + (float)f->first_time + 0.5f, 0, 16777215);
    f->pad_variance = clamp((f->y_y + f->y_error) * (pads_per_cm * pads_per_cm), 1, 0x1p30f);
    f->time_variance = clamp((f->z_z + f->z_error) * (times_per_cm * times_per_cm), 1, 0x1p30f);
    f->pad_slope = clamp(y_run * pads_per_cm * (1.f / 64), -64, 64);
    f->time_slope = clamp(z_run * times_per_cm * (1.f / 64), -64, 64);
    f->shared = k->slide * (y_run * pads_per_cm) * (z_run * times_per_cm);
}

void filter_see_time(Filter *f, Int time)
{
    const float ratio = f->shared / f->time_variance;
    const float shifted = (float)f->expected_pad + ratio * (float)(time - f->expected_time);
    const float variance = max(f->pad_variance - ratio * f->shared, 0.25f * f->pad_variance);
    f->expected_pad = (Int)clamp(shifted + 0.5f, 0, 65535);
    f->pad_variance = clamp(variance, 1, 0x1p30f);
}

/* Gives the correction of the curvature. */
static float absorb_pad(Filter *f, const Cluster *c, Row row)
{
    const Column *y = &f->constants->y;
    const float off_y = ((float)c->pad - row.middle_pad) * row.cm_per_pad - f->y;
    const float w = (float)(2 * c->sigma_pad) * row.cm_per_pad;
    const float weight = 1 / (f->y_y + f->y_error + y->wide * ((w * w) * (w * w)));
    const float gain = f->y_y * weight;
    const float gain_slope = f->y_dy * weight;
    const float gain_bend = f->y_bend * weight;
    const float lag = max(off_y * f->y_left - f->y_error, 0);
    f->y_left = off_y - gain * off_y;
    f->y = f->y + gain * off_y;
    f->dy = f->dy + gain_slope * off_y;
    f->bend = f->bend + gain_bend * off_y;
    f->bend_bend = f->bend_bend - gain_bend * f->y_bend;
    f->dy_bend = f->dy_bend - gain_slope * f->y_bend;
    f->dy_dy = f->dy_dy - gain_slope * f->y_dy + y->lag_slope * lag;
    f->y_bend = f->y_bend - gain * f->y_bend;
    f->y_dy = f->y_dy - gain * f->y_dy;
    f->y_y = f->y_y - gain * f->y_y + y->lag_place * lag;
    return gain_bend * off_y;
}

void filter_absorb(Filter *f, const Cluster *c)
{
    const Row row = row_of(f->head, c->row);
    const float bent = absorb_pad(f, c, row);

    const Column *z = &f->constants->z;
    const float off_z = (float)(c->time - f->first_time) * row.cm_per_time - f->z;
    const float w = (float)(2 * c->sigma_time) * row.cm_per_time;
    const float weight = 1 / (f->z_z + f->z_error + z->wide * ((w * w) * (w * w)));
    const float gain = f->z_z * weight;
    const float gain_slope = f->z_dz * weight;
    const float lag = max(off_z * f->z_left - f->z_error, 0);
    const float stretch = clamp(f->constants->follow * bent * f->dy, -0.25f, 0.25f);
    f->z_left = off_z - gain * off_z;
    f->z = f->z + gain * off_z;
    f->dz = f->dz + f->dz * stretch + gain_slope * off_z;
    f->dz_dz = f->dz_dz - gain_slope * f->z_dz + z->lag_slope * lag;
    f->z_dz = f->z_dz - gain * f->z_dz;
    f->z_z = f->z_z - gain * f->z_z + z->lag_place * lag;
}
