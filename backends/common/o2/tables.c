#include "common/o2/tables.h"

/* O2's angles are single-precision sums, and so not quite odd multiples of 10 degrees. Every sine,
 * cosine and logarithm here lies so far from a rounding boundary that any libm gives these floats
 * from its doubles. */
static void fill_frames(O2Tables *tables)
{
    for (int frame = 0; frame < O2_FRAMES; frame++) {
        const int turn = frame < O2_FRAMES / 2 ? frame : frame - O2_FRAMES;
        const float angle = 0.174533f + 0.349066f * (float)turn;
        tables->sine[frame] = (float)sin((double)angle);
        tables->cosine[frame] = (float)cos((double)angle);
    }
}

static float ln(float x) { return (float)log((double)x); }

/* The Bethe-Bloch formula as O2 has it, which takes (p/m)^2 for beta^2. */
static float ionisation(float g)
{
    if (g >= 0.999f) return 0;
    const float a = g / (1 - g), h = 0.5f * ln(a);
    const float bracket = a > 12.25f ? ln(20790) + (h - g) : ln(5940) + h + (h - g);
    return 0.153e-3f / g * bracket * 1.025e-3f;
}

static void fill_material(float *material, int steps_from_zero)
{
    const float k = fminf(fmaxf((float)steps_from_zero * (20.f / 127), 1e-4f), 20);
    const float k2 = fmaxf(k * k, 1e-4f), mass2 = 0.13957f * 0.13957f;
    const float p2 = 1 / k2, energy = sqrtf(p2 + mass2);
    const float ion = ionisation(p2 / mass2), spread = 0.07f * (energy / p2) * k;
    material[O2_LOSS] = energy / p2 * ion;
    material[O2_STRAGGLING] = spread * spread * ion;
    material[O2_SCATTERING] = 14.1f * 14.1f / 1e6f / (1 / (1 + mass2 * k2) * p2) * (1 / 28811.7f);
    material[O2_MAX_PATH] = 0.3f * energy / fmaxf(ion, 1e-8f);
}

void o2_fill_tables(O2Tables *tables, const tpcgpu_o2_rows *rows)
{
    for (int row = 0; row < O2_SECTOR_ROWS; row++) {
        tables->row_x_cm[row] = rows->x_cm[row];
        tables->pad_width_cm[row] = rows->pad_width_cm[row];
        tables->pads[row] = rows->pads[row];
    }
    fill_frames(tables);
    for (int i = 0; i < O2_MATERIALS; i++)
        fill_material(tables->material + (size_t)i * O2_MATERIAL_CONSTANTS, i);
}
