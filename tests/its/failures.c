/* Roads that cannot be fitted say why, and each setting cuts where it says. */
#include "its/sample.h"

enum { SEED = 1, OUTWARD, INWARD };

static Sample one_road(IdealTrack track)
{
    Sample sample = {.layers = ALICE_LAYERS, .bz = -5};
    add_ideal_road(&sample, track);
    return sample;
}

static tpcgpu_its_track fit_one(const Sample *sample)
{
    tpcgpu_its_track *tracks = fit_sample(sample);
    const tpcgpu_its_track track = tracks[0];
    free(tracks);
    return track;
}

static tpcgpu_its_track fit_with(Sample sample, const char *setting, double value)
{
    sample.setting = setting;
    sample.value = value;
    return fit_one(&sample);
}

static void assert_outcome(Sample *sample, int status, int pass, int layer)
{
    const tpcgpu_its_track track = fit_one(sample);
    assert_failure(&track, status, pass, layer);
    free_sample(sample);
}

static void set_word(tpcgpu_its_hit *hit, uint32_t word, float value)
{
    memcpy((char *)hit + word * sizeof value, &value, sizeof value);
}

/* Each spoilt road has a good one beside it, which must not notice. */
START_TEST(an_invalid_hit_fails_its_road)
{
    enum { FLOATS = 7, YY = 4, YZ, ZZ };
    static const float NOT_FINITE[] = {NAN, -NAN, INFINITY, -INFINITY};
    static const struct {
        uint32_t word;
        float value;
    } INDEFINITE[] = {{YY, 0}, {ZZ, 0}, {YY, -1}, {ZZ, -1}, {YZ, 2.5e-7f}, {YZ, -1}};
    const uint32_t not_finite = FLOATS * COUNT(NOT_FINITE), cases = not_finite + COUNT(INDEFINITE);

    Sample sample = {.layers = ALICE_LAYERS, .bz = -5};
    for (uint32_t i = 0; i < cases; i++) {
        add_ideal_road(&sample, (IdealTrack){.q_pt = 1});
        tpcgpu_its_hit *hit = add_ideal_road(&sample, (IdealTrack){.q_pt = 1}) + _i;
        if (i < not_finite) set_word(hit, i % FLOATS, NOT_FINITE[i / FLOATS]);
        else set_word(hit, INDEFINITE[i - not_finite].word, INDEFINITE[i - not_finite].value);
        if (_i > 0 && i % 2) sample.roads[(2 * i + 1) * ALICE_LAYERS] = -1;
    }
    tpcgpu_its_track *tracks = fit_sample(&sample);
    assert_near_truth(tracks, sample.truth, 0.2);
    for (uint64_t road = 0; road < sample.road_count; road += 2) {
        ck_assert_mem_eq(&tracks[road], tracks, sizeof *tracks);
        assert_failure(&tracks[road + 1], TPCGPU_FIT_NUMERICAL, 0, _i);
    }
    free(tracks);
    free_sample(&sample);
}
END_TEST

START_TEST(a_hit_one_cm_off)
{
    Sample sample = one_road((IdealTrack){.q_pt = 1});
    *(_i % 2 ? &sample.hits[_i / 2].y : &sample.hits[_i / 2].z) += 1;
    const tpcgpu_its_track track = fit_one(&sample);
    ck_assert_int_ne(track.status, TPCGPU_FIT_OK);
    if (_i % 2 == 0 && _i >= 6) assert_failure(&track, TPCGPU_FIT_HIT_CHI2, OUTWARD, _i / 2);
    free_sample(&sample);
}
END_TEST

START_TEST(coincident_hits)
{
    Sample sample = one_road((IdealTrack){.q_pt = 1, .tilt = 0.2});
    sample.roads[1] = 0;
    sample.roads[5] = 6;
    const tpcgpu_its_track track = fit_one(&sample);
    assert_near_truth(&track, sample.truth, 0.2);

    sample.roads[2] = sample.roads[3] = sample.roads[4] = _i ? 0 : -1; /* two points are left */
    assert_outcome(&sample, TPCGPU_FIT_NUMERICAL, SEED, -1);
}
END_TEST

START_TEST(a_sensor_that_faces_backwards)
{
    Sample sample = one_road((IdealTrack){.q_pt = 1});
    tpcgpu_its_hit *hit = &sample.hits[_i];
    hit->alpha += (float)M_PI;
    hit->x = -hit->x;
    hit->y = -hit->y;
    assert_outcome(&sample, TPCGPU_FIT_ROTATION, _i == 0 ? SEED : OUTWARD, _i);
}
END_TEST

START_TEST(thirty_mev)
{
    static const float THIN[ALICE_LAYERS] = {1e-5f, 1e-5f, 1e-5f, 1e-5f, 1e-5f, 1e-5f, 1e-5f};
    Sample sample = one_road((IdealTrack){.q_pt = 1 / 0.03});
    sample.thickness = THIN;
    const tpcgpu_its_track track = fit_one(&sample);
    assert_near_truth(&track, sample.truth, 1);
    sample.thickness = NULL;
    ck_assert_int_eq(fit_one(&sample).status, TPCGPU_FIT_MATERIAL); /* it would have stopped */
    free_sample(&sample);
}
END_TEST

START_TEST(below_ten_mev_a_particle_has_stopped)
{
    static const float NO_MATERIAL[ALICE_LAYERS];
    Sample sample = {.layers = ALICE_LAYERS, .thickness = NO_MATERIAL, .bz = 1};
    add_ideal_road(&sample, (IdealTrack){.q_pt = _i ? 101 : 99});
    if (_i) assert_outcome(&sample, TPCGPU_FIT_MATERIAL, OUTWARD, 0);
    else assert_outcome(&sample, TPCGPU_FIT_MOMENTUM, INWARD, -1);
}
END_TEST

START_TEST(errors_far_below_the_rounding)
{
    Sample sample = {.layers = ALICE_LAYERS, .bz = -5};
    for (int road = 0; road < 60; road++)
        add_ideal_road(&sample, (IdealTrack){.q_pt = pow(10, 1 - road / 15.0),
                                             .phi = road,
                                             .tan_lambda = 1,
                                             .tilt = 0.3,
                                             .sigma = 1e-7});
    tpcgpu_its_track *tracks = fit_sample(&sample);
    for (int road = 0; road < 30; road++) /* above 10 GeV/c, even the hits' own rounding shows */
        ck_assert_double_eq_tol(tracks[road].inner.par[Q_PT] / sample.truth[road].inner.par[Q_PT],
                                1, 0.06);
    free(tracks);
    free_sample(&sample);
}
END_TEST

/* fit_sample makes the demands: the same bytes everywhere, and no accepted track that
 * is unsound. */
START_TEST(hits_with_any_bits)
{
    ItsSimulation simulation = simulation_of(4000, _i ? 0 : -5);
    Sample sample = simulated_sample(simulation);
    Random random = {(uint64_t)_i};
    for (uint64_t i = 0; i < sample.hit_count / 6; i++) {
        const uint32_t bits = (uint32_t)random_bits(&random), word = random_below(&random, 7);
        float value;
        memcpy(&value, &bits, sizeof value);
        set_word(&sample.hits[random_below(&random, (uint32_t)sample.hit_count)], word, value);
    }
    for (uint64_t i = 0; i < sample.road_count * ALICE_LAYERS / 8; i++)
        sample.roads[i] = (int32_t)random_below(&random, (uint32_t)sample.hit_count);
    tpcgpu_its_track *tracks = fit_sample(&sample);
    int counts[TPCGPU_FIT_MOMENTUM + 1] = {0};
    for (uint64_t road = 0; road < sample.road_count; road++) counts[tracks[road].status]++;
    ck_assert(counts[TPCGPU_FIT_OK] > 1000 && counts[TPCGPU_FIT_NUMERICAL] > 500);
    free(tracks);
    free_sample(&sample);
}
END_TEST

static void assert_threshold(const Sample *sample, const char *setting, double value, int status,
                             int pass, int layer)
{
    const tpcgpu_its_track kept = fit_with(*sample, setting, value * 1.02);
    const tpcgpu_its_track cut = fit_with(*sample, setting, value / 1.02);
    assert_failure(&kept, TPCGPU_FIT_OK, 0, -1);
    assert_failure(&cut, status, pass, layer);
}

START_TEST(limits_on_chi2)
{
    Sample sample = one_road((IdealTrack){.q_pt = 1});
    sample.hits[6].z += 0.03f; /* all of the chi2 is this hit's */
    const tpcgpu_its_track track = fit_one(&sample);
    ck_assert_float_gt(track.chi2, 10);
    assert_threshold(&sample, "max_chi2_per_ndf", track.chi2 / 9, TPCGPU_FIT_TRACK_CHI2, OUTWARD,
                     -1);
    const double stiffer = 1 - 3 * sigma(&track.outer, Q_PT) / track.outer.par[Q_PT];
    assert_threshold(&sample, "max_hit_chi2", track.chi2 / stiffer / stiffer, TPCGPU_FIT_HIT_CHI2,
                     OUTWARD, 6);
    free_sample(&sample);
}
END_TEST

START_TEST(limits_on_the_helix)
{
    Sample sample = one_road((IdealTrack){.q_pt = -2, .tilt = -0.5});
    assert_threshold(&sample, "max_q_pt", 2, TPCGPU_FIT_MOMENTUM, INWARD, -1);
    assert_threshold(&sample, "max_sin_phi", sample.truth->inner.par[SIN_PHI],
                     TPCGPU_FIT_PROPAGATION, OUTWARD, 1);
    free_sample(&sample);
}
END_TEST

/* Errors that come mostly from scattering go with 1 / beta. */
START_TEST(the_mass_sets_the_scattering)
{
    Sample sample = one_road((IdealTrack){.q_pt = 1});
    const tpcgpu_its_track light = fit_with(sample, "mass_gev", 0.000511);
    const tpcgpu_its_track proton = fit_with(sample, "mass_gev", 0.938);
    ck_assert_double_eq_tol(sigma(&proton.inner, Q_PT) / sigma(&light.inner, Q_PT), hypot(1, 0.938),
                            0.04);
    free_sample(&sample);
}
END_TEST

void add_failure_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "failures", "");
    tcase_add_loop_test(tests, an_invalid_hit_fails_its_road, 0, ALICE_LAYERS);
    tcase_add_loop_test(tests, a_hit_one_cm_off, 0, 2 * ALICE_LAYERS);
    tcase_add_loop_test(tests, coincident_hits, 0, 2);
    tcase_add_loop_test(tests, a_sensor_that_faces_backwards, 0, ALICE_LAYERS);
    tcase_add_test(tests, thirty_mev);
    tcase_add_loop_test(tests, below_ten_mev_a_particle_has_stopped, 0, 2);
    tcase_add_test(tests, errors_far_below_the_rounding);
    tcase_add_loop_test(tests, hits_with_any_bits, 0, 2);
    tcase_add_test(tests, limits_on_chi2);
    tcase_add_test(tests, limits_on_the_helix);
    tcase_add_test(tests, the_mass_sets_the_scattering);
}
