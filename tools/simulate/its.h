/* A seeded generator of hits and roads in ALICE's inner tracker. Units are cm, GeV and kG. */
#ifndef TPCGPU_TOOLS_SIMULATE_ITS_H
#define TPCGPU_TOOLS_SIMULATE_ITS_H

#include "simulate/sink.h"

enum { ITS_SIMULATION_LAYERS = 7 };

typedef struct ItsSimulation {
    uint64_t seed, roads;
    int frame; /* most roads in one read-out frame */
    double bz;
    double holes;                 /* chance that a crossed layer leaves no hit */
    double shorts;                /* share of roads cut to 4 to 6 consecutive layers */
    double wrong;                 /* share of roads with one displaced hit */
    double pt;                    /* one pT for all, or 0 for the spectrum */
    double material;              /* factor on every layer's thickness */
    SimulationProgress *progress; /* may be NULL */
} ItsSimulation;

typedef struct ItsTrueState {
    float x, alpha, par[5];
} ItsTrueState;

typedef struct ItsTruth {
    ItsTrueState inner; /* at the innermost hit, before that layer's material */
    ItsTrueState outer; /* at the outermost hit, after that layer's material */
    uint8_t clean;      /* every hit is the particle's own */
    int8_t wrong_layer; /* or -1 */
    uint8_t n_hits;
    uint8_t layers; /* a bit for each that has a hit */
} ItsTruth;

extern const NpyType NPY_ITS_TRUTH;

/* Starts zeroed, but for the writers of those sinks that go to files. */
typedef struct ItsSample {
    RecordSink hits;  /* tpcgpu_its_hit, by layer, frame, stave and z */
    RecordSink roads; /* int32_t, ITS_SIMULATION_LAYERS to a road */
    RecordSink truth; /* ItsTruth, one to a road */
    uint64_t frames;
} ItsSample;

/* `name` is small or bench. */
bool its_simulation_preset(const char *name, ItsSimulation *simulation);

bool simulate_its(const ItsSimulation *simulation, ItsSample *sample);

#endif
