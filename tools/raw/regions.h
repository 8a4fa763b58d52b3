/* ALICE's pad plane, and how its rows and cards are divided among the regions. */
#ifndef TPCGPU_TOOLS_RAW_REGIONS_H
#define TPCGPU_TOOLS_RAW_REGIONS_H

#include <tpcgpu/tpcgpu.h>

#include "simulate/tpc/detector.h"

static inline uint32_t row_pads(uint32_t row) { return SIM_PADS[row]; }

static inline uint32_t region_first_row(uint32_t region)
{
    static const uint8_t FIRST_ROW[TPCGPU_REGIONS + 1] = {0,  17,  32,  48,  63, 81,
                                                          97, 113, 127, 140, 152};
    return FIRST_ROW[region];
}

static inline uint32_t region_rows(uint32_t region)
{
    return region_first_row(region + 1) - region_first_row(region);
}

static inline uint32_t region_cards(uint32_t region)
{
    return region < 2 ? 15 : region < 6 ? 18 : 20;
}

enum { UNWIRED = 255 }; /* a channel map's row and pad of a channel that has none */

/* Where a channel's row and pad are in a channel map. */
static inline uint32_t channel_map_index(uint32_t region, uint32_t card, uint32_t channel)
{
    return 2 * ((region * TPCGPU_REGION_CARDS + card) * TPCGPU_CARD_CHANNELS + channel);
}

#endif
