#include "road.h"

#include "transport.h"

enum { MIN_HITS = 4, MAX_ATTEMPTS = 10000 };

/* Stand-ins for pixel cluster shapes: sigma y, sigma z, correlation. */
static const double SHAPE[8][3] = {
    {4.0e-4, 4.4e-4, 0}, {4.6e-4, 5.0e-4, 0}, {5.0e-4, 5.4e-4, 0},   {3.6e-4, 6.0e-4, 0},
    {5.6e-4, 3.9e-4, 0}, {7.0e-4, 7.6e-4, 0}, {5.0e-4, 5.0e-4, 0.3}, {5.0e-4, 5.0e-4, -0.3},
};

unsigned sim_road_layers(const ItsSimulation *set, uint64_t road)
{
    Rng r = rng_for(set->seed, FOR_PATTERN, road);
    for (;;) {
        unsigned mask = (1u << LAYERS) - 1;
        if (uniform(&r) < set->shorts) {
            int n = MIN_HITS + below(&r, LAYERS - MIN_HITS);
            mask = ((1u << n) - 1) << below(&r, LAYERS - n + 1);
        }
        for (int l = 0; l < LAYERS; l++)
            if (uniform(&r) < set->holes) mask &= ~(1u << l);
        if (__builtin_popcount(mask) >= MIN_HITS) return mask;
    }
}

static double draw_pt(Rng *r)
{
    if (uniform(r) < 0.04) return 2 * pow(10, uniform(r)); /* hard part: flat in log pT, 2..20 */
    for (;;) { /* soft part: dN/dpT ~ pT (1 + pT/1.1)^-7 */
        double numerator = gamma_int(r, 2);
        double pt = 1.1 * numerator / gamma_int(r, 5);
        if (pt >= 0.1 && pt <= 20) return pt;
    }
}

static ItsTrueState true_state(const Particle *p, const Stave *s)
{
    double alpha = s->alpha > PI ? s->alpha - 2 * PI : s->alpha;
    return (ItsTrueState){
        s->x, (float)alpha, {(float)p->y, (float)p->z, (float)p->s, (float)p->tgl, (float)p->qpt}};
}

static tpcgpu_its_hit measure(const Particle *p, const Stave *s, int l, int wrong, Rng *r)
{
    const double *shape = SHAPE[below(r, 8)];
    double sy = shape[0], sz = shape[1], rho = shape[2];
    double a = normal(r);
    double b = normal(r);
    double y = p->y + sy * a, z = p->z + sz * (rho * a + sqrt(1 - rho * rho) * b);
    if (wrong) {
        y += SIM_LAYER[l].wrong_sigma * normal(r);
        z += SIM_LAYER[l].wrong_sigma * normal(r);
    }
    return (tpcgpu_its_hit){s->alpha,
                            s->x,
                            (float)y,
                            (float)z,
                            {(float)(sy * sy), (float)(rho * sy * sz), (float)(sz * sz)},
                            (uint32_t)l};
}

/* Traces one particle up to the road's last layer. Returns 0 if it leaves the acceptance. */
static int trace(const ItsSimulation *set, const Barrel *barrel, double vertex_z, Rng *r,
                 ItsTruth *truth, FrameHit out[LAYERS])
{
    double pt = set->pt > 0 ? set->pt : draw_pt(r), phi = 2 * PI * uniform(r);
    Particle p = {.cos_alpha = cos(phi), .sin_alpha = sin(phi), .x = 1e-3, .z = vertex_z, .c = 1};
    p.y = 5e-3 * normal(r);
    p.tgl = sinh(1.2 * (2 * uniform(r) - 1));
    p.qpt = (uniform(r) < 0.5 ? 1 : -1) / pt;

    unsigned mask = truth->layers;
    for (int l = 0; mask >> l; l++) {
        int k = sim_reach_layer(barrel, &p, l, set->bz);
        if (k < 0) return 0;
        const Stave *s = &barrel->staves[l][k];
        if (mask >> l & 1) {
            out[l].hit = measure(&p, s, l, l == truth->wrong_layer, r);
            out[l].stave = k;
            if (!(mask & ((1u << l) - 1))) truth->inner = true_state(&p, s);
        }
        if (!sim_cross_material(&p, set->material * SIM_LAYER[l].x0, r)) return 0;
        truth->outer = true_state(&p, s);
    }
    return 1;
}

bool sim_make_road(const ItsSimulation *set, const Barrel *barrel, uint64_t road, double vertex_z,
                   ItsTruth *truth, FrameHit out[LAYERS])
{
    Rng r = rng_for(set->seed, FOR_PARTICLE, road);
    *truth =
        (ItsTruth){.clean = 1, .wrong_layer = -1, .layers = (uint8_t)sim_road_layers(set, road)};
    truth->n_hits = (uint8_t)__builtin_popcount(truth->layers);
    if (uniform(&r) < set->wrong) {
        truth->clean = 0;
        do truth->wrong_layer = (int8_t)below(&r, LAYERS);
        while (!(truth->layers >> truth->wrong_layer & 1));
    }
    for (int attempt = 0; attempt <= MAX_ATTEMPTS; attempt++)
        if (trace(set, barrel, vertex_z, &r, truth, out)) return true;
    return false;
}
