/* The built-in detector: ALICE in LHC Run 3. */
#ifndef TPCGPU_LIB_ALICE_H
#define TPCGPU_LIB_ALICE_H

#include <stdbool.h>

#include "detector.h"

void alice_fill_tpc(tpcgpu_pad_plane *plane, tpcgpu_pad_places *places);
void alice_fill_its(tpcgpu_detector *detector);

/* Whether the TPC is ALICE's in all that it states about its pads. */
bool alice_has_same_pads(const tpcgpu_pad_plane *plane, const tpcgpu_pad_places *places);

#endif
