/* Sums blobs into ADC samples, adds noise and suppresses zeros, in slabs of time bins. */
#ifndef TPCGPU_TOOLS_SIMULATE_TPC_ELECTRONICS_H
#define TPCGPU_TOOLS_SIMULATE_TPC_ELECTRONICS_H

#include "blob.h"
#include "detector.h"

enum { SLAB_BINS = 64 };

typedef struct {
    uint64_t label;
    int32_t charge;
    uint32_t next;
} Share; /* a particle's part of a sample */

typedef struct {
    int32_t *samples;
    uint32_t *first_share; /* per sample, 1 + index into shares, or 0; NULL without labels */
    VECTOR(Share) shares, sorted;
    VECTOR(tpcgpu_digit) digits;
    VECTOR(uint32_t) label_ends;
    VECTOR(uint64_t) labels;
    uint64_t checksum;
} Slab;

static inline int first_bin(const Blob *b) { return b->time / PHASES - TAPS - TIME_LEAD; }

void sim_init_electronics(void);

Slab sim_create_slab(bool labels);
void sim_destroy_slab(Slab *slab);

/* Replaces the slab's digits, labels and checksum by those of the slab that begins
 * at `start_bin`. */
void sim_digitise_slab(Slab *slab, const TpcSimulation *o, int sector, int start_bin,
                       const Blob *blobs, size_t blob_count);

#endif
