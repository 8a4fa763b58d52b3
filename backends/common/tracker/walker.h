/* The chain filter on its way through rows and sectors. Each lane is somewhere else. */
#ifndef TPCGPU_COMMON_TRACKER_WALKER_H
#define TPCGPU_COMMON_TRACKER_WALKER_H

#include "common/chains/search.h"
#include "common/tracker/tracking.h"

/* Its y runs along the pads, which is clockwise on the second side. */
typedef struct Walker {
    ChainFilter filter;
    vint sector;
} Walker;

MATHS void load_walker(Walker *walker, uint32_t lane, const PlainWalker *plain)
{
    UNROLL
    for (size_t i = 0; i < sizeof *plain / 4; i++)
        __builtin_memcpy((char *)walker + 4 * (i * LANES + lane), &plain->words[i], 4);
}

MATHS void store_walker(const Walker *walker, uint32_t lane, PlainWalker *plain)
{
    UNROLL
    for (size_t i = 0; i < sizeof *plain / 4; i++)
        __builtin_memcpy(&plain->words[i], (const char *)walker + 4 * (i * LANES + lane), 4);
}

MATHS ChainRow plane_at(const Tracking *t, vint row)
{
    const float *values = t->planes->values;
    const vint first = row * (int32_t)(sizeof(PlainRow) / sizeof(float));
    const ChainRow plane = {v_load_float(values, first),
                            v_load_float(values, first + 1),
                            v_load_float(values, first + 2),
                            v_load_float(values, first + 3),
                            v_load_float(values, first + 4),
                            v_float(values[5]),
                            v_float(values[6])};
    return plane;
}

/* `way` is 1 past the last pad, and -1 before the first. */
MATHS vint sector_beside(const Wedges *wedges, vint sector, vint way)
{
    const int32_t count = (int32_t)wedges->count;
    const vint first = v_if(sector >= count, count);
    const vint wedge = sector - first + v_select_int(first == 0, way, -way);
    return first + wedge + v_if(wedge < 0, count) - v_if(wedge >= count, count);
}

/* Where `way` is not 0. A track that would run backward there becomes a very steep one. */
MATHS void change_sector(const Wedges *wedges, Walker *walker, vint way)
{
    ChainFilter *f = &walker->filter;
    const vfloat cosine = v_select(way != 0, v_float(wedges->turn.cosine), v_float(1));
    const vfloat sine = wedges->turn.sine * v_to_float(way);
    const vfloat stretch = 1.f / v_max(cosine + f->dy * sine, v_float(0.1f));
    const vfloat stretch2 = stretch * stretch;
    ChainFilter turned = *f;
    turned.x = f->x * cosine + f->y * sine;
    turned.y = f->y * cosine - f->x * sine;
    turned.dy = (f->dy * cosine - sine) * stretch;
    turned.dz *= stretch;
    turned.y_y *= stretch2;
    turned.y_dy *= stretch * stretch2;
    turned.y_bend *= stretch;
    turned.dy_dy *= stretch2 * stretch2;
    turned.dy_bend *= stretch2;
    turned.z_dz *= stretch;
    turned.dz_dz *= stretch2;
    *f = chain_select(way != 0, &turned, f);
    walker->sector = sector_beside(wedges, walker->sector, way);
}

MATHS void move_where(const Tracking *t, vmask is_wanted, ChainFilter *filter,
                      const ChainRow *plane)
{
    const vfloat least_scatter = t->least_scatter * v_abs(plane->x - filter->x);
    ChainFilter moved = *filter;
    chain_move(&moved, &t->noise, plane);
    moved.dy_dy += least_scatter;
    moved.dz_dz += least_scatter;
    *filter = chain_select(is_wanted, &moved, filter);
}

MATHS void take_hit(const Tracking *t, vmask is_wanted, ChainFilter *filter, const ChainRow *plane,
                    const Hit *hit)
{
    const ChainExpectation expected =
        chain_expect(filter, &t->noise, plane, hit->q_tot, hit->flags);
    ChainFilter absorbed = *filter;
    chain_absorb(&absorbed, &t->noise, plane, &expected, hit->pad, hit->time, hit->sigma_pad,
                 hit->sigma_time);
    *filter = chain_select(is_wanted, &absorbed, filter);
}

#endif
