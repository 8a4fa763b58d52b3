/* Runs the model along tracks, one to a lane. Both directions are this one loop, which is why they
 * predict alike. */
#ifndef TPCGPU_COMMON_O2_FOLLOW_H
#define TPCGPU_COMMON_O2_FOLLOW_H

#include "common/o2/model.h"

typedef struct O2Points {
    vint time, pad, sector, row, leg;
} O2Points;

MATHS O2Points o2_load_points(const O2Point *points, vint index)
{
#if LANES == 1
    const O2Point point = points[index];
    const vuint low = point.time_leg, high = point.pad_row_sector;
#else
    const vuint low = (vuint)v_gather(points, 8 * index);
    const vuint high = (vuint)v_gather(points, 8 * index + 4);
#endif
    const O2Points loaded = {(vint)(low & (uint32_t)O2_TIME_MASK), (vint)(high & 0xFFFF),
                             (vint)(high >> 24), (vint)(high >> 16 & 0xFF), (vint)(low >> 24)};
    return loaded;
}

MATHS void o2_store_points(O2Point *points, vint index, const O2Points *p, vmask lanes)
{
    const vuint low = (vuint)p->time | (vuint)p->leg << 24;
    const vuint high = (vuint)(p->pad | p->row << 16 | p->sector << 24);
#if LANES == 1
    const O2Point point = {low, high};
    if (lanes) points[index] = point;
#else
    for (uint32_t left = v_mask_bits(lanes); left; left &= left - 1) {
        const uint32_t lane = lowest_set_bit(left);
        points[index[lane]] = (O2Point){low[lane], high[lane]};
    }
#endif
}

/* Takes `changed` for the state in those lanes, of which there is at least one. */
MATHS void o2_adopt(O2State *state, const O2State *changed, vmask lanes)
{
#if LANES == 1
    if (lanes) *state = *changed;
#else
    UNROLL
    for (size_t i = 0; i < sizeof *state / sizeof(vfloat); i++)
        ((vfloat *)state)[i] = v_select(lanes, ((const vfloat *)changed)[i], ((vfloat *)state)[i]);
#endif
}

/* Moves the `going` lanes to a row, and gives those that get there. */
MATHS vmask o2_move(O2State *state, const O2Tables *tables, const O2Constants *constants, int n,
                    vmask going, vmask changes_leg, vint old_frame, const O2Row *row)
{
    const vmask mirrors = going & changes_leg;
    if (v_any(mirrors)) {
        O2State mirrored = *state;
        o2_mirror(&mirrored, constants);
        o2_adopt(state, &mirrored, mirrors);
    }
    o2_limit_sine(state);
    const vmask rotates = going & (row->frame != old_frame);
    if (v_any(rotates)) {
        O2State rotated = *state;
        going &= v_not(rotates & o2_rotate(&rotated, tables, constants->B, old_frame, row->frame));
        o2_adopt(state, &rotated, rotates);
    }
    const vmask is_there = going & (state->X == row->x);
    if (!v_any(is_there)) return going & v_not(o2_transport(state, constants, n, row->x));
    const vmask travels = going & v_not(is_there);
    if (v_any(travels)) {
        O2State moved = *state;
        going &= v_not(travels & o2_transport(&moved, constants, n, row->x));
        o2_adopt(state, &moved, travels);
    }
    return going;
}

/* What the decoder makes of an attached cluster that lies outside its row or the frame. Values
 * that are so large that they may have been negative go to 0. */
enum { O2_FIRST_WRAPPED_PAD = 53567, O2_FIRST_WRAPPED_TIME = 16232447 };

MATHS vint o2_clamp_pad(vint pad, vfloat row_pads)
{
    const vint end = 64 * v_truncate(row_pads);
    return v_select_int(pad < end, pad,
                        v_select_int(pad < (int)O2_FIRST_WRAPPED_PAD, end - 1, v_int(0)));
}

MATHS vint o2_clamp_time(vint time, int32_t last_time_bin)
{
    if (last_time_bin <= 0 || last_time_bin >= TPCGPU_MAX_TIME_BINS) return time;
    const int32_t last = 64 * last_time_bin + 63;
    return v_select_int(time < last, time,
                        v_select_int(time < (int)O2_FIRST_WRAPPED_TIME, v_int(last), v_int(0)));
}

typedef struct O2Course {
    const O2Tables *tables;
    float bz_kilogauss;
    int32_t last_time_bin; /* for decoding */
} O2Course;

/* Each lane's track has `length` >= 1 points from `first` on. Replaces the time and pad of all but
 * the first by residuals, or the other way round, until the model stops. Gives the number of points
 * before that. */
MATHS vint o2_follow(const O2Course *course, bool decodes, O2Point *points, vint first, vint length,
                     vint q_pt_code)
{
    const O2Tables *tables = course->tables;
    const vint last = first + length - 1;
    O2Points point = o2_load_points(points, first);
    O2Row row = o2_row(tables, point.sector, point.row);
    const O2Constants constants =
        o2_constants(tables, course->bz_kilogauss, q_pt_code, o2_measured_z(&row, point.time));
    O2State state;
    o2_start(&state, &row, q_pt_code, o2_measured_y(&row, point.pad));

    vint reached = v_int(1);
    vmask going = length > 1;
    O2Points next = o2_load_points(points, v_select_int(going, first + 1, last));
    for (int n = 1; v_any(going); n++) {
        const vint index = first + n, old_frame = row.frame;
        const vmask changes_leg = next.leg != point.leg, has_more = index < last;
        point = next;
        next = o2_load_points(points, v_select_int(has_more, index + 1, last)); /* well ahead */
        row = o2_row(tables, point.sector, point.row);
        going = o2_move(&state, tables, &constants, n, going, changes_leg, old_frame, &row);

        const vint pad = o2_predicted_pad(&state, &row);
        const vint time = o2_predicted_time(&state, &constants, &row);
        O2Points result = point;
        result.pad = (decodes ? point.pad + pad : point.pad - pad) & 0xFFFF;
        result.time = (decodes ? point.time + time : point.time - time) & (int)O2_TIME_MASK;
        if (decodes) {
            point.pad = result.pad = o2_clamp_pad(result.pad, row.pads);
            point.time = result.time = o2_clamp_time(result.time, course->last_time_bin);
        }
        o2_store_points(points, index, &result, going);
        reached = v_select_int(going, v_int(n + 1), reached);

        const vmask stops = o2_update(&state, n, &row, o2_measured_y(&row, point.pad),
                                      o2_measured_z(&row, point.time) - constants.z0);
        going &= has_more & v_not(stops);
    }
    return reached;
}

#endif
