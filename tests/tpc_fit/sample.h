/* Candidates with known truth, and their fit. */
#ifndef TPCGPU_TESTS_TPC_FIT_SAMPLE_H
#define TPCGPU_TESTS_TPC_FIT_SAMPLE_H

#include "tpc_fit/flight.h"

void add_truth_tests(Suite *suite);
void add_field_tests(Suite *suite);
void add_reference_tests(Suite *suite);
void add_hazard_tests(Suite *suite);
void add_call_tests(Suite *suite);

/* It is built hit by hit along the flight, and then closed. */
typedef struct Sample {
    tpcgpu_detector *detector;
    tpcgpu_geometry geometry;
    Field field;
    Random random;
    bool is_exact; /* no errors, no gas */
    Setting settings[10];

    tpcgpu_cluster *clusters;
    uint32_t *counts;
    tpcgpu_track *tracks;
    tpcgpu_track_hit *hits;
    Flight *truths; /* per hit */
    uint64_t cluster_count, track_count, hit_count;
} Sample;

#define HIT_ERROR 0.05 /* in cm, in y and z */

/* `geometry` may be NULL. The settings are those of its field and its errors. */
Sample new_sample(const tpcgpu_geometry *geometry, Field field, bool is_exact);
void set_for_sample(Sample *sample, const char *name, double value);
void start_list(Sample *sample);
void add_hit(Sample *sample, tpcgpu_track_hit hit, tpcgpu_cluster cluster);
/* A list of the rows that it crosses, in up to `legs` legs. */
void add_particle(Sample *sample, Flight flight, double collision_time, uint32_t legs);
/* Pions from the origin, all around and on both sides. */
void add_primaries(Sample *sample, uint32_t count, double least_pt, double collision_time);
void close_sample(Sample *sample);
void free_sample(Sample *sample);

typedef struct Call {
    tpcgpu_tpc_fitter *fitter;
    tpcgpu_clusters clusters;
    tpcgpu_tracks candidates, output;
} Call;

Call open_call(tpcgpu_context *context, tpcgpu_memory memory, const Sample *sample);
tpcgpu_status run_call(const Call *call);
void close_call(Call *call);

typedef struct Result {
    tpcgpu_track *tracks;
    tpcgpu_track_hit *hits;
    tpcgpu_track_extra *extras;
} Result;

/* Asserts that the bytes are the reference's, and that every record is sound. */
Result fit_sample(const Sample *sample);
void free_result(Result *result);

tpcgpu_track_state inner_state(const tpcgpu_track *track);

/* A state less the truth of a hit nearby. */
void state_errors(const Sample *sample, const tpcgpu_track_state *state, uint64_t hit,
                  double errors[5]);

static inline double state_sigma(const tpcgpu_track_state *state, int i)
{
    return sqrt((double)state->cov[i * (i + 3) / 2]);
}

static inline uint64_t last_hit(const tpcgpu_track *track)
{
    return (uint64_t)track->first_hit + track->n_hits - 1;
}

#endif
