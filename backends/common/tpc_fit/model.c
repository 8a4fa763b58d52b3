#include "common/tpc_fit/model.h"

#include "common/kalman/angles.h"
#include "common/kalman/helix.h"

#define BETHE_CONSTANT 0.153e-3f     /* in GeV cm^2 / g, at Z / A = 1/2 */
#define SHORTEST_RANGE 100.0f        /* in cm */
#define SLOW_PARTICLE_LOGARITHM 7.0f /* in the Bethe formula */

static uint32_t side_sectors(const TpcFitSetup *setup) { return (setup->plane->sectors + 1) / 2; }

void tpc_fill_tables(const TpcFitSetup *setup, TpcTables *tables)
{
    const tpcgpu_pad_places *places = setup->places;
    memset(tables, 0, sizeof *tables);
    for (uint32_t row = 0, band = 0; row < setup->plane->rows; row++) {
        tables->row_x[row] = places->row_x_cm[row];
        tables->middle_pad[row] = 0.5f * (float)(setup->plane->pads[row] - 1);
        tables->pad_width[row] = places->pad_width_cm[row];
        tables->pad_length[row] = places->pad_length_cm[row];
        band += row && places->pad_length_cm[row] != places->pad_length_cm[row - 1];
        tables->band[row] = (uint8_t)min_u32(band, DEDX_BANDS);
    }
    const uint32_t around = side_sectors(setup);
    for (uint32_t sector = 0; sector < setup->plane->sectors; sector++) {
        const double half_turns = (2.0 * (sector % around) + 1) / around;
        tables->alpha[sector] = (float)(M_PI * (half_turns > 1 ? half_turns - 2 : half_turns));
        v_sin_cos(tables->alpha[sector], &tables->sin_alpha[sector], &tables->cos_alpha[sector]);
    }
}

/* Below it a particle of that mass stops too soon to leave a track. */
static float least_momentum(float mass, float loss_per_cm)
{
    const float loss = SLOW_PARTICLE_LOGARITHM * loss_per_cm * SHORTEST_RANGE;
    return sqrtf(sqrtf(8 * mass * mass * mass * loss));
}

TpcModel tpc_model_of(const TpcFitSetup *setup, const TpcTables *tables)
{
    const tpcgpu_tpc_fitter_settings *s = setup->settings;
    const bool has_field = fabsf(s->bz_kilogauss) >= NEGLIGIBLE_KILOGAUSS;
    TpcModel model = {
        .tables = tables,
        .side_sectors = (int32_t)side_sectors(setup),
        .drift_length = setup->places->drift_length_cm,
        .drift_per_bin = setup->places->drift_cm_per_bin,
        .time_delay = s->time_delay,
        .is_triggered = s->last_time_bin == 0,
        .has_field = has_field,
        .has_field_map = has_field && setup->field_map,
        .curvature_per_q = has_field ? CURVATURE_PER_KILOGAUSS * s->bz_kilogauss : 0,
        .mass = s->mass_gev,
        .least_momentum = least_momentum(s->mass_gev, BETHE_CONSTANT * s->gas_density),
        .inverse_x0 = 1 / s->gas_x0_cm,
        .loss_per_cm = BETHE_CONSTANT * s->gas_density,
        .variances = {squared(s->error_floor_y), squared(s->error_floor_z),
                      squared(s->error_diffusion_y), squared(s->error_diffusion_z),
                      squared(s->error_angle), squared(s->error_split), squared(s->error_edge),
                      squared(s->error_single), squared(s->error_overlap)},
        .diffusion2 = squared(s->gas_diffusion),
        .outlier_chi2 = s->outlier_chi2};
    if (setup->field_map) memcpy(model.field_map, setup->field_map, sizeof model.field_map);
    return model;
}
