/* Lists that are no tracks, and settings at their limits. fit_sample checks what must hold. */
#include "tpc_fit/sample.h"

static const Field NOMINAL = {NOMINAL_BZ, NULL};

/* Hits that advance by so many rows, and 1/64 of pads and bins. */
static void add_line(Sample *sample, uint32_t hits, uint32_t rows, uint32_t pads, uint32_t bins)
{
    start_list(sample);
    for (uint32_t i = 0; i < hits; i++)
        add_hit(sample, (tpcgpu_track_hit){.sector = 3, .row = (uint8_t)(i * rows), .state = 0xFF},
                (tpcgpu_cluster){20000 + i * bins, (uint16_t)(2080 + i * pads), 16, 16, 20, 60});
}

START_TEST(degenerate_lists)
{
    Sample sample = new_sample(NULL, (Field){_i ? 0 : NOMINAL_BZ, NULL}, true);
    for (uint32_t hits = 0; hits < 5; hits++) add_line(&sample, hits, 1, 0, 0);
    add_line(&sample, 50, 0, 0, 0);    /* coincident */
    add_line(&sample, 65535, 0, 0, 0); /* likewise */
    add_line(&sample, 50, 0, 0, 64);   /* along z */
    const uint64_t unfittable = sample.track_count;
    add_line(&sample, 5, 1, 0, 0);
    add_line(&sample, 30, 0, 64, 0); /* along a row */
    sample.tracks[1].merged_looper = sample.tracks[unfittable].merged_looper = 1;
    close_sample(&sample);
    Result result = fit_sample(&sample);
    for (uint64_t i = 0; i < unfittable; i++) ck_assert(!result.tracks[i].ok);
    ck_assert(result.tracks[unfittable].ok);

    const tpcgpu_track *sideways = &result.tracks[sample.track_count - 1];
    ck_assert_uint_eq(sideways->n_fitted, 30);
    ck_assert_double_eq_tol(sideways->alpha, M_PI / 9 * 3.5 + M_PI / 2, 1e-5);
    ck_assert_double_eq_tol(sideways->y, -85.225, 0.01);
    ck_assert_double_eq_tol(fabsf(sideways->sin_phi) + fabsf(sideways->q_pt), 0, 0.05);
    free_result(&result);
    free_sample(&sample);
}
END_TEST

START_TEST(a_long_list_is_fitted_from_its_origin)
{
    Sample sample = new_sample(NULL, NOMINAL, true);
    Flight flight = flight_from_origin(20, 0.3, 0.02);
    flight.at[0] = 150, flight.at[1] = 60, flight.at[2] = 1;
    add_particle(&sample, flight, 0, 255);
    ck_assert_uint_gt(sample.hit_count, 1024);
    while (sample.hit_count < 65535) add_hit(&sample, sample.hits[0], sample.clusters[0]);
    close_sample(&sample);
    Result result = fit_sample(&sample);
    ck_assert_uint_eq(result.tracks[0].n_fitted, 1024);
    ck_assert_double_eq_tol(result.tracks[0].q_pt, 20, 0.05);
    ck_assert_uint_eq(result.hits[65535 - 1025].state, TPCGPU_HIT_NOT_FITTED);
    free_result(&result);
    free_sample(&sample);
}
END_TEST

/* Any bytes are a cluster. Lists get wilder with their number. */
static void add_wild_lists(Sample *sample, uint32_t count)
{
    Random *random = &sample->random;
    for (uint32_t i = 0; i < count; i++) {
        start_list(sample);
        const uint32_t reach = 1u << i % 25, time = random_below(random, 1 << 24);
        for (uint32_t k = random_below(random, 40); k > 0; k--) {
            const uint32_t bits = (uint32_t)random_bits(random);
            const tpcgpu_track_hit hit = {0, (uint8_t)random_below(random, i % 4 ? 1 : 36),
                                          (uint8_t)(i % 3 ? k : random_below(random, 152)),
                                          (uint8_t)(i % 5 ? 0 : k / 2), 0};
            const tpcgpu_cluster cluster = {((time + random_below(random, reach)) & 0xFFFFFF) |
                                                (bits & 0xFF000000),
                                            (uint16_t)random_below(random, reach),
                                            (uint8_t)bits,
                                            (uint8_t)(bits >> 8),
                                            (uint16_t)(i % 7 ? bits >> 12 : 0),
                                            (uint16_t)(bits >> 5)};
            add_hit(sample, hit, cluster);
        }
    }
}

START_TEST(wild_lists_and_settings)
{
    static const Setting SETTINGS[][2] = {{{"bz_kilogauss", -5}, {"last_time_bin", -1}},
                                          {{"bz_kilogauss", 0}, {"outlier_chi2", 1e30}},
                                          {{"bz_kilogauss", 1000}, {"outlier_chi2", 1e30}},
                                          {{"bz_kilogauss", 0.01}, {"last_time_bin", 0}},
                                          {{"gas_density", 1}, {"gas_x0_cm", 1}},
                                          {{"mass_gev", 100}, {"gas_density", 0}},
                                          {{"error_floor_y", 0.001}, {"error_floor_z", 10}},
                                          {{"mass_gev", 0.0001}, {"outlier_chi2", 1}}};
    static const float HUGE_MAP[TPCGPU_FIELD_COEFFICIENTS] = {[4] = 1e38f, [16] = -1, [20] = 1};
    const float *const maps[] = {NULL, SOLENOID_MAP, HUGE_MAP};
    Sample sample = new_sample(NULL, (Field){NOMINAL_BZ, _i < 8 ? maps[_i % 2] : maps[2]}, false);
    for (int i = 0; i < 2; i++)
        set_for_sample(&sample, SETTINGS[_i % 8][i].name, SETTINGS[_i % 8][i].value);
    add_wild_lists(&sample, is_short_run() ? 100 : 300);
    close_sample(&sample);
    Result result = fit_sample(&sample);
    free_result(&result);
    free_sample(&sample);
}
END_TEST

void add_hazard_tests(Suite *suite)
{
    TCase *hazards = add_case(suite, "hazards", "");
    add_shared_test(hazards, degenerate_lists, 0, 2);
    tcase_add_test(hazards, a_long_list_is_fitted_from_its_origin);
    add_shared_test(hazards, wild_lists_and_settings, 0, 9);
}
