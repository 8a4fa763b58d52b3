#include "barrel.h"

#include "random.h"

#define DEG (PI / 180)

const Layer SIM_LAYER[LAYERS] = {
    {2.34, 13.55, 0.005, 16.42 * DEG, 17.5 * DEG, 0.02, 12},
    {3.15, 13.55, 0.005, 12.18 * DEG, 17.9 * DEG, 0.02, 16},
    {3.93, 13.55, 0.005, 9.55 * DEG, 16.9 * DEG, 0.02, 20},
    {19.62, 42.14, 0.01, 7.5 * DEG, 0, 0.1, 24},
    {24.56, 42.14, 0.01, 6.0 * DEG, 0, 0.1, 30},
    {34.39, 73.745, 0.01, 4.29 * DEG, 0, 0.1, 42},
    {39.33, 73.745, 0.01, 3.75 * DEG, 0, 0.1, 48},
};

void sim_place_staves(Barrel *barrel, uint64_t seed)
{
    for (int l = 0; l < LAYERS; l++)
        for (int k = 0; k < SIM_LAYER[l].staves; k++) {
            Rng r = rng_for(seed, FOR_STAVE, (uint64_t)(l * MAX_STAVES + k));
            double alpha = SIM_LAYER[l].phi0 + 2 * PI * k / SIM_LAYER[l].staves +
                           SIM_LAYER[l].tilt + 1e-3 * normal(&r);
            Stave *s = &barrel->staves[l][k];
            s->alpha = (float)fmod(alpha, 2 * PI);
            s->x = (float)(SIM_LAYER[l].radius * cos(SIM_LAYER[l].tilt) + 5e-3 * normal(&r));
            s->cos_alpha = cos((double)s->alpha);
            s->sin_alpha = sin((double)s->alpha);
        }
}
