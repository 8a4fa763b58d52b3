/* Lists that are no tracks or barely so, and settings at their limits. fit_sample checks what must
 * hold. */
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

static tpcgpu_cluster *cluster_of(const Sample *sample, uint32_t track, uint32_t entry)
{
    return &sample->clusters[sample->tracks[track].first_hit + entry];
}

static bool is_rejected(const Result *result, uint32_t track, uint32_t entry)
{
    return result->hits[last_hit(&result->tracks[track]) - entry].state & TPCGPU_HIT_REJECTED;
}

/* With ordinary errors, and with the least that can be set. */
START_TEST(extreme_momenta_and_odd_hits)
{
    enum { SLOW, FAST, COLLINEAR, TWIN, OFF_IN_Y, OFF_IN_Z, ODD = 40 };
    const bool has_field = _i % 2, is_sharp = _i / 2;
    Sample sample = new_sample(NULL, (Field){has_field ? NOMINAL_BZ : 0, NULL}, true);
    if (is_sharp) {
        set_for_sample(&sample, "error_floor_y", 0.001);
        set_for_sample(&sample, "error_floor_z", 0.001);
        set_for_sample(&sample, "error_diffusion_y", 0);
        set_for_sample(&sample, "error_diffusion_z", 0);
    }
    Flight slow = flight_from_origin(1 / 0.03, 0.17, 0.1);
    slow.at[0] = 110, slow.at[1] = 15, slow.at[2] = 10;
    add_particle(&sample, slow, 0, 1);
    add_particle(&sample, flight_from_origin(1e-3, 1.2, 0.5), 0, 1);
    start_list(&sample);
    for (uint32_t row = 0; row < sample.geometry.rows; row++)
        add_hit(&sample, (tpcgpu_track_hit){.row = (uint8_t)row},
                (tpcgpu_cluster){20000, (uint16_t)(32 * (sample.geometry.pads_per_row[row] - 1)),
                                 .q_max = 2000});
    for (int track = TWIN; track <= OFF_IN_Z; track++)
        add_particle(&sample, flight_from_origin(1, 0.1, 0.5), 0, 1);
    const uint32_t twin = sample.tracks[TWIN].first_hit + ODD;
    sample.hits[twin] = sample.hits[twin - 1];
    sample.clusters[twin] = sample.clusters[twin - 1];
    cluster_of(&sample, OFF_IN_Y, ODD)->pad += lroundf(64 / sample.geometry.pad_width_cm[ODD]);
    cluster_of(&sample, OFF_IN_Z, ODD)->time_flags +=
        lroundf(64 / sample.geometry.drift_cm_per_bin);
    close_sample(&sample);

    Result result = fit_sample(&sample);
    static const double Q_PT[] = {1 / 0.03, 1e-3, 0, 1, 1, 1};
    for (size_t i = 0; i < COUNT(Q_PT); i++) {
        ck_assert_msg(result.tracks[i].ok, "track %zu is lost", i);
        ck_assert_double_eq_tol(result.tracks[i].q_pt, has_field * Q_PT[i], 0.005 * (1 + Q_PT[i]));
    }
    ck_assert(is_rejected(&result, OFF_IN_Y, ODD) && is_rejected(&result, OFF_IN_Z, ODD));
    ck_assert_uint_eq(result.tracks[COLLINEAR].n_fitted, sample.geometry.rows);
    free_result(&result);
    free_sample(&sample);
}
END_TEST

START_TEST(errors_that_would_drown_in_rounding_are_refused)
{
    static const char *const FLOORS[] = {"error_floor_y", "error_floor_z", "error_angle"};
    tpcgpu_tpc_fitter *fitter;
    ASSERT_OK(tpcgpu_tpc_fitter_create(test_context, NULL, &fitter));
    for (size_t i = 0; i < 2 * COUNT(FLOORS); i++)
        ASSERT_FAILS(tpcgpu_tpc_fitter_set(fitter, FLOORS[i / 2], i % 2 ? 1e-7 : 0),
                     TPCGPU_ERROR_SETTING, FLOORS[i / 2]);
    tpcgpu_tpc_fitter_destroy(fitter);
}
END_TEST

/* One hit is off by five of its errors. */
START_TEST(outlier_chi2_acts_at_its_threshold)
{
    Sample sample = new_sample(NULL, NOMINAL, true);
    set_for_sample(&sample, "outlier_chi2", _i ? 27 : 21);
    add_particle(&sample, flight_from_origin(1, 0.1, 0.5), 0, 1);
    cluster_of(&sample, 0, 70)->time_flags +=
        lround(64 * 5 * HIT_ERROR / sample.geometry.drift_cm_per_bin);
    close_sample(&sample);
    Result result = fit_sample(&sample);
    ck_assert_int_eq(is_rejected(&result, 0, 70), !_i);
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
    add_shared_test(hazards, extreme_momenta_and_odd_hits, 0, 4);
    tcase_add_test(hazards, errors_that_would_drown_in_rounding_are_refused);
    add_shared_test(hazards, outlier_chi2_acts_at_its_threshold, 0, 2);
    add_shared_test(hazards, wild_lists_and_settings, 0, 9);
}
