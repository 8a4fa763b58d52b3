/* Known helices through detectors and fields of every kind. */
#include "its/sample.h"

static const float NO_MATERIAL[TPCGPU_MAX_ITS_LAYERS];

static Sample empty_barrel(uint32_t layers, double bz)
{
    return (Sample){.layers = layers, .thickness = NO_MATERIAL, .bz = bz};
}

static void assert_all_near_truth(Sample *sample, double errors)
{
    tpcgpu_its_track *tracks = fit_sample(sample);
    for (uint64_t road = 0; road < sample->road_count; road++)
        assert_near_truth(&tracks[road], &sample->truth[road], errors);
    free(tracks);
    free_sample(sample);
}

static double random_between(Random *random, double low, double high)
{
    return low + (high - low) * random_uniform(random);
}

static IdealTrack random_track(Random *random, double largest_q_pt, const double *arcs)
{
    IdealTrack track = {.arcs = arcs};
    track.q_pt = random_between(random, -largest_q_pt, largest_q_pt);
    track.phi = random_between(random, -M_PI, M_PI);
    track.tan_lambda = random_between(random, -1.5, 1.5);
    track.tilt = random_between(random, -0.3, 0.3);
    return track;
}

START_TEST(any_number_of_layers)
{
    double arcs[TPCGPU_MAX_ITS_LAYERS];
    for (int layer = 0; layer < _i; layer++) arcs[layer] = 3 + 90.0 * layer / _i;
    Sample sample = empty_barrel((uint32_t)_i, 38);
    Random random = {(uint64_t)_i};
    for (int road = 0; road < 70; road++) add_ideal_road(&sample, random_track(&random, 1, arcs));
    assert_all_near_truth(&sample, 0.2);
}
END_TEST

/* A road's holes change nothing but the layers that its hits count as. */
START_TEST(columns_decide_the_material)
{
    static const float SPREAD[TPCGPU_MAX_ITS_LAYERS] = {
        1, 0.005f, 0.005f, 1, 1, 0.005f, 1, 0.01f, 0.01f, 1, 1, 1, 0.01f, 1, 1, 0.01f};
    Sample sample = simulated_sample(simulation_of(500, -5)), wide = sample;
    tpcgpu_its_track *expected = fit_sample(&sample);

    wide.layers = COUNT(SPREAD);
    wide.thickness = SPREAD;
    wide.roads = allocate_zeroed(wide.road_count * wide.layers, sizeof *wide.roads);
    for (uint64_t i = 0, next = 0; i < wide.road_count * wide.layers; i++)
        wide.roads[i] = SPREAD[i % wide.layers] == 1 ? -1 : sample.roads[next++];
    for (uint64_t i = 0; i < wide.hit_count; i++) wide.hits[i].layer = UINT32_MAX - (uint32_t)i;
    tpcgpu_its_track *tracks = fit_sample(&wide);

    static const int8_t COLUMN_OF[] = {-1, 1, 2, 5, 7, 8, 12, 15};
    for (uint64_t road = 0; road < sample.road_count; road++)
        expected[road].fail_layer = COLUMN_OF[expected[road].fail_layer + 1];
    ck_assert_mem_eq(tracks, expected, sample.road_count * sizeof *tracks);
    free(tracks);
    free(expected);
    free(wide.roads);
    free_sample(&sample);
}
END_TEST

START_TEST(every_pattern_of_holes)
{
    Sample sample = empty_barrel(ALICE_LAYERS, -5);
    for (int pattern = 0; pattern < 1 << ALICE_LAYERS; pattern++) {
        add_ideal_road(&sample, (IdealTrack){.q_pt = -2, .phi = pattern, .tan_lambda = 0.5});
        for (int layer = 0; layer < ALICE_LAYERS; layer++)
            if (!(pattern >> layer & 1)) sample.roads[pattern * ALICE_LAYERS + layer] = -1;
    }
    tpcgpu_its_track *tracks = fit_sample(&sample);
    for (int pattern = 0; pattern < 1 << ALICE_LAYERS; pattern++) {
        const tpcgpu_its_track *track = &tracks[pattern];
        assert_failure(track, track->n_hits < 3 ? TPCGPU_FIT_TOO_FEW_HITS : TPCGPU_FIT_OK, 0, -1);
        if (track->status != TPCGPU_FIT_OK) continue;
        const tpcgpu_its_hit *hits = &sample.hits[pattern * ALICE_LAYERS];
        ck_assert_float_eq(track->inner.x, hits[__builtin_ctz((unsigned)pattern)].x);
        ck_assert_float_eq(track->outer.x, hits[31 - __builtin_clz((unsigned)pattern)].x);
        ck_assert_double_eq_tol(track->inner.par[Q_PT], -2, 0.1 * sigma(&track->inner, Q_PT));
    }
    free(tracks);
    free_sample(&sample);
}
END_TEST

/* Steps that turn by up to 96 degrees, between sensors that are tilted to face both their ends. */
START_TEST(tight_curls)
{
    static const double ARCS[] = {1, 2, 30, 31};
    Sample sample = empty_barrel(COUNT(ARCS), 20);
    sample.setting = "max_sin_phi";
    sample.value = 0.999;
    for (int q_pt = -10; q_pt <= 10; q_pt++)
        add_ideal_road(
            &sample,
            (IdealTrack){.q_pt = q_pt, .tan_lambda = 1, .arcs = ARCS, .tilt = -0.045 * q_pt});
    assert_all_near_truth(&sample, 0.2);
}
END_TEST

START_TEST(the_field_is_never_stale)
{
    Sample sample = empty_barrel(ALICE_LAYERS, 5);
    const tpcgpu_its_hit *hits = add_ideal_road(&sample, (IdealTrack){.q_pt = 1});
    ck_assert(hits[ALICE_LAYERS - 1].alpha < 0); /* clockwise, seen from +z */
    tpcgpu_its_fitter *fitter = new_fitter(test_context, &sample);
    tpcgpu_its_roads input =
        new_input(test_context, &sample, TPCGPU_MEMORY_HOST, TPCGPU_MEMORY_HOST);
    tpcgpu_buffer *tracks = new_buffer(test_context, TPCGPU_RECORD_ITS_TRACK, TPCGPU_MEMORY_HOST);
    static const double FIELDS[] = {5, -5, 2, 5};
    for (size_t i = 0; i < COUNT(FIELDS); i++) {
        ASSERT_OK(tpcgpu_its_fitter_set(fitter, "bz_kilogauss", FIELDS[i]));
        ASSERT_OK(tpcgpu_its_fitter_run(fitter, &input, tracks));
        const tpcgpu_its_track *track = buffer_info(tracks).data;
        ck_assert_double_eq_tol(track->inner.par[Q_PT], 5 / FIELDS[i], 1e-3);
    }
    tpcgpu_buffer_destroy(tracks);
    destroy_input(&input);
    tpcgpu_its_fitter_destroy(fitter);
    free_sample(&sample);
}
END_TEST

static const double STRAIGHT_FIELDS[] = {0, 1e-30, -0.009, 5};

START_TEST(collinear_hits)
{
    Sample sample = {.layers = ALICE_LAYERS, .bz = STRAIGHT_FIELDS[_i]};
    add_ideal_road(&sample, (IdealTrack){.q_pt = 0});
    tpcgpu_its_track *track = fit_sample(&sample);
    assert_near_truth(track, sample.truth, 0.1);
    if (sample.bz == 5) {
        ck_assert_float_eq_tol(track->inner.par[Q_PT], 0, 1e-6f);
    } else {
        ck_assert_double_eq_tol(track->inner.par[Q_PT], 1 / 0.6, 0.02);
        ck_assert_double_eq_tol(sigma(&track->inner, Q_PT), 100, 2);
    }
    free(track);
    free_sample(&sample);
}
END_TEST

/* The track is made to fit the angle, which the C library reduces exactly. */
START_TEST(alpha_may_be_any_finite_angle)
{
    static const float ANGLES[] = {3.1415927f, -3.1415927f, 6.2831855f, -7,     100,
                                   -65536,     65537,       1e7f,       -1e20f, 3.4e38f};
    Sample sample = empty_barrel(ALICE_LAYERS, -5);
    for (size_t i = 0; i < COUNT(ANGLES); i++) {
        const double angle = ANGLES[i], principal = atan2(sin(angle), cos(angle));
        tpcgpu_its_hit *hits = add_ideal_road(&sample, (IdealTrack){.phi = principal});
        for (int layer = 0; layer < ALICE_LAYERS; layer += 2) hits[layer].alpha = ANGLES[i];
        if (fabs(angle) < 4) sample.truth[i].inner.alpha = sample.truth[i].outer.alpha = ANGLES[i];
    }
    assert_all_near_truth(&sample, 0.2);
}
END_TEST

/* Pixels, and outside them strips, whose z is off by centimetres; or strips alone. */
START_TEST(strips_hardly_measure_z)
{
    static const double ARCS[] = {4.4, 7.3, 10.2, 25, 25.4, 34, 42, 50, 61, 69, 78, 87, 97, 108};
    const uint32_t pixel_layers = (uint32_t)_i;
    Sample sample = empty_barrel(COUNT(ARCS), 38);
    Random random = {1};
    for (int road = 0; road < 100; road++) {
        IdealTrack track = random_track(&random, 0.8, ARCS);
        track.sigma = 30e-4;
        tpcgpu_its_hit *hits = add_ideal_road(&sample, track);
        for (uint32_t layer = pixel_layers; layer < sample.layers; layer++) {
            hits[layer].z += (float)random_between(&random, -9, 9);
            hits[layer].cov[2] = 27;
        }
    }
    assert_all_near_truth(&sample, 4);
}
END_TEST

/* To see a hit's residual, a user keeps it out of the fit by a huge error. */
START_TEST(a_vague_hit_does_not_count)
{
    Sample sample = {.layers = ALICE_LAYERS, .bz = -5};
    for (int road = 0; road < 2; road++) {
        tpcgpu_its_hit *hit =
            add_ideal_road(&sample, (IdealTrack){.q_pt = 1, .tan_lambda = 1}) + _i;
        hit->cov[0] = hit->cov[2] = 1;
        hit->y += 0.3f * (float)road;
        hit->z -= 0.3f * (float)road;
    }
    tpcgpu_its_track *tracks = fit_sample(&sample);
    assert_near_truth(&tracks[0], &sample.truth[0], 0.2);
    assert_near_truth(&tracks[1], &sample.truth[1], 0.3);
    ck_assert_double_lt(sigma(&tracks[1].inner, Q_PT), 0.1);
    free(tracks);
    free_sample(&sample);
}
END_TEST

void add_geometry_tests(Suite *suite)
{
    TCase *tests = add_case(suite, "geometry", "");
    tcase_add_loop_test(tests, any_number_of_layers, 3, TPCGPU_MAX_ITS_LAYERS + 1);
    tcase_add_test(tests, columns_decide_the_material);
    tcase_add_test(tests, every_pattern_of_holes);
    tcase_add_test(tests, tight_curls);
    tcase_add_test(tests, the_field_is_never_stale);
    tcase_add_loop_test(tests, collinear_hits, 0, COUNT(STRAIGHT_FIELDS));
    tcase_add_test(tests, alpha_may_be_any_finite_angle);
    tcase_add_loop_test(tests, strips_hardly_measure_z, 0, 4);
    tcase_add_loop_test(tests, a_vague_hit_does_not_count, 0, ALICE_LAYERS);
}
