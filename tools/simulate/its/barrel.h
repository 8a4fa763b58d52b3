/* The layers and their staves. */
#ifndef TPCGPU_TOOLS_SIMULATE_ITS_BARREL_H
#define TPCGPU_TOOLS_SIMULATE_ITS_BARREL_H

#include "simulate/its.h"

#define PI 3.14159265358979323846
#define MAX_STAVES 48

enum { LAYERS = ITS_SIMULATION_LAYERS };

typedef struct Layer {
    double radius, half_length, x0, phi0, tilt, wrong_sigma;
    int staves;
} Layer;
extern const Layer SIM_LAYER[LAYERS];

/* A stave is the plane at distance x along the direction alpha. Both are rounded to float
 * before any particle is traced, so the files describe the planes exactly. */
typedef struct {
    float alpha, x;
    double cos_alpha, sin_alpha;
} Stave;

typedef struct Barrel {
    Stave staves[LAYERS][MAX_STAVES];
} Barrel;

void sim_place_staves(Barrel *barrel, uint64_t seed);

#endif
