/* Moves a pion from layer to layer. */
#ifndef TPCGPU_TOOLS_SIMULATE_ITS_TRANSPORT_H
#define TPCGPU_TOOLS_SIMULATE_ITS_TRANSPORT_H

#include "barrel.h"
#include "random.h"

/* Position and unit transverse direction (c, s) in the frame of one stave. */
typedef struct {
    double cos_alpha, sin_alpha, x, y, z, c, s, tgl, qpt;
} Particle;

/* Moves the particle onto layer l and returns the stave, or -1. A trial flight picks the stave. */
int sim_reach_layer(const Barrel *barrel, Particle *p, int l, double bz);

/* Scatters and slows the particle in a thin plane of x0 radiation lengths. Returns 0 if
 * it stops. */
int sim_cross_material(Particle *p, double x0, Rng *r);

#endif
