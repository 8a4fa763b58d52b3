/* Follows particles through the gas, and drifts their charge to the pads. */
#ifndef TPCGPU_TOOLS_SIMULATE_TPC_TRANSPORT_H
#define TPCGPU_TOOLS_SIMULATE_TPC_TRANSPORT_H

#include "blob.h"
#include "collisions.h"

/* Draws the particle whose label is set, fills its zeroed entry, and appends its blobs. */
void sim_follow_particle(const TpcSimulation *options, const Collision *collision, Source source,
                         TpcParticle *particle, TpcEntry *entry, Blobs *blobs);

#endif
