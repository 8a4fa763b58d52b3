/* One particle's hits and its truth. */
#ifndef TPCGPU_TOOLS_SIMULATE_ITS_ROAD_H
#define TPCGPU_TOOLS_SIMULATE_ITS_ROAD_H

#include "barrel.h"

typedef struct {
    tpcgpu_its_hit hit;
    int stave, road;
} FrameHit;

/* Bit l is set if the road has a hit on layer l. It does not depend on the trajectory,
 * so the hits of each layer can be counted before any is made. */
unsigned sim_road_layers(const ItsSimulation *set, uint64_t road);

/* Fills the entries of `out` that have a hit. Fails if no particle gets through. */
bool sim_make_road(const ItsSimulation *set, const Barrel *barrel, uint64_t road, double vertex_z,
                   ItsTruth *truth, FrameHit out[LAYERS]);

#endif
