/* Inputs of the fit, and the fit of them on the back end under test. */
#ifndef TPCGPU_TESTS_ITS_SAMPLE_H
#define TPCGPU_TESTS_ITS_SAMPLE_H

#include <math.h>

#include "support/inputs.h"

enum { Y, Z, SIN_PHI, TAN_LAMBDA, Q_PT, PARAMETER_COUNT };
enum { ALICE_LAYERS = ITS_SIMULATION_LAYERS };

typedef struct Sample {
    tpcgpu_its_hit *hits;
    int32_t *roads;
    ItsTruth *truth; /* one to a road */
    uint64_t hit_count, road_count;
    uint32_t layers;
    const float *thickness; /* NULL for ALICE's */
    double bz;
    const char *setting; /* one more to change, or NULL */
    double value;
} Sample;

/* The generator's small preset, with that many roads and in that field. */
ItsSimulation simulation_of(uint64_t roads, double bz);
Sample simulated_sample(ItsSimulation simulation);

/* A particle from the origin that meets no material. Its hits lie exactly on it. */
typedef struct IdealTrack {
    double q_pt, phi, tan_lambda;
    const double *arcs; /* from the origin to each layer, in cm; NULL for ALICE's radii */
    double tilt;        /* of the sensors against the flight */
    double sigma;       /* the hits' stated error; 0 means 5 um */
} IdealTrack;

/* Adds a road with a hit on each of the sample's layers, and gives those hits. */
tpcgpu_its_hit *add_ideal_road(Sample *sample, IdealTrack track);

void free_sample(Sample *sample);

tpcgpu_its_fitter *new_fitter(tpcgpu_context *context, const Sample *sample);

/* The sample in new buffers, and their end. */
tpcgpu_its_roads new_input(tpcgpu_context *context, const Sample *sample, tpcgpu_memory hits,
                           tpcgpu_memory roads);
void destroy_input(tpcgpu_its_roads *input);

/* The tracks in a new buffer of that context. */
tpcgpu_buffer *fit_in(tpcgpu_context *context, const Sample *sample);

/* The tracks, to be freed. They must equal the reference back end's and be well formed. */
tpcgpu_its_track *fit_sample(const Sample *sample);

double covariance(const tpcgpu_track_state *state, int i, int j);
double sigma(const tpcgpu_track_state *state, int i);

/* Each parameter lies within that many of its errors of the truth. */
void assert_near_truth(const tpcgpu_its_track *track, const ItsTruth *truth, double errors);
void assert_failure(const tpcgpu_its_track *track, int status, int pass, int layer);

void add_acceptance_tests(Suite *suite);
void add_geometry_tests(Suite *suite);
void add_failure_tests(Suite *suite);
void add_call_tests(Suite *suite);
void add_maths_tests(Suite *suite);

#endif
