#include "transport.h"

#define PION_MASS 0.1395704
#define KG_TO_CURVATURE (-0.299792458e-3)
#define SILICON_X0 (9.36 * 2.33) /* g/cm^2 */

static void change_frame(Particle *p, const Stave *to)
{
    double c = to->cos_alpha * p->cos_alpha + to->sin_alpha * p->sin_alpha;
    double s = to->sin_alpha * p->cos_alpha - to->cos_alpha * p->sin_alpha;
    *p = (Particle){to->cos_alpha,       to->sin_alpha, c * p->x + s * p->y,
                    c * p->y - s * p->x, p->z,          c * p->c + s * p->s,
                    c * p->s - s * p->c, p->tgl,        p->qpt};
}

/* Exact helix to the stave's plane. Returns 0 if the particle misses it or only grazes it. */
static int fly_to(Particle *p, const Stave *to, double bz)
{
    change_frame(p, to);
    double curvature = p->qpt * bz * KG_TO_CURVATURE, dx = to->x - p->x;
    double s = p->s + curvature * dx;
    if (p->c <= 0 || fabs(s) > 0.95) return 0;
    double c = sqrt(1 - s * s), dy = dx * (p->s + s) / (p->c + c);
    double chord = copysign(sqrt(dx * dx + dy * dy), dx), half_turn = 0.5 * chord * curvature;
    p->z += p->tgl * chord * (fabs(half_turn) > 1e-9 ? asin(half_turn) / half_turn : 1);
    p->x = to->x;
    p->y += dy;
    p->c = c;
    p->s = s;
    return 1;
}

static int nearest_stave(const Particle *p, int l)
{
    double phi =
        atan2(p->x * p->sin_alpha + p->y * p->cos_alpha, p->x * p->cos_alpha - p->y * p->sin_alpha);
    int n = SIM_LAYER[l].staves;
    return ((int)floor((phi - SIM_LAYER[l].phi0) * n / (2 * PI) + 0.5) + 2 * n) % n;
}

int sim_reach_layer(const Barrel *barrel, Particle *p, int l, double bz)
{
    Particle trial = *p;
    if (!fly_to(&trial, &barrel->staves[l][nearest_stave(p, l)], bz)) return -1;
    int k = nearest_stave(&trial, l);
    return fly_to(p, &barrel->staves[l][k], bz) && fabs(p->z) < SIM_LAYER[l].half_length ? k : -1;
}

/* Mean energy loss in silicon, GeV per g/cm^2: Bethe formula with a Sternheimer density term. */
static double stopping_power(double beta_gamma)
{
    const double lo = 0.4606, hi = 6.909, offset = -2.2175226;
    double u = log(beta_gamma), beta2 = beta_gamma * beta_gamma / (1 + beta_gamma * beta_gamma);
    double ramp = u < hi ? (hi - u) / (hi - lo) : 0;
    double density = u > lo ? u + offset - (lo + offset) * ramp * ramp * ramp : 0;
    return 0.307075e-3 * 0.49848 / beta2 * (8.6839805 + 2 * u - beta2 - density);
}

int sim_cross_material(Particle *p, double x0, Rng *r)
{
    double sec = sqrt(1 + p->tgl * p->tgl), path = x0 * sec / p->c;
    double mom = sec / fabs(p->qpt), energy = sqrt(mom * mom + PION_MASS * PION_MASS);

    /* Two kicks at right angles to the flight direction: a horizontal one, then a vertical one. */
    double theta = 0.0136 * energy / (mom * mom) * sqrt(path);
    double h = theta * normal(r);
    double v = theta * normal(r);
    double along = (1 - v * p->tgl) / sec;
    double ux = along * p->c - h * p->s, uy = along * p->s + h * p->c, uz = (p->tgl + v) / sec;
    double ut = sqrt(ux * ux + uy * uy);

    double loss = stopping_power(mom / PION_MASS) * path * SILICON_X0;
    energy -= loss + 0.0007 * sqrt(loss) * normal(r);
    if (energy < PION_MASS + 1e-3) return 0;

    p->c = ux / ut;
    p->s = uy / ut;
    p->tgl = uz / ut;
    p->qpt =
        copysign(sqrt((1 + p->tgl * p->tgl) / (energy * energy - PION_MASS * PION_MASS)), p->qpt);
    return p->c > 0;
}
