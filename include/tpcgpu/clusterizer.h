/* The TPC cluster finder. Its clusters equal those of ALICE O2 (October 2024) bit for bit. */
#ifndef TPCGPU_CLUSTERIZER_H
#define TPCGPU_CLUSTERIZER_H

#include "buffer.h"
#include "detector.h"

typedef struct tpcgpu_clusterizer tpcgpu_clusterizer;

TPCGPU_API tpcgpu_status tpcgpu_clusterizer_create(tpcgpu_context *context,
                                                   tpcgpu_detector *detector,
                                                   tpcgpu_clusterizer **clusterizer);
TPCGPU_API tpcgpu_status tpcgpu_clusterizer_destroy(tpcgpu_clusterizer *clusterizer);

TPCGPU_API tpcgpu_status tpcgpu_clusterizer_set(tpcgpu_clusterizer *clusterizer, const char *name,
                                                double value);
TPCGPU_API tpcgpu_status tpcgpu_clusterizer_get(const tpcgpu_clusterizer *clusterizer,
                                                const char *name, double *value);

/* Finds the clusters of one time frame. Within a row they are in the order of their peaks: by time
 * bin, then pad. No input is too dense or too sparse.
 *
 * Digits sorted by sector, time, row and pad take the fast path; any other order gives the same
 * result through a sort of a copy. Charges saturate just below 1024 ADC counts.
 *
 * TPCGPU_ERROR_DATA names the first digit that lies outside the detector, is later than a cluster
 * can hold or than last_time_bin, or has a negative or non-finite charge. Failing that, it names
 * the first digit that repeats the cell of an earlier one. */
TPCGPU_API tpcgpu_status tpcgpu_clusterizer_run(tpcgpu_clusterizer *clusterizer,
                                                const tpcgpu_digits *input,
                                                const tpcgpu_clusters *output);

/* The two halves of _run: see "Start and wait" in tpcgpu.h. */
TPCGPU_API tpcgpu_status tpcgpu_clusterizer_start(tpcgpu_clusterizer *clusterizer,
                                                  const tpcgpu_digits *input,
                                                  const tpcgpu_clusters *output);
TPCGPU_API tpcgpu_status tpcgpu_clusterizer_wait(tpcgpu_clusterizer *clusterizer);

#endif
