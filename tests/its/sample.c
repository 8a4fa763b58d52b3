#include "its/sample.h"

#include <stddef.h>

ItsSimulation simulation_of(uint64_t roads, double bz)
{
    ItsSimulation simulation = its_preset("small");
    simulation.roads = roads;
    simulation.bz = bz;
    return simulation;
}

Sample simulated_sample(ItsSimulation simulation)
{
    const SimulatedRoads made = simulated_roads(simulation);
    return (Sample){.hits = made.hits,
                    .roads = made.roads,
                    .truth = made.truth,
                    .hit_count = made.hit_count,
                    .road_count = made.road_count,
                    .layers = ALICE_LAYERS,
                    .bz = simulation.bz};
}

static void *lengthened(void *array, uint64_t length, size_t size)
{
    array = realloc(array, length * size);
    if (!array) abort();
    return array;
}

static ItsTrueState ideal_state(const IdealTrack *track, double bz, double arc)
{
    const double half_turn = -0.299792458e-3 * bz * track->q_pt * arc / 2;
    const double chord = half_turn == 0 ? arc : arc * sin(half_turn) / half_turn;
    const double phi = track->phi + 2 * half_turn;
    const float alpha = (float)remainder(phi - half_turn + track->tilt, 2 * M_PI);
    const double bearing = track->phi + half_turn - alpha;
    return (ItsTrueState){(float)(chord * cos(bearing)),
                          alpha,
                          {(float)(chord * sin(bearing)), (float)(arc * track->tan_lambda),
                           (float)sin(phi - alpha), (float)track->tan_lambda, (float)track->q_pt}};
}

tpcgpu_its_hit *add_ideal_road(Sample *sample, IdealTrack track)
{
    static const double ALICE_RADII[] = {2.34, 3.14, 3.92, 19.6, 24.6, 34.4, 39.3};
    const uint32_t layers = sample->layers;
    const uint64_t road = sample->road_count++, first = sample->hit_count;
    sample->hit_count += layers;
    sample->hits = lengthened(sample->hits, sample->hit_count, sizeof *sample->hits);
    sample->roads = lengthened(sample->roads, sample->road_count * layers, sizeof *sample->roads);
    sample->truth = lengthened(sample->truth, sample->road_count, sizeof *sample->truth);

    const float variance = (float)pow(track.sigma ? track.sigma : 5e-4, 2);
    ItsTruth truth = {.clean = 1, .wrong_layer = -1, .n_hits = (uint8_t)layers};
    for (uint32_t layer = 0; layer < layers; layer++) {
        const ItsTrueState at =
            ideal_state(&track, sample->bz, (track.arcs ? track.arcs : ALICE_RADII)[layer]);
        if (layer == 0) truth.inner = at;
        truth.outer = at;
        sample->hits[first + layer] =
            (tpcgpu_its_hit){at.alpha, at.x, at.par[Y], at.par[Z], {variance, 0, variance}, layer};
        sample->roads[road * layers + layer] = (int32_t)(first + layer);
    }
    sample->truth[road] = truth;
    return &sample->hits[first];
}

void free_sample(Sample *sample)
{
    free(sample->hits);
    free(sample->roads);
    free(sample->truth);
}

tpcgpu_its_fitter *new_fitter(tpcgpu_context *context, const Sample *sample)
{
    const tpcgpu_geometry geometry = {.struct_size = sizeof geometry,
                                      .layer_thickness_x0 = sample->thickness,
                                      .layers = sample->thickness ? sample->layers : 0};
    tpcgpu_detector *detector;
    tpcgpu_its_fitter *fitter;
    ASSERT_OK(tpcgpu_detector_create(&geometry, &detector));
    ASSERT_OK(tpcgpu_its_fitter_create(context, detector, &fitter));
    tpcgpu_detector_destroy(detector);
    ASSERT_OK(tpcgpu_its_fitter_set(fitter, "bz_kilogauss", sample->bz));
    if (sample->setting) ASSERT_OK(tpcgpu_its_fitter_set(fitter, sample->setting, sample->value));
    return fitter;
}

tpcgpu_its_roads new_input(tpcgpu_context *context, const Sample *sample, tpcgpu_memory hits,
                           tpcgpu_memory roads)
{
    return (tpcgpu_its_roads){
        sizeof(tpcgpu_its_roads),
        filled_buffer(context, TPCGPU_RECORD_ITS_HIT, hits, sample->hits, sample->hit_count),
        filled_buffer(context, TPCGPU_RECORD_I32, roads, sample->roads,
                      sample->road_count * sample->layers)};
}

void destroy_input(tpcgpu_its_roads *input)
{
    tpcgpu_buffer_destroy(input->hits);
    tpcgpu_buffer_destroy(input->roads);
}

tpcgpu_buffer *fit_in(tpcgpu_context *context, const Sample *sample)
{
    tpcgpu_its_fitter *fitter = new_fitter(context, sample);
    tpcgpu_its_roads input = new_input(context, sample, TPCGPU_MEMORY_DEVICE, TPCGPU_MEMORY_DEVICE);
    tpcgpu_buffer *tracks = new_buffer(context, TPCGPU_RECORD_ITS_TRACK, TPCGPU_MEMORY_DEVICE);
    ASSERT_OK(tpcgpu_its_fitter_run(fitter, &input, tracks));
    destroy_input(&input);
    tpcgpu_its_fitter_destroy(fitter);
    return tracks;
}

double covariance(const tpcgpu_track_state *state, int i, int j)
{
    return state->cov[i >= j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i];
}

double sigma(const tpcgpu_track_state *state, int i) { return sqrt(covariance(state, i, i)); }

static bool is_sound(const tpcgpu_track_state *state)
{
    bool sound = isfinite(state->x) && fabsf(state->alpha) <= (float)M_PI;
    for (int i = 0; i < PARAMETER_COUNT; i++) {
        sound = sound && isfinite(state->par[i]) && covariance(state, i, i) > 0;
        for (int j = 0; j <= i; j++) sound = sound && isfinite(covariance(state, i, j));
    }
    return sound;
}

static bool is_well_formed(const tpcgpu_its_track *track, const int32_t *road, uint32_t layers)
{
    static const uint8_t ZEROS[offsetof(tpcgpu_its_track, status)];
    int hits = 0;
    for (uint32_t layer = 0; layer < layers; layer++) hits += road[layer] >= 0;
    if (track->n_hits != hits) return false;
    if (track->status == TPCGPU_FIT_OK)
        return is_sound(&track->inner) && is_sound(&track->outer) && track->chi2 >= 0 &&
               isfinite(track->chi2) && track->fail_pass == 0 && track->fail_layer == -1;
    return !memcmp((const uint8_t *)track, ZEROS, sizeof ZEROS) &&
           track->status <= TPCGPU_FIT_MOMENTUM && track->fail_pass <= 3 &&
           (track->fail_layer == -1 || road[track->fail_layer] >= 0);
}

tpcgpu_its_track *fit_sample(const Sample *sample)
{
    tpcgpu_buffer *ours = fit_in(test_context, sample);
    tpcgpu_buffer *expected = fit_in(reference_context, sample);
    assert_same_bytes(ours, expected);
    uint64_t length, road = 0;
    tpcgpu_its_track *tracks = buffer_records(ours, &length);
    tpcgpu_buffer_destroy(ours);
    tpcgpu_buffer_destroy(expected);

    ck_assert_uint_eq(length, sample->road_count);
    while (road < length &&
           is_well_formed(&tracks[road], &sample->roads[road * sample->layers], sample->layers))
        road++;
    ck_assert_msg(road == length, "track %zu is malformed", (size_t)road);
    return tracks;
}

static void assert_near_state(const tpcgpu_track_state *state, const ItsTrueState *truth,
                              double errors)
{
    ck_assert_float_eq(state->x, truth->x);
    ck_assert_float_eq_tol(state->alpha, truth->alpha, 1e-6f);
    for (int i = 0; i < PARAMETER_COUNT; i++)
        ck_assert_msg(fabsf(state->par[i] - truth->par[i]) <= errors * sigma(state, i),
                      "parameter %d is %g +- %g, not %g", i, state->par[i], sigma(state, i),
                      truth->par[i]);
}

void assert_near_truth(const tpcgpu_its_track *track, const ItsTruth *truth, double errors)
{
    assert_failure(track, TPCGPU_FIT_OK, 0, -1);
    assert_near_state(&track->inner, &truth->inner, errors);
    assert_near_state(&track->outer, &truth->outer, errors);
}

void assert_failure(const tpcgpu_its_track *track, int status, int pass, int layer)
{
    ck_assert_msg(track->status == status && track->fail_pass == pass && track->fail_layer == layer,
                  "status, pass and layer are %d, %d and %d, not %d, %d and %d", track->status,
                  track->fail_pass, track->fail_layer, status, pass, layer);
}
