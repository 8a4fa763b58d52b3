/* The digits that give a cluster their labels: those that it reaches, and whose share is not 0.
 * They include outer cells that belong to other peaks and give it no charge. */
#ifndef TPCGPU_COMMON_CLUSTERIZER_FOOTPRINT_H
#define TPCGPU_COMMON_CLUSTERIZER_FOOTPRINT_H

#include "common/clusterizer/cluster.h"

enum { FOOTPRINT_PAD_BITS = 10, WINDOW_CELLS = 25 };

typedef struct __attribute__((aligned(8))) Footprint {
    uint32_t peak;  /* its time bin, over its pad */
    uint32_t cells; /* window_bit() of each */
} Footprint;

MATHS int window_bit(int dp, int dt) { return 5 * (dt + 2) + dp + 2; }

MATHS vuint footprint_peak(vint pad, vint time)
{
    return (vuint)(time << FOOTPRINT_PAD_BITS | pad);
}

/* Q / k, rounded down, is at least 1. Inner claims count before outer ones. */
MATHS vmask has_share(const Window *window, int dp, int dt)
{
    const vint claims = window_claims(window, dp, dt);
    const vint peaks = v_select_int(claims >= INNER_CLAIM, claims >> 4, claims);
    const vint charge = (vint)(window_value(window, dp, dt) >> 1);
    return (charge >= peaks) & (charge > 0);
}

/* Of a cell next to the peak. An empty cell's claims may be anything. */
MATHS vmask reaches_beyond(const FinderRules *rules, const Window *window, int dp, int dt)
{
    const vint charge = (vint)(window_value(window, dp, dt) >> 1);
    return (charge >= (rules->inner_share + 1) * (window_claims(window, dp, dt) >> 4)) &
           (charge > 0);
}

MATHS vuint footprint_cells(const FinderRules *rules, const Window *window)
{
    vuint cells = (vuint)v_int(1 << window_bit(0, 0));
    UNROLL
    for (int cell = 0; cell < WINDOW_CELLS; cell++) {
        const int dp = cell % 5 - 2, dt = cell / 5 - 2, p = sign_of(dp), t = sign_of(dt);
        if (dp == 0 && dt == 0) continue;
        vmask gives = has_share(window, dp, dt);
        if (dp != p || dt != t) gives &= reaches_beyond(rules, window, p, t);
        cells |= flag_if(gives, 1 << cell);
    }
    return cells;
}

#endif
