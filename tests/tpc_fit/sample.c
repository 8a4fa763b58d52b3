#include "tpc_fit/sample.h"

enum { MOST_TRACKS = 1024, MOST_HITS = 1 << 18 };
static const double STEP_CM = 0.7, TIME_DELAY = 0.977; /* a step crosses at most one row */

void set_for_sample(Sample *sample, const char *name, double value)
{
    Setting *setting = sample->settings;
    while (setting->name && strcmp(setting->name, name) != 0) setting++;
    ck_assert(setting < sample->settings + COUNT(sample->settings) - 1);
    *setting = (Setting){name, value};
}

Sample new_sample(const tpcgpu_geometry *geometry, Field field, bool is_exact)
{
    Sample sample = {.geometry = {.struct_size = sizeof sample.geometry},
                     .field = field,
                     .random = {1},
                     .is_exact = is_exact,
                     .settings = {{"bz_kilogauss", field.bz},
                                  {"error_floor_y", HIT_ERROR},
                                  {"error_floor_z", HIT_ERROR},
                                  {"error_angle", 0.001}},
                     .clusters = allocate_zeroed(MOST_HITS, sizeof *sample.clusters),
                     .tracks = allocate_zeroed(MOST_TRACKS, sizeof *sample.tracks),
                     .hits = allocate_zeroed(MOST_HITS, sizeof *sample.hits),
                     .truths = allocate_zeroed(MOST_HITS, sizeof *sample.truths)};
    if (is_exact) set_for_sample(&sample, "gas_density", 0);
    ASSERT_OK(tpcgpu_detector_create(geometry, &sample.detector));
    ASSERT_OK(tpcgpu_detector_describe(sample.detector, &sample.geometry));
    if (field.map)
        ASSERT_OK(
            tpcgpu_detector_set_field_map(sample.detector, field.map, TPCGPU_FIELD_COEFFICIENTS));
    return sample;
}

void start_list(Sample *sample)
{
    ck_assert_uint_lt(sample->track_count, MOST_TRACKS);
    sample->tracks[sample->track_count++].first_hit = (uint32_t)sample->hit_count;
}

void add_hit(Sample *sample, tpcgpu_track_hit hit, tpcgpu_cluster cluster)
{
    if (sample->hit_count == MOST_HITS) ck_abort_msg("too many hits");
    sample->clusters[sample->hit_count] = cluster;
    sample->hits[sample->hit_count++] = hit;
    sample->tracks[sample->track_count - 1].n_hits++;
}

/* The flight is on the hit's row. The cluster is so large that diffusion hardly moves it. */
static void leave_cluster(Sample *sample, const Flight *flight, tpcgpu_track_hit hit, double alpha,
                          double collision_time)
{
    const tpcgpu_geometry *g = &sample->geometry;
    const double error = sample->is_exact ? 0 : HIT_ERROR, side = copysign(1, flight->at[2]);
    double par[5];
    local_parameters(flight, alpha, par);
    const double y = par[0] + error * random_normal(&sample->random);
    const double z = par[1] + error * random_normal(&sample->random);
    const double pad = side * y / g->pad_width_cm[hit.row] + (g->pads_per_row[hit.row] - 1) / 2.0;
    const double time =
        collision_time + TIME_DELAY + (g->drift_length_cm - side * z) / g->drift_cm_per_bin;
    if (pad < 0 || pad > g->pads_per_row[hit.row] - 1) return;
    if (side < 0) hit.sector += g->sectors / 2;
    sample->truths[sample->hit_count] = *flight;
    add_hit(sample, hit,
            (tpcgpu_cluster){(uint32_t)lround(64 * time), (uint16_t)lround(64 * pad),
                             .q_max = (uint16_t)(2000 + random_below(&sample->random, 1000)),
                             .q_tot = (uint16_t)(20 + random_below(&sample->random, 100))});
}

void add_particle(Sample *sample, Flight flight, double collision_time, uint32_t legs)
{
    const tpcgpu_geometry *g = &sample->geometry;
    const uint32_t around = g->sectors / 2;
    start_list(sample);
    int heading = 0;
    for (uint32_t leg = 0, steps = 0; steps < 4000; steps++) {
        Flight before = flight;
        fly(&flight, sample->field, STEP_CM);
        if (fabs(flight.at[2]) > g->drift_length_cm - 1 ||
            hypot(flight.at[0], flight.at[1]) > 1.1 * g->row_x_cm[g->rows - 1])
            return;
        const double turns = atan2(flight.at[1], flight.at[0]) / (2 * M_PI) + 1;
        const uint32_t sector = (uint32_t)(turns * around) % around;
        const double alpha = 2 * M_PI * (sector + 0.5) / around;
        double par[5];
        const double from = local_parameters(&before, alpha, par);
        const double to = local_parameters(&flight, alpha, par);
        if (!sample->is_exact) pass_gas(&flight, STEP_CM, &sample->random);
        uint32_t row = 0;
        while (row < g->rows && g->row_x_cm[row] < fmin(from, to)) row++;
        if (row == g->rows || g->row_x_cm[row] >= fmax(from, to) || fabs(par[2]) > 0.98) continue;

        leg += heading * (to - from) < 0;
        heading = to > from ? 1 : -1;
        if (leg == legs) return;
        fly_to_plane(&before, sample->field, alpha, g->row_x_cm[row]);
        leave_cluster(sample, &before, (tpcgpu_track_hit){0, sector, row, leg, 0}, alpha,
                      collision_time);
    }
}

void add_primaries(Sample *sample, uint32_t count, double least_pt, double collision_time)
{
    for (uint32_t i = 0; i < count; i++) {
        const double q_pt = (0.1 + 0.9 * random_uniform(&sample->random)) / least_pt;
        const double phi = 2 * M_PI * random_uniform(&sample->random);
        const double tan_lambda = 0.1 + random_uniform(&sample->random);
        add_particle(
            sample, flight_from_origin(i & 1 ? q_pt : -q_pt, phi, i & 2 ? tan_lambda : -tan_lambda),
            collision_time, 1);
    }
}

static void reverse_list(Sample *sample, const tpcgpu_track *track)
{
    for (uint32_t i = 0; i < track->n_hits / 2; i++) {
        const uint64_t a = track->first_hit + i, b = last_hit(track) - i;
        const tpcgpu_track_hit hit = sample->hits[a];
        const Flight truth = sample->truths[a];
        sample->hits[a] = sample->hits[b], sample->hits[b] = hit;
        sample->truths[a] = sample->truths[b], sample->truths[b] = truth;
    }
}

void close_sample(Sample *sample)
{
    const uint32_t rows = sample->geometry.rows, all_rows = sample->geometry.sectors * rows;
    tpcgpu_track_hit *hits = sample->hits;
    sample->cluster_count = sample->hit_count;
    sample->counts = allocate_zeroed(all_rows, sizeof *sample->counts);
    for (uint64_t i = 0; i < sample->hit_count; i++)
        sample->counts[hits[i].sector * rows + hits[i].row]++;
    uint32_t *next = allocate_zeroed(all_rows, sizeof *next);
    for (uint32_t row = 1; row < all_rows; row++)
        next[row] = next[row - 1] + sample->counts[row - 1];
    tpcgpu_cluster *by_row = allocate_zeroed(sample->hit_count, sizeof *by_row);
    for (uint64_t i = 0; i < sample->hit_count; i++) {
        hits[i].cluster = next[hits[i].sector * rows + hits[i].row]++;
        by_row[hits[i].cluster] = sample->clusters[i];
    }
    free(next);
    free(sample->clusters);
    sample->clusters = by_row;
    for (uint64_t i = 0; i < sample->track_count; i++) reverse_list(sample, &sample->tracks[i]);
}

void free_sample(Sample *sample)
{
    tpcgpu_detector_destroy(sample->detector);
    free(sample->clusters);
    free(sample->counts);
    free(sample->tracks);
    free(sample->hits);
    free(sample->truths);
}

void state_errors(const Sample *sample, const tpcgpu_track_state *state, uint64_t hit,
                  double errors[5])
{
    Flight truth = sample->truths[hit];
    fly_to_plane(&truth, sample->field, state->alpha, state->x);
    local_parameters(&truth, state->alpha, errors);
    for (int i = 0; i < 5; i++) errors[i] = state->par[i] - errors[i];
}
