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

/* Where another candidate may lie that can suppress one, and the cells between the two. */
typedef struct __attribute__((aligned(8))) Rival {
    int16_t offset, near, far;
} Rival;

enum { RIVALS = 27 };

typedef struct TileView {
    const uint16_t *cells;
    const uint32_t *candidates;
    int32_t pitch;
    const Rival *rivals; /* rival_at() of every bit */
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

/* With others above them. A CPU reads any four bytes at once; a GPU reads words. */
MATHS uint32_t five_bits_at(const uint32_t *bitmap, uint32_t first)
{
#if LANES == 1
    const uint32_t *words = bitmap + first / 32;
    return (uint32_t)(((uint64_t)words[1] << 32 | words[0]) >> first % 32);
#else
    uint32_t word;
    memcpy(&word, (const uint8_t *)bitmap + first / 8, sizeof word);
    return word >> first % 8;
#endif
}

MATHS int32_t sign_of(int32_t x) { return (x > 0) - (x < 0); }

/* Rivals lie within 2 pads and 3 lines: 5 bits for each of 7 lines. The middle three lines can
 * only have their outermost bits set, so they interleave, and all fit one word. */
MATHS int first_rival_bit(int dt) { return dt < -1 ? 5 * (dt + 3) : dt > 1 ? 5 * dt + 7 : 11 + dt; }

MATHS Rival rival_at(int bit, int pitch)
{
    const int dt = bit < 10 ? bit / 5 - 3 : bit > 16 ? (bit - 7) / 5 : (bit - 10) % 4 - 1;
    const int dp = bit - first_rival_bit(dt) - 2;
    const int step = sign_of(dt) * pitch, near = step + sign_of(dp);
    const Rival rival = {(int16_t)(dt * pitch + dp), (int16_t)near,
                         (int16_t)(dt * dt == 9 ? near + step : near)};
    return rival;
}

/* From five_bits_at() the candidates of one line. */
MATHS uint32_t rival_bits(int dt, uint32_t candidates)
{
    return (candidates & (dt * dt > 1 ? 0x1F : 0x11)) << first_rival_bit(dt);
}

MATHS uint32_t rivals_around(const TileView *tile, int32_t position)
{
    uint32_t rivals = 0;
    UNROLL
    for (int dt = -3; dt <= 3; dt++) {
        const uint32_t first = (uint32_t)(position + dt * tile->pitch - 2);
        rivals += rival_bits(dt, five_bits_at(tile->candidates, first));
    }
    return rivals;
}

MATHS bool is_dip(const FinderRules *rules, int32_t charge, int32_t value_between)
{
    const int32_t depth = charge - (value_between >> 1);
    return (depth > rules->dip_abs) & (255 * depth > rules->dip_rel * charge);
}

/* A candidate is a peak unless a higher one is near, with no dip between them. */
MATHS bool loses_to(const FinderRules *rules, int32_t value, int32_t rival, int32_t near,
                    int32_t far)
{
    return (rival > value) & !is_dip(rules, value >> 1, near < far ? near : far);
}

/* Tests one of a candidate's rivals, and takes it from the set. */
MATHS bool loses_to_next_rival(const FinderRules *rules, const TileView *tile, int32_t position,
                               uint32_t *rivals)
{
    const uint32_t bit = highest_set_bit(*rivals);
    const Rival rival = tile->rivals[bit];
    const uint16_t *centre = tile->cells + position;
    *rivals ^= 1u << bit;
    return loses_to(rules, *centre, centre[rival.offset], centre[rival.near], centre[rival.far]);
}

/* What a peak adds to the claims of its 5 x 5 window: five lines of five bytes. */
typedef struct Claims {
    uint64_t line[5];
} Claims;

/* It claims the cells next to it, and those behind each of them that is open. Their values
 * lie around `lines`: its pad in the bin before, its own and the next. */
MATHS Claims claims_around(const FinderRules *rules, const TileView *tile, int32_t position,
                           const uint16_t *const *lines)
{
    const uint32_t inner = INNER_CLAIM * 0x01010100u;
    /* A noisy pad is never open. The peak's own is not noisy. */
    const int32_t left_limit = is_on_noisy_pad(tile, position - 1) ? VALUE_MASK : rules->open_value;
    const int32_t right_limit =
        is_on_noisy_pad(tile, position + 1) ? VALUE_MASK : rules->open_value;
    Claims claims;
    UNROLL
    for (int dt = -1; dt <= 1; dt++) {
        const uint16_t *line = lines[1 + dt] - 1;
        const uint32_t left = line[0] > left_limit, right = line[2] > right_limit;
        const uint32_t middle = line[1] > rules->open_value;
        claims.line[2 + dt] = (uint64_t)right << 32 | (inner + left);
        if (dt != 0)
            claims.line[2 + 2 * dt] =
                (uint64_t)right << 32 | (left * 0x0101 + (middle << 16) + (right << 24));
    }
    return claims;
}

MATHS Claims claims_of(const FinderRules *rules, const TileView *tile, int32_t position)
{
    const uint16_t *centre = tile->cells + position;
    const uint16_t *lines[3] = {centre - tile->pitch, centre, centre + tile->pitch};
    return claims_around(rules, tile, position, lines);
}

#endif
