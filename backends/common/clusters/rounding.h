/* The rounding of charges and widths to a number of significant bits. */
#ifndef TPCGPU_COMMON_CLUSTERS_ROUNDING_H
#define TPCGPU_COMMON_CLUSTERS_ROUNDING_H

#include "common/lanes.h"

typedef struct Rounding {
    int32_t charge_bits, width_bits; /* 0 keeps all */
} Rounding;

/* No value that has more bits than are kept comes out above its limit. */
enum { ROUNDED_Q_MAX_LIMIT = 1023, ROUNDED_Q_TOT_LIMIT = 25599, ROUNDED_WIDTH_LIMIT = 255 };

MATHS bool is_lossy(Rounding rounding) { return rounding.charge_bits | rounding.width_bits; }

/* Half up, for 0 <= value < 65536 and 0 <= bits <= 16. A float's mantissa puts the leading bit in a
 * fixed place. Rounding twice can differ from rounding once: q_tot's limit is no round number. */
MATHS vint round_to_bits(vint value, int32_t bits, int32_t limit)
{
    const int32_t kept = bits ? bits : 16, unit = 1 << (24 - kept);
    const vint rounded = v_truncate(v_from_bits((v_bits(v_to_float(value)) + unit / 2) & -unit));
    return v_select_int((rounded > limit) & (value >= 1 << kept), v_int(limit), rounded);
}

/* The widths are the upper half of the word. */
MATHS vuint round_widths(vuint word, Rounding rounding)
{
    const int32_t bits = rounding.width_bits;
    return (word & 0xFFFF) |
           (vuint)round_to_bits((vint)(word >> 16 & 0xFF), bits, ROUNDED_WIDTH_LIMIT) << 16 |
           (vuint)round_to_bits((vint)(word >> 24), bits, ROUNDED_WIDTH_LIMIT) << 24;
}

MATHS vuint round_charges(vuint word, Rounding rounding)
{
    const int32_t bits = rounding.charge_bits;
    return (vuint)round_to_bits((vint)(word & 0xFFFF), bits, ROUNDED_Q_MAX_LIMIT) |
           (vuint)round_to_bits((vint)(word >> 16), bits, ROUNDED_Q_TOT_LIMIT) << 16;
}

#endif
