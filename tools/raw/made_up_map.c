#include "raw/made_up_map.h"

#include <string.h>

#include "raw/regions.h"

/* The stride has no factor in common with the number of channels. */
enum { MAX_REGION_ROWS = 18, CHANNEL_STRIDE = 37 };

/* The row whose next free pad has its centre nearest to the sector's edge, as a share of the row.
 * A full row is never chosen while another has a pad left. */
static uint32_t row_most_behind(uint32_t region, const uint32_t *taken)
{
    const uint8_t *pads = SIM_PADS + region_first_row(region);
    uint32_t best = 0;
    for (uint32_t row = 1; row < region_rows(region); row++)
        if ((2 * taken[row] + 1) * pads[best] < (2 * taken[best] + 1) * pads[row]) best = row;
    return best;
}

void made_up_channel_map(uint32_t variant, uint8_t map[TPCGPU_CHANNEL_MAP_BYTES])
{
    memset(map, UNWIRED, TPCGPU_CHANNEL_MAP_BYTES);
    for (uint32_t region = 0; region < TPCGPU_REGIONS; region++) {
        const uint32_t first_row = region_first_row(region);
        uint32_t taken[MAX_REGION_ROWS] = {0};
        for (uint32_t i = 0; i < region_cards(region) * TPCGPU_CARD_CHANNELS; i++) {
            const uint32_t card = i / TPCGPU_CARD_CHANNELS;
            const uint32_t shift = variant % TPCGPU_CARD_CHANNELS + 3 * card + region;
            const uint32_t channel = (i * CHANNEL_STRIDE + shift) % TPCGPU_CARD_CHANNELS;
            const uint32_t row = row_most_behind(region, taken);
            uint8_t *entry = map + channel_map_index(region, card, channel);
            entry[0] = (uint8_t)(first_row + row);
            entry[1] = (uint8_t)taken[row]++;
        }
    }
}
