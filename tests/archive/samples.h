/* Detectors, frames and archives to test with. Frames and archives are to be freed. */
#ifndef TPCGPU_TESTS_ARCHIVE_SAMPLES_H
#define TPCGPU_TESTS_ARCHIVE_SAMPLES_H

#include "archive/archiver.h"
#include "support/inputs.h"

typedef struct TpcShape {
    uint32_t sectors, rows;
    uint16_t pads;
    bool has_places;
} TpcShape;

typedef struct Tpc {
    tpcgpu_geometry geometry;
    uint16_t pads[TPCGPU_MAX_ROWS];
    float x[TPCGPU_MAX_ROWS], width[TPCGPU_MAX_ROWS], length[TPCGPU_MAX_ROWS];
} Tpc;

/* Fills `tpc`, whose outer half has larger pads, and gives its geometry. */
const tpcgpu_geometry *make_tpc(Tpc *tpc, TpcShape shape);

/* Clusters of zeros, in no row yet. */
Frame blank_frame(const tpcgpu_geometry *tpc, uint32_t clusters);

/* Counts that many more clusters, evenly, in `rows` rows from `first_row` on. */
void spread_clusters(Frame *frame, uint32_t clusters, uint32_t first_row, uint32_t rows);

/* Makes every bit of every cluster random. */
void randomise_clusters(Frame *frame, Random *random);

/* Straight tracks through all rows of the detector's last sectors, that many in each. Every cluster
 * is on one. There are no words. */
Frame line_frame(const tpcgpu_geometry *tpc, uint32_t sectors, uint32_t lines);

/* Pads of 0, beyond the row and at the end; the first time and the last; the upper flags. */
tpcgpu_cluster extreme_cluster(Random *random);

/* The limits, the powers of 2, the points where rounding turns, and their neighbours. */
uint16_t critical_charge(Random *random);

/* The cluster finder's output, without tracks. */
Frame simulated_frame(TpcSimulation simulation);

/* Small archives of every mode, written by the reference context. */
enum { SAMPLE_ARCHIVES = 8 };
Flat sample_archive(uint32_t index);

#endif
