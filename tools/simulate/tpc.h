/* A seeded generator of ALICE Run 3 TPC digits in continuous read-out. */
#ifndef TPCGPU_TOOLS_SIMULATE_TPC_H
#define TPCGPU_TOOLS_SIMULATE_TPC_H

#include "simulate/sink.h"

enum { TPC_SIMULATION_SECTORS = 36, TPC_SIMULATION_MAX_TIME_BINS = 250000 };

typedef enum { COLLIDE_PP, COLLIDE_PBPB, COLLIDE_FEW } CollisionSystem;

typedef struct TpcSimulation {
    CollisionSystem system;
    double rate_khz;
    uint64_t seed;
    int time_bins;    /* fewer give an exact prefix in time */
    uint64_t sectors; /* a bit for each; fewer give an exact subset */
    bool labels, entries;
    const char *scratch_path;     /* unnamed temporary files go beside it; NULL for /tmp */
    SimulationProgress *progress; /* may be NULL */
} TpcSimulation;

typedef struct TpcParticle {
    uint64_t label; /* the collision's number << 31, plus the particle's */
    double collision_time;
    float vertex[3], momentum[3], mass;
    int32_t pdg;
    uint32_t n_crossings;
    uint8_t n_rows, source;
    int8_t charge;
    uint8_t primary;
} TpcParticle;

/* A particle's true state within 3 cm of where it first comes over a pad row, in the frame whose
 * x axis has the azimuth alpha. All zero if it never does. */
typedef struct TpcEntry {
    float alpha, position[3], momentum[3];
} TpcEntry;

extern const NpyType NPY_TPC_PARTICLE, NPY_TPC_ENTRY;

/* Starts zeroed, but for the writers of those sinks that go to files. */
typedef struct TpcFrame {
    RecordSink digits;        /* tpcgpu_digit, sorted */
    RecordSink particles;     /* TpcParticle */
    RecordSink label_offsets; /* uint32_t, one more than digits; only with labels */
    RecordSink labels;        /* uint64_t */
    RecordSink entries;       /* TpcEntry, one per particle; only with entries */
    uint64_t collisions;
    uint64_t checksum; /* of the digits */
} TpcFrame;

/* `name` is small, pp, pbpb or bench. */
bool tpc_simulation_preset(const char *name, TpcSimulation *simulation);

bool simulate_tpc(const TpcSimulation *simulation, TpcFrame *frame);

#endif
