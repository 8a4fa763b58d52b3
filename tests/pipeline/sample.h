/* One time frame at every stage, in host memory, with what each step must make of it. */
#ifndef TPCGPU_TESTS_PIPELINE_SAMPLE_H
#define TPCGPU_TESTS_PIPELINE_SAMPLE_H

#include "pipeline/steps.h"
#include "simulate/tpc.h"

typedef struct Array {
    void *records;
    uint64_t length;
} Array;

typedef struct Sample {
    Array at[SLOTS];
    uint64_t hashes[STEP_COUNT];
} Sample;

/* ALICE, with the made-up channel map that the samples' pages have. */
tpcgpu_detector *create_wired_detector(void);
void wire_detector(tpcgpu_detector *detector);

/* Ends the program if the generator has no such preset. */
TpcSimulation simulation_named(const char *preset);

/* The results come from new processors on `reference`. */
Sample sample_of_lines(tpcgpu_context *reference, uint32_t lines); /* straight tracks */
Sample sample_of_collisions(tpcgpu_context *reference, TpcSimulation simulation);
void free_sample(Sample *sample);

#endif
