/* Inputs from .npy files and from the generators. Each function asserts that it succeeds. */
#ifndef TPCGPU_TESTS_INPUTS_H
#define TPCGPU_TESTS_INPUTS_H

#include "npy/reader.h"
#include "simulate/its.h"
#include "simulate/tpc.h"
#include "support/support.h"

#define ASSERT_DONE(call) ck_assert_msg(call, "%s: %s", #call, failure_message())

/* All records of a .npy file, to be freed, as in load_records(data_path(name), &NPY_DIGIT, &n).
 * `length` counts over all axes, and may be NULL. */
void *load_records(const char *path, const NpyType *type, uint64_t *length);

/* A generator's preset, whose members may then be changed. */
TpcSimulation tpc_preset(const char *name);
ItsSimulation its_preset(const char *name);

/* To be freed. */
tpcgpu_digit *simulated_digits(TpcSimulation simulation, uint64_t *length);

typedef struct SimulatedRoads {
    tpcgpu_its_hit *hits;
    int32_t *roads; /* ITS_SIMULATION_LAYERS to a road */
    ItsTruth *truth;
    uint64_t hit_count, road_count;
} SimulatedRoads;

SimulatedRoads simulated_roads(ItsSimulation simulation);
void free_simulated_roads(SimulatedRoads *roads);

#endif
