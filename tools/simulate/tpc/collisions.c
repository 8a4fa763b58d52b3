#include "collisions.h"

#include "blob.h"

#define HISTORY_BINS 520.0 /* collisions start this long before time 0: more than a full drift */
#define ETA_MAX 2.0

const SpeciesTraits SIM_SPECIES[] = {
    [PION] = {0.13957, 0, 0.47, 0.55, 211}, /* a decay muon follows on much like the pion */
    [KAON] = {0.49368, 371.2, 0.80, 0.90, 321},
    [PROTON] = {0.93827, 0, 0.95, 1.30, 2212},
    [ELECTRON] = {0.000511, 0, 0.25, 0.25, -11}};

const double SIM_YIELD[SOURCES] = {[PRIMARY] = 2 * ETA_MAX,
                                   [INNER_HADRON] = 1.6,
                                   [CONVERSION] = 1.6,
                                   [WALL] = 1.5,
                                   [SOFT_ELECTRON] = 1.2};

bool sim_next_collision(const TpcSimulation *o, uint32_t id, Collision *c)
{
    /* Charged dN/deta of Pb-Pb at 5 TeV against the centrality percentile. */
    static const double CENTRALITY[][2] = {{0, 2100}, {2.5, 1943}, {7.5, 1586}, {15, 1180},
                                           {25, 786}, {35, 512},   {45, 318},   {55, 183},
                                           {65, 96},  {75, 45},    {85, 17.5},  {100, 2}};
    static const double FEW_DN_DETA[] = {12, 55, 8, 20};
    Random r = stream(o->seed, STREAM_COLLISION, id);
    CollisionSystem system = o->system;
    double gap = exponential(&r) * 1000 / (o->rate_khz * BIN_US);

    if (system == COLLIDE_FEW) c->time = id ? c->time + min(gap, 40) : 10;
    else c->time = (id ? c->time : -HISTORY_BINS) + gap;
    c->id = id;
    c->z = 6 * normal(&r);
    if (system == COLLIDE_FEW) {
        if (id >= COUNT(FEW_DN_DETA)) return false;
        c->dn_deta = FEW_DN_DETA[id];
    } else if (system == COLLIDE_PP) {
        c->dn_deta = 0.5 + 6.5 * exponential(&r);
    } else {
        double percentile = between(&r, 0, 100);
        int i = 0;
        while (CENTRALITY[i + 1][0] < percentile) i++;
        const double *a = CENTRALITY[i], *b = CENTRALITY[i + 1];
        c->dn_deta = a[1] + (b[1] - a[1]) * (percentile - a[0]) / (b[0] - a[0]);
    }
    return c->time < o->time_bins + TAPS;
}

/* Tsallis-like spectrum pT (1 + pT/a)^-(n+2), drawn as a ratio of gamma variates. */
static double draw_pt(Random *r, double mean, int n)
{
    double top = 1, bottom = 1;
    for (int i = 0; i < 2; i++) top *= uniform(r);
    for (int i = 0; i < n; i++) bottom *= uniform(r);
    return mean * (n - 1) / 2 * plain_log(top) / plain_log(bottom);
}

static double log_normal(Random *r, double median, double sigma)
{
    return median * plain_exp(sigma * normal(r));
}

Species sim_draw_particle(const Collision *c, CollisionSystem system, Source source, Random *r,
                          TpcParticle *out)
{
    double phi = between(r, -PI, PI), e_eta = plain_exp(between(r, -ETA_MAX, ETA_MAX)),
           pick = uniform(r);
    Vec ray = {plain_cos(phi), plain_sin(phi),
               (e_eta - 1 / e_eta) / 2}; /* from the collision, per cm of radius */
    Vec direction = normalised(ray), none = {0, 0, 0};
    double radius = 0, p, z = c->z, p_per_pt = (e_eta + 1 / e_eta) / 2;
    Species species = ELECTRON;

    switch (source) {
    case PRIMARY:
        species = pick < 0.82 ? PION : pick < 0.945 ? KAON : pick < 0.99 ? PROTON : ELECTRON;
        p = p_per_pt * (system == COLLIDE_PP ? draw_pt(r, SIM_SPECIES[species].mean_pt_pp, 7)
                                             : draw_pt(r, SIM_SPECIES[species].mean_pt_pbpb, 12));
        break;
    case INNER_HADRON: /* weak decays, and interactions in the inner tracker and the field cage */
        species = pick < 0.72 ? PION : PROTON;
        radius = 2 + 110 * square(uniform(r));
        z += radius * ray.z;
        p = sqrt(p_per_pt) * log_normal(r, species == PION ? 0.25 : 0.5, 0.6);
        direction = smeared(direction, 0.35, r);
        break;
    case CONVERSION: /* of photons in the same material */
        radius = between(r, 2, GAS_INNER_R + 6);
        z += radius * ray.z;
        p = p_per_pt * log_normal(r, 0.07, 0.9);
        break;
    case WALL: /* splash from the field cages and end plates, in all directions */
        species = pick < 0.55 ? ELECTRON : pick < 0.85 ? PION : PROTON;
        pick = uniform(r);
        radius = pick < 0.45   ? GAS_INNER_R + 1
                 : pick < 0.65 ? GAS_OUTER_R - 1
                               : 80 + 170 * square(uniform(r));
        z = pick < 0.65 ? between(r, -249, 249) : ray.z > 0 ? 249.9 : -249.9;
        p = log_normal(r,
                       species == ELECTRON ? 0.025
                       : species == PION   ? 0.18
                                           : 0.4,
                       species == ELECTRON ? 0.9 : 0.5);
        direction = smeared(none, 1, r);
        break;
    default: /* delta rays and Compton electrons in the gas: tight spirals along z */
        radius = 82 * plain_exp(between(r, 0, 1.1));
        z = between(r, -249, 249);
        p = log_normal(r, 0.001, 1.1);
        direction = smeared(none, 1, r);
    }
    double positive = source == SOFT_ELECTRON                  ? 0
                      : source != PRIMARY && species == PROTON ? 0.85
                                                               : 0.5;
    out->charge = uniform(r) < positive ? 1 : -1;
    out->pdg = out->charge * SIM_SPECIES[species].pdg_positive;
    out->mass = (float)SIM_SPECIES[species].mass;
    out->collision_time = c->time;
    out->source = (uint8_t)source;
    out->primary = source == PRIMARY;
    const double vertex[3] = {radius * ray.x, radius * ray.y, z},
                 unit[3] = {direction.x, direction.y, direction.z};
    for (int i = 0; i < 3; i++)
        out->vertex[i] = (float)vertex[i], out->momentum[i] = (float)(p * unit[i]);
    return species;
}
