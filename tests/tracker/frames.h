/* Frames of clusters that know their particles. */
#ifndef TPCGPU_TESTS_TRACKER_FRAMES_H
#define TPCGPU_TESTS_TRACKER_FRAMES_H

#include "simulate/tpc/vector.h"
#include "support/inputs.h"

#define NO_PARTICLE UINT64_MAX
#define ALICE_KILOGAUSS (-5.00668)

typedef struct Mark {
    tpcgpu_cluster cluster;
    uint32_t row;      /* sector * rows + row */
    uint32_t rank;     /* orders a row */
    uint64_t particle; /* that gave most of it */
} Mark;

/* Starts zeroed, but for the detector, which is NULL for ALICE. */
typedef struct Frame {
    tpcgpu_detector *detector;
    VECTOR(Mark) marks;
} Frame;

tpcgpu_geometry frame_geometry(const Frame *frame);

/* Not ALICE's. A frame that is given it destroys it. */
tpcgpu_detector *other_tpc(uint32_t sectors, uint32_t rows);

/* The marks must be in this order to be tracked. */
void sort_frame(Frame *frame);
void shuffle_rows(Frame *frame, Random *random);
void free_frame(Frame *frame);

/* Lengths are in cm, angles in degrees, and pT in GeV/c with the sign of the charge. */
typedef struct Helix {
    double radius, azimuth, z; /* of its start */
    double direction;          /* its azimuth there */
    double pt, tan_lambda, collision_bin;
} Helix;

/* A cluster without error wherever it passes the middle of a pad row, until it leaves the TPC. */
void add_helix(Frame *frame, const Helix *helix, double bz_kilogauss, uint64_t particle);

/* Plausible clusters, evenly in the pads of the first sectors and in that many time bins. */
void add_noise(Frame *frame, Random *random, uint32_t count, uint32_t sectors, uint32_t time_bins);

/* The generator's digits, through the cluster finder. */
Frame simulated_frame(TpcSimulation simulation);

/* Some 4,000 clusters of that kind, in neighbouring sectors of both sides. Not to be freed. */
const Frame *small_frame(void);

#endif
