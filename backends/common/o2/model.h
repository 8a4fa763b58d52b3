/* The track model: two small Kalman filters, linearised about a circle that no measurement ever
 * corrects. Encoder and decoder must agree with O2 on every bit of it, so the order of operations
 * in each formula is part of the format, and so is what a comparison does with NaN.
 *
 * Each lane is a track. All lanes have absorbed the same number of clusters, `n`. A function that
 * returns a mask names the lanes whose track stops there; their state is then meaningless.
 */
#ifndef TPCGPU_COMMON_O2_MODEL_H
#define TPCGPU_COMMON_O2_MODEL_H

#include "common/lanes.h"
#include "common/o2/tables.h"

#define O2_MAX_SINE 0.999f
#define O2_MIN_MOMENTUM (1 - O2_MAX_SINE)

typedef struct O2State {
    /* The circle: position, momentum and charge, and what o2_refresh derives from them. */
    vfloat X, Y, px, py, q;
    vfloat pt, sn, cs, sc, kr;
    /* The bending filter: y, the sine of the angle to the x axis, and q/pT. */
    vfloat y, f, k, Cyy, Cfy, Cff, Cky, Ckf, Ckk;
    /* The drift filter: z from the first cluster's, and its slope along the transverse path. */
    vfloat z, t, Czz, Ctz, Ctt;
} O2State;

/* What stays the same along a track. */
typedef struct O2Constants {
    float B; /* the field, in GeV/c per cm */
    vfloat loss, straggling, scattering, max_path;
    vfloat z0;
} O2Constants;

/* A pad row of a sector. */
typedef struct O2Row {
    vint number, frame;
    vfloat side, x, pad_width, pads;
} O2Row;

MATHS vfloat o2_look_up(const float *table, vint index)
{
#if LANES == 1
    return table[index];
#else
    return v_from_bits(v_gather(table, 4 * index));
#endif
}

MATHS O2Row o2_row(const O2Tables *tables, vint sector, vint number)
{
    const vmask is_far_side = sector >= (int)O2_FRAMES;
    O2Row row;
    row.number = number;
    row.frame = v_select_int(is_far_side, sector - (int)O2_FRAMES, sector);
    row.side = v_select(is_far_side, v_float(-1), v_float(1));
    row.x = o2_look_up(tables->row_x_cm, number);
    row.pad_width = o2_look_up(tables->pad_width_cm, number);
    row.pads = o2_look_up(tables->pads, number);
    return row;
}

MATHS vfloat o2_measured_y(const O2Row *row, vint pad)
{
    return row->side * ((v_to_float(pad) / 64 - 0.5f * row->pads) * row->pad_width);
}

MATHS vfloat o2_measured_z(const O2Row *row, vint time)
{
    return row->side * (250 - v_to_float(time) / 64 * 0.48828125f);
}

/* floor(x + 1/2) with an exact sum, for 0 <= x < 2^31. */
MATHS vint o2_round(vfloat x)
{
    const vint whole = v_truncate(x);
    return v_select_int(x - v_to_float(whole) >= 0.5f, whole + 1, whole);
}

/* Time bins as a cluster holds them: in 1/64, modulo 2^24, and 0 if negative or NaN. */
MATHS vint o2_pack_time(vfloat bins)
{
    const vfloat any = 64 * v_max(bins, v_float(0));
    const vfloat ticks = v_select(any < 0x1p47f, any, v_float(0)); /* the rest are 0 mod 2^24 */
    const vfloat wraps = v_to_float(v_truncate(ticks * 0x1p-24f));
    return o2_round(ticks - wraps * 0x1p24f) & (int)O2_TIME_MASK;
}

MATHS vint o2_predicted_pad(const O2State *s, const O2Row *row)
{
    const vfloat pads = row->side * s->y / row->pad_width + 0.5f * row->pads;
    return o2_round(64 * v_max(v_min(pads, v_float(138)), v_float(0)));
}

MATHS vint o2_predicted_time(const O2State *s, const O2Constants *c, const O2Row *row)
{
    return o2_pack_time((250 - row->side * (s->z + c->z0)) * 2.048f);
}

MATHS vfloat o2_by_chamber(const O2Row *row, float inner, float middle, float outer)
{
    return v_select(row->number < 63, v_float(inner),
                    v_select(row->number < 97, v_float(middle), v_float(outer)));
}

MATHS void o2_variances(const O2Row *row, vfloat sn, vfloat zm, vfloat *Ry, vfloat *Rz)
{
    const vfloat drift = v_abs(249.725f - v_abs(zm));
    const vfloat s2 = v_min(v_float(0.95f * 0.95f), sn * sn), tan2 = s2 * (1 / (1 - s2));
    const vfloat ey = o2_by_chamber(row, 0.041751686f, 0.0829435f, 0.08675435f) +
                      o2_by_chamber(row, 0.00018762365f, 0.00020329171f, 0.00021073334f) * drift +
                      o2_by_chamber(row, 0.05637887f, 0.06815388f, 0.13836697f) * tan2;
    const vfloat ez = o2_by_chamber(row, 0.05962546f, 0.061257172f, 0.06584659f) +
                      o2_by_chamber(row, 0.00008628865f, 0.00007239293f, 0.000103639606f) * drift;
    *Ry = ey * ey;
    *Rz = ez * ez;
}

MATHS float o2_field(float bz_kilogauss) { return bz_kilogauss * 0.000299792458f; }

MATHS O2Constants o2_constants(const O2Tables *tables, float bz_kilogauss, vint q_pt_code,
                               vfloat first_z)
{
    const vint steps = q_pt_code - (int)O2_ZERO_Q_PT_CODE;
    const vint material = v_select_int(steps < 0, -steps, steps) * (int)O2_MATERIAL_CONSTANTS;
    O2Constants c;
    c.B = o2_field(bz_kilogauss);
    c.loss = o2_look_up(tables->material + O2_LOSS, material);
    c.straggling = o2_look_up(tables->material + O2_STRAGGLING, material);
    c.scattering = o2_look_up(tables->material + O2_SCATTERING, material);
    c.max_path = o2_look_up(tables->material + O2_MAX_PATH, material);
    c.z0 = first_z;
    return c;
}

MATHS void o2_start(O2State *s, const O2Row *row, vint q_pt_code, vfloat ym)
{
    s->k = v_to_float(q_pt_code - (int)O2_ZERO_Q_PT_CODE) * (20.f / 127);
    const vfloat magnitude = v_max(v_float(1e-4f), v_abs(s->k));
    s->q = v_select(s->k >= 0, v_float(1), v_float(-1));
    s->kr = s->q * magnitude;
    s->px = s->pt = 1 / magnitude;
    s->X = row->x;
    s->Y = s->y = ym;
    s->py = s->sn = s->f = s->z = s->t = s->Cfy = s->Cky = s->Ckf = s->Ctz = v_float(0);
    s->cs = s->sc = s->Cff = v_float(1);
    s->Ckk = s->Ctt = v_float(10);
    o2_variances(row, s->sn, s->z, &s->Cyy, &s->Czz);
}

/* Gives 1/pt. */
MATHS vfloat o2_refresh(O2State *s)
{
    const vfloat pc = v_select(v_abs(s->px) < 1e-4f, v_copysign(v_float(1e-4f), s->px), s->px);
    s->pt = v_sqrt(pc * pc + s->py * s->py);
    const vfloat ip = 1 / s->pt;
    s->sn = s->py * ip;
    s->cs = pc * ip;
    s->sc = s->pt / pc;
    s->kr = s->q * ip;
    return ip;
}

/* The arc over a chord that subtends twice the angle whose sine is given. */
MATHS vfloat o2_arc(vfloat chord, vfloat sine)
{
    return chord + chord * (sine * sine) * (1.f / 6 + 3.f / 40 * (sine * sine));
}

/* Takes the circle to local x. */
MATHS vmask o2_advance(O2State *s, float B, vfloat x, vfloat *path_over_pt)
{
    const vfloat dx = x - s->X, pp = s->px * s->px + s->py * s->py;
    const vfloat py = s->py - dx * (s->q * B), px2 = pp - py * py;
    const vmask turns_back = (s->px < O2_MIN_MOMENTUM) | (px2 < O2_MIN_MOMENTUM * O2_MIN_MOMENTUM);
    const vfloat px = v_sqrt(px2), iq = 1 / v_sqrt(pp), slope = (s->py + py) / (s->px + px);
    const vfloat chord = dx * v_sqrt(1 + slope * slope);
    *path_over_pt = iq * o2_arc(chord, 0.5f * chord * (s->q * B) * iq);
    s->X = x;
    s->Y = s->Y + dx * slope;
    s->px = px;
    s->py = py;
    o2_refresh(s);
    return turns_back | (v_abs(s->sn) >= O2_MAX_SINE);
}

/* Applies the energy loss, and gives the path that counted. */
MATHS vfloat o2_slow_down(O2State *s, const O2Constants *c, vfloat path)
{
    const vfloat L = v_select(path < c->max_path, path, v_float(0));
    const vfloat r = 1 + c->loss * L, ir = 1 / r;
    s->px = s->px * ir;
    s->py = s->py * ir;
    s->pt = s->pt * ir;
    s->kr = s->kr * r;
    s->k = s->k * r;
    s->Cky = s->Cky * r;
    s->Ckf = s->Ckf * r;
    s->Ckk = s->Ckk * r * r + L * c->straggling;
    return L;
}

MATHS void o2_limit_sine(O2State *s)
{
    s->f = v_max(v_float(-O2_MAX_SINE), v_min(v_float(O2_MAX_SINE), s->f));
}

/* The rotation makes the track point uncertain in x, which is folded back along the circle. */
MATHS void o2_rotate_covariance(O2State *s, float B, vfloat co, vfloat si, vfloat j)
{
    const vfloat Vxx = s->Cyy * si * si, Vxy = s->Cyy * co * si;
    const vfloat Vxf = s->Cfy * j * si, Vxk = s->Cky * si;
    const vfloat gy = -s->py / s->px, gf = s->kr * B;
    const vfloat Wy = Vxy + Vxx * gy, Wf = Vxf + Vxx * gf;
    s->Cyy = s->Cyy * (co * co) + gy * (Vxy + Wy);
    s->Cfy = s->Cfy * co * j + (Vxf * gy + Wy * gf);
    s->Cff = s->Cff * (j * j) + gf * (Vxf + Wf);
    s->Cky = s->Cky * co + Vxk * gy;
    s->Ckf = s->Ckf * j + Vxk * gf;
}

/* Changes from one sector's frame to another's. */
MATHS vmask o2_rotate(O2State *s, const O2Tables *tables, float B, vint from, vint to)
{
    const vfloat S0 = o2_look_up(tables->sine, from), C0 = o2_look_up(tables->cosine, from);
    const vfloat S1 = o2_look_up(tables->sine, to), C1 = o2_look_up(tables->cosine, to);
    const vfloat co = C1 * C0 + S1 * S0, si = S1 * C0 - C1 * S0;
    const vfloat px = s->px * co + s->py * si, py = s->py * co - s->px * si;
    const vmask is_too_steep = (v_abs(s->f) >= O2_MAX_SINE) | (v_abs(s->px) < O2_MIN_MOMENTUM) |
                               (v_abs(py) > O2_MAX_SINE * s->pt);
    const vfloat j = px / s->px, x = s->X * co + s->y * si, X = s->X * co + s->Y * si;
    s->y = s->y * co - s->X * si;
    s->f = s->f * co - v_sqrt(1 - s->f * s->f) * si;
    s->Y = s->Y * co - s->X * si;
    s->X = X;
    s->px = px;
    s->py = py;
    vfloat unused;
    const vmask is_lost = o2_advance(s, B, x, &unused);
    o2_rotate_covariance(s, B, co, si, j);
    return is_too_steep | is_lost;
}

/* For the Jacobians [[1, a, b], [0, 1, c], [0, 0, 1]] and [[1, S], [0, 1]]. O2 sums in another
 * order until it has three clusters. */
MATHS void o2_transport_covariance(O2State *s, int n, vfloat a, vfloat b, vfloat c, vfloat S)
{
    const vfloat Hk = s->Cky + s->Ckf * a + s->Ckk * b, Kk = s->Ckf + s->Ckk * c;
    const vfloat Hz = s->Ctz + s->Ctt * S;
    if (n >= 3) {
        const vfloat Hy = s->Cyy + s->Cfy * a + s->Cky * b, Hf = s->Cfy + s->Cff * a + s->Ckf * b;
        const vfloat Ky = s->Cfy + s->Cky * c, Kf = s->Cff + s->Ckf * c;
        s->Cyy = Hy + Hf * a + Hk * b;
        s->Cfy = Ky + Kf * a + Kk * b;
        s->Cff = Kf + Kk * c;
        s->Czz = s->Czz + s->Ctz * S + Hz * S;
    } else {
        const vfloat M = s->Cfy + s->Ckf * b;
        s->Cyy = s->Cyy + (a * (a * s->Cff) + b * (b * s->Ckk) + 2 * (a * M + b * s->Cky));
        s->Cfy = M + a * s->Cff + c * Hk;
        s->Cff = s->Cff + c * (s->Ckf + Kk);
        s->Czz = s->Czz + S * (s->Ctz + Hz);
    }
    s->Cky = Hk;
    s->Ckf = Kk;
    s->Ctz = Hz;
}

/* Carries the filters' offsets from the circle to local x, through the gas. */
MATHS vmask o2_transport(O2State *s, const O2Constants *constants, int n, vfloat x)
{
    const float B = constants->B;
    const vfloat dx = x - s->X, dy = s->y - s->Y, df = s->f - s->sn, dk = s->k - s->kr;
    const vfloat sn0 = s->sn, cs0 = s->cs, sc0 = s->sc;
    vfloat path_over_pt;
    const vmask is_lost = o2_advance(s, B, x, &path_over_pt);

    const vfloat S = path_over_pt * s->pt, m = dx * (1 / (cs0 + s->cs));
    const vfloat h = m * s->sc * (1 + cs0 * s->cs + sn0 * s->sn);
    const vfloat a = sc0 * h, b = -B * m * h, c = -dx * B;
    s->y = s->Y + dy + a * df + b * dk;
    s->f = s->sn + df + c * dk;
    s->k = s->kr + dk;
    s->z = v_select(v_abs(s->y) >= 0, s->z + S * s->t, s->y); /* a NaN spreads from y to z */
    o2_transport_covariance(s, n, a, b, c, S);

    const vfloat scattering = o2_slow_down(s, constants, v_abs(S)) * constants->scattering;
    s->Cff = s->Cff + scattering * s->cs * s->cs;
    s->Ctt = s->Ctt + scattering;
    return is_lost | (v_abs(s->f) > (n >= 10 ? O2_MAX_SINE : INFINITY));
}

/* Absorbs a cluster. From the fourth on, both filters share one division. */
MATHS vmask o2_update(O2State *s, int n, const O2Row *row, vfloat ym, vfloat zm)
{
    vfloat Ry, Rz;
    o2_variances(row, s->sn, zm, &Ry, &Rz);
    o2_limit_sine(s);
    const vfloat Ty = s->Cyy + Ry, Tz = s->Czz + Rz, det = Tz * Ty;
    const vfloat wy = n >= 3 ? Tz * (1 / det) : 1 / Ty, wz = n >= 3 ? Ty * (1 / det) : 1 / Tz;
    const vfloat Gy = s->Cyy * wy, Gf = s->Cfy * wy, Gk = s->Cky * wy;
    const vfloat Gz = s->Czz * wz, Gt = s->Ctz * wz;
    const vfloat ry = ym - s->y, rz = zm - s->z;
    s->y = s->y + Gy * ry;
    s->f = s->f + Gf * ry;
    s->k = s->k + Gk * ry;
    s->z = s->z + Gz * rz;
    s->t = s->t + Gt * rz;

    /* In an order that reads each element before it changes. */
    s->Ckk = s->Ckk - Gk * s->Cky;
    s->Ckf = s->Ckf - Gk * s->Cfy;
    s->Cky = s->Cky - (n == 1 ? Gy * s->Cky : Gk * s->Cyy);
    s->Cff = s->Cff - Gf * s->Cfy;
    s->Cfy = s->Cfy - Gf * s->Cyy;
    s->Cyy = s->Cyy - Gy * s->Cyy;
    s->Ctt = s->Ctt - Gt * s->Ctz;
    s->Ctz = s->Ctz - Gt * s->Czz;
    s->Czz = s->Czz - Gz * s->Czz;
    return v_abs(det) < (n >= 3 ? 1e-10f : 0);
}

/* Reverses the circle for a curling track's next leg. The filters' parameters stay as they are. */
MATHS void o2_mirror(O2State *s, const O2Constants *c)
{
    const vfloat jump = -2 * s->q * s->px / c->B, arc = o2_arc(jump, s->cs);
    s->Y = s->Y + 2 * jump;
    s->py = -s->py;
    s->q = -s->q;
    const vfloat ip = o2_refresh(s);
    s->Cfy = -s->Cfy;
    s->Cky = -s->Cky;
    s->Ctz = -s->Ctz;
    o2_slow_down(s, c, v_abs(arc * (s->pt * ip)));
}

#endif
