/* Collisions, and the particles that come from them. */
#ifndef TPCGPU_TOOLS_SIMULATE_TPC_COLLISIONS_H
#define TPCGPU_TOOLS_SIMULATE_TPC_COLLISIONS_H

#include "detector.h"
#include "random.h"

typedef struct {
    uint32_t id;
    double time, z, dn_deta;
} Collision;

typedef enum { PION, KAON, PROTON, ELECTRON } Species;

typedef struct SpeciesTraits {
    double mass, decay_length, mean_pt_pp, mean_pt_pbpb;
    int pdg_positive;
} SpeciesTraits;
extern const SpeciesTraits SIM_SPECIES[];

/* Where particles come from, and how many per unit of the collision's dN/deta. */
typedef enum { PRIMARY, INNER_HADRON, CONVERSION, WALL, SOFT_ELECTRON, SOURCES } Source;
extern const double SIM_YIELD[SOURCES];

typedef struct {
    double x, y, z;
} Vec;

static inline Vec normalised(Vec v)
{
    double f = 1 / sqrt(v.x * v.x + v.y * v.y + v.z * v.z);
    return (Vec){v.x * f, v.y * f, v.z * f};
}

/* The direction of `axis` plus a normal deviate of width `spread` in each coordinate. */
static inline Vec smeared(Vec axis, double spread, Random *r)
{
    uint64_t bits = next_bits(r);
    return normalised((Vec){axis.x + spread * normal_from(bits, 0),
                            axis.y + spread * normal_from(bits, 1),
                            axis.z + spread * normal_from(bits, 2)});
}

static inline uint64_t make_label(uint32_t collision, uint32_t track)
{
    return (uint64_t)collision << 31 | track;
}

/* Advances *c to collision `id`. Returns false when there is none left in the time window. */
bool sim_next_collision(const TpcSimulation *o, uint32_t id, Collision *c);

/* Draws a particle's species, vertex and momentum into *out. */
Species sim_draw_particle(const Collision *c, CollisionSystem system, Source source, Random *r,
                          TpcParticle *out);

#endif
