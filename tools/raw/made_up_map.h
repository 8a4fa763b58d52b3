/* A channel map for ALICE's pad plane that is not ALICE's wiring, for tests and benchmarks. */
#ifndef TPCGPU_TOOLS_RAW_MADE_UP_MAP_H
#define TPCGPU_TOOLS_RAW_MADE_UP_MAP_H

#include <tpcgpu/tpcgpu.h>

/* Every region has its real number of cards, and each card serves a strip across the region's rows.
 * `variant` chooses the order of the channels within the cards; 0 is the usual one. */
void made_up_channel_map(uint32_t variant, uint8_t map[TPCGPU_CHANNEL_MAP_BYTES]);

#endif
