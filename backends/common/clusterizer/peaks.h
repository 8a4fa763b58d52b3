/* From charges to peaks, and each peak's claims on the cells around it.
 *
 * A tile is a stretch of time of one row, with one line of `pitch` cells for each time bin. A
 * position is TILE_GUARD + line * pitch + pad, and indexes three planes:
 *
 *   cells       16 bits: the values of rules.h
 *   candidates   1 bit:  local maxima
 *   claims       8 bits: INNER_CLAIM for each peak on or next to the cell, and 1 for each peak two
 *                        cells away that reaches it
 *
 * Clusters need the peaks within 4 lines, those the candidates within 3 more, and those the cells
 * within 1 more: HALO_BINS in all.
 */
#ifndef TPCGPU_COMMON_CLUSTERIZER_PEAKS_H
#define TPCGPU_COMMON_CLUSTERIZER_PEAKS_H

#include "common/clusterizer/rules.h"

enum {
    TILE_GUARD = 4, /* empty cells before the first line */
    CANDIDATE_MARGIN = 1,
    PEAK_MARGIN = 4, /* lines at each end of a tile that cannot be judged */
    INNER_CLAIM = 16
};

typedef struct TileView {
    const uint16_t *cells;
    const uint32_t *candidates;
    int32_t pitch;
    /* Per pad, the fragment from which it is noisy; NULL if none is in the tile's fragment. */
    const uint16_t *noisy_from;
    uint32_t fragment;
} TileView;

MATHS bool is_on_noisy_pad(const TileView *tile, int32_t position)
{
    return tile->noisy_from &&
           tile->noisy_from[(uint32_t)(position - TILE_GUARD) % (uint32_t)tile->pitch] <=
               tile->fragment;
}

/* A candidate is no lower than any of its 8 neighbours, and higher than these. So no two touch. */
MATHS bool wins_ties(int dp, int dt) { return dp > 0 || (dp == 0 && dt > 0); }

/* Of a position. The half keeps the product away from whole numbers, so rounding cannot matter. */
MATHS vint line_of(vint position, float inverse_pitch)
{
    return v_truncate((v_to_float(position - TILE_GUARD) + 0.5f) * inverse_pitch);
}

MATHS int32_t sign_of(int32_t x) { return (x > 0) - (x < 0); }

/* The candidates within 2 pads and 3 lines, but for the one in the middle: 5 bits for each line. */
MATHS uint64_t rivals_around(const TileView *tile, int32_t position)
{
    uint64_t rivals = 0;
    UNROLL
    for (int line = 0; line < 7; line++) {
        const uint32_t first = (uint32_t)(position + (line - 3) * tile->pitch - 2);
        const uint32_t *words = tile->candidates + first / 32;
        rivals |= (((uint64_t)words[1] << 32 | words[0]) >> first % 32 & 31) << 5 * line;
    }
    return rivals & ~(UINT64_C(1) << (5 * 3 + 2));
}

MATHS bool is_dip(const FinderRules *rules, int32_t charge, int32_t value_between)
{
    const int32_t depth = charge - (value_between >> 1);
    return (depth > rules->dip_abs) & (255 * depth > rules->dip_rel * charge);
}

/* A candidate is a peak if a dip separates it from every higher one nearby. */
MATHS bool is_peak(const FinderRules *rules, const TileView *tile, int32_t position)
{
    const uint16_t *centre = tile->cells + position;
    const int32_t value = *centre;
    for (uint64_t rivals = rivals_around(tile, position); rivals; rivals &= rivals - 1) {
        const int32_t bit = (int32_t)lowest_set_bit(rivals), line = bit * 52 >> 8; /* bit / 5 */
        const int32_t dt = line - 3, dp = bit - 5 * line - 2;
        const int32_t step = sign_of(dt) * tile->pitch, near = step + sign_of(dp);
        const int32_t far = dt * dt == 9 ? near + step : near;
        const int32_t lowest = (int32_t)min_u32(centre[near], centre[far]);
        if ((centre[dt * tile->pitch + dp] > value) & !is_dip(rules, value >> 1, lowest))
            return false;
    }
    return true;
}

/* What a peak adds to the claims of its 5 x 5 window: five lines of five bytes. */
typedef struct Claims {
    uint64_t line[5];
} Claims;

/* It claims the cells next to it, and those behind each of them that is open. */
MATHS Claims claims_of(const FinderRules *rules, const TileView *tile, int32_t position)
{
    const uint64_t inner = (uint64_t)INNER_CLAIM * 0x01010100;
    /* A noisy pad is never open. The peak's own is not noisy. */
    const int32_t left_limit = is_on_noisy_pad(tile, position - 1) ? VALUE_MASK : rules->open_value;
    const int32_t right_limit =
        is_on_noisy_pad(tile, position + 1) ? VALUE_MASK : rules->open_value;
    Claims claims;
    UNROLL
    for (int dt = -1; dt <= 1; dt++) {
        const uint16_t *cell = tile->cells + (position + dt * tile->pitch);
        const uint64_t left = cell[-1] > left_limit, right = cell[1] > right_limit;
        claims.line[2 + dt] = left | inner | right << 32;
        if (dt != 0) {
            const uint64_t middle = cell[0] > rules->open_value;
            claims.line[2 + 2 * dt] = left * 0x0101 | middle << 16 | right * 0x0101000000;
        }
    }
    return claims;
}

#endif
