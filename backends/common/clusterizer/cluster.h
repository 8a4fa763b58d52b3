/* From a peak's window to its cluster, with one peak in each lane. */
#ifndef TPCGPU_COMMON_CLUSTERIZER_CLUSTER_H
#define TPCGPU_COMMON_CLUSTERIZER_CLUSTER_H

#include "common/clusterizer/peaks.h"

/* The 5 x 5 cells around a peak as they lie in the tile: each line starts at two pads below it. */
typedef struct Window {
    vuint cells[5][3];
    vuint claims[5][2];
} Window;

/* The three words of a tpcgpu_cluster. */
typedef struct ClusterWords {
    vuint word[3];
    vmask passes_cuts;
} ClusterWords;

enum { SHARE_TABLE_SIZE = 16, NO_SHARE = 9 };

/* Divides without dividing: for k peaks, the upper half of (2Q + 1) * entry k is Q / k, rounded
 * down. There is precision to spare, so bit 0 marks a split cell. */
MATHS int32_t share_table_entry(uint32_t peaks)
{
    if (peaks >= NO_SHARE) return 0;
    return peaks < 2 ? INT32_MIN : (int32_t)(0x80000000u / peaks | 1);
}

/* The shared charge in each pad and time bin of a window, and the split cells off each axis. */
typedef struct Projections {
    vint by_pad[5], by_time[5];
    vint split_in_pad, split_in_time;
} Projections;

MATHS vuint window_value(const Window *window, int dp, int dt)
{
    return window->cells[dt + 2][(dp + 2) / 2] >> (dp + 2) % 2 * 16 & 0xFFFF;
}

MATHS vint window_claims(const Window *window, int dp, int dt)
{
    return (vint)(window->claims[dt + 2][(dp + 2) / 4] >> (dp + 2) % 4 * 8 & 0xFF);
}

/* Returns the cell's share. */
MATHS vint add_cell(Projections *sums, const Window *window, int dp, int dt, vint entry)
{
    const vuint value = window_value(window, dp, dt);
    const vint share = (vint)v_multiply_high(value, (vuint)entry),
               is_split = (vint)value & entry & 1;
    sums->by_pad[dp + 2] += share;
    sums->by_time[dt + 2] += share;
    if (dp != 0) sums->split_in_pad += is_split;
    if (dt != 0) sums->split_in_time += is_split;
    return share;
}

/* Adds the neighbour in one direction and, if its share is large enough, the cells behind it that
 * are next to no peak. */
MATHS void add_direction(Projections *sums, const FinderRules *rules, const int32_t *share_table,
                         const Window *window, int dp, int dt)
{
    const vint peaks = window_claims(window, dp, dt) >> 4;
    const vmask reaches =
        add_cell(sums, window, dp, dt, v_lookup16(share_table, peaks)) > rules->inner_share;
    const vint unreached = v_select_int(reaches, v_int(0), v_int(INNER_CLAIM));
    UNROLL
    for (int corner = 1; corner < 4; corner++) {
        const int further_p = corner & 1, further_t = corner >> 1;
        if ((further_p && dp == 0) || (further_t && dt == 0)) continue;
        const int p = dp + further_p * dp, t = dt + further_t * dt;
        const vint claims = window_claims(window, p, t) + unreached;
        add_cell(sums, window, p, t,
                 v_lookup16(share_table, v_select_int(claims < NO_SHARE, claims, v_int(NO_SHARE))));
    }
}

MATHS Projections project(const FinderRules *rules, const int32_t *share_table,
                          const Window *window)
{
    Projections sums;
    UNROLL
    for (int i = 0; i < 5; i++) sums.by_pad[i] = sums.by_time[i] = v_int(0);
    sums.split_in_pad = sums.split_in_time = v_int(0);
    sums.by_pad[2] = sums.by_time[2] = (vint)(window_value(window, 0, 0) >> 1);
    UNROLL
    for (int i = 0; i < 9; i++)
        if (i != 4) add_direction(&sums, rules, share_table, window, i % 3 - 1, i / 3 - 1);
    return sums;
}

typedef struct Moments {
    vfloat mean, sigma;
    vmask is_single;
} Moments;

/* n / total, correctly rounded, so that one division serves four. The corrected quotient is off by
 * 2^-47 at most, and one of integers with total < 2^19 is never within 2^-44 of a tie. */
MATHS vfloat quotient(vint n, vfloat total, vfloat inverse_total)
{
    const vfloat estimate = v_to_float(n) * inverse_total;
    return v_fma(v_fma(-estimate, total, v_to_float(n)), inverse_total, estimate);
}

/* Each of these roundings decides bits of the result. */
MATHS Moments moments_of(const vint *charges, vfloat total, vfloat inverse_total)
{
    const vint first = charges[3] - charges[1] + 2 * (charges[4] - charges[0]);
    const vint second = charges[3] + charges[1] + 4 * (charges[4] + charges[0]);
    Moments moments;
    moments.mean = quotient(first, total, inverse_total);
    moments.is_single = second == 0;
    const vfloat variance = quotient(second, total, inverse_total) - moments.mean * moments.mean;
    /* The root of 0 is slow on GPUs, and this floor still packs to a width of 0. */
    moments.sigma = v_sqrt(v_max(variance, v_float(1e-9f)));
    return moments;
}

/* x in 1 / `unit`, with halves rounded up. Adding 0.5f would round a second time. */
MATHS vuint packed(vfloat x, float unit) { return (vuint)(v_truncate(x * (2 * unit)) + 1) >> 1; }

MATHS vuint flag_if(vmask condition, int32_t flag)
{
    return (vuint)v_select_int(condition, v_int(flag), v_int(0));
}

/* `share_table` holds share_table_entry(0) to (SHARE_TABLE_SIZE - 1). */
MATHS ClusterWords build_cluster(const FinderRules *rules, const int32_t *share_table,
                                 const Window *window, vint peak_pad, vint peak_time, int32_t pads)
{
    const Projections sums = project(rules, share_table, window);
    const vint total =
        sums.by_pad[0] + sums.by_pad[1] + sums.by_pad[2] + sums.by_pad[3] + sums.by_pad[4];
    const vint peak = (vint)(window_value(window, 0, 0) >> 1), q_tot = (total + 8) >> 4;
    const vfloat weight = v_to_float(total), inverse_weight = 1 / weight;
    const Moments across = moments_of(sums.by_pad, weight, inverse_weight);
    const Moments along = moments_of(sums.by_time, weight, inverse_weight);

    /* Charge is missing beyond an edge, so a cluster there does not move inwards from its peak. */
    const vmask at_low_edge = peak_pad <= 1, at_high_edge = peak_pad >= pads - 2;
    const vmask is_held = (at_low_edge & (across.mean > 0)) | (at_high_edge & (across.mean < 0));
    const vfloat pad = v_to_float(peak_pad) + v_select(is_held, v_float(0), across.mean);
    const vfloat time = v_to_float(peak_time) + along.mean;

    const vuint flags = flag_if(sums.split_in_pad >= rules->min_split, TPCGPU_CLUSTER_SPLIT_PAD) |
                        flag_if(sums.split_in_time >= rules->min_split, TPCGPU_CLUSTER_SPLIT_TIME) |
                        flag_if(at_low_edge | at_high_edge, TPCGPU_CLUSTER_EDGE) |
                        flag_if(across.is_single | along.is_single, TPCGPU_CLUSTER_SINGLE);
    ClusterWords cluster;
    cluster.word[0] = packed(time - rules->time_shift, 64) | flags << 24;
    cluster.word[1] =
        packed(pad, 64) | packed(along.sigma, 32) << 16 | packed(across.sigma, 32) << 24;
    cluster.word[2] = (vuint)(peak >> 4 | q_tot << 16);
    cluster.passes_cuts = v_not((q_tot <= rules->total_cut) | (time < rules->time_shift) |
                                (along.is_single & (peak <= rules->single_time_cut)) |
                                (across.is_single & (peak <= rules->single_pad_cut)));
    return cluster;
}

#endif
