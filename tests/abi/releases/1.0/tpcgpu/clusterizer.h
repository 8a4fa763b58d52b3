/* The TPC cluster finder. Its clusters equal those of ALICE O2 (October 2024) bit for bit. */
#ifndef TPCGPU_CLUSTERIZER_H
#define TPCGPU_CLUSTERIZER_H

#include "bound.h"
#include "detector.h"
#include "pages.h"

typedef struct tpcgpu_clusterizer tpcgpu_clusterizer;

TPCGPU_API tpcgpu_status tpcgpu_clusterizer_create(tpcgpu_context *context,
                                                   const tpcgpu_detector *detector,
                                                   tpcgpu_clusterizer **clusterizer);
TPCGPU_API tpcgpu_status tpcgpu_clusterizer_destroy(tpcgpu_clusterizer *clusterizer);

TPCGPU_API tpcgpu_status tpcgpu_clusterizer_set(tpcgpu_clusterizer *clusterizer, const char *name,
                                                double value);
TPCGPU_API tpcgpu_status tpcgpu_clusterizer_get(const tpcgpu_clusterizer *clusterizer,
                                                const char *name, double *value);

/* See bound.h. It reads digits, labels and pages. */
TPCGPU_API tpcgpu_status tpcgpu_clusterizer_bound_memory(const tpcgpu_clusterizer *clusterizer,
                                                         const tpcgpu_call_size *size,
                                                         tpcgpu_memory_bound *bound);

/* Finds the clusters of one time frame. Within a row they are in the order of their peaks: by time
 * bin, then pad. No input is too dense or too sparse.
 *
 * Digits sorted by sector, time, row and pad take the fast path; any other order gives the same
 * result through a sort of a copy. Charges saturate just below 1024 ADC counts.
 *
 * TPCGPU_ERROR_DATA names the first digit that lies outside the detector, is later than a cluster
 * can hold or than last_time_bin, or has a negative or non-finite charge. Failing that, it names
 * the first digit that repeats the cell of an earlier one. Label offsets are checked after those.
 *
 * If `output` has buffers for labels, `input` must have labels. A cluster gets those of the digits
 * that it reaches, its peak's first, in O2's order and without limit. Of labels that agree in bits
 * 0 to 57 only the first is kept. If `output` has no such buffers, no label is read. */
TPCGPU_API tpcgpu_status tpcgpu_clusterizer_run(tpcgpu_clusterizer *clusterizer,
                                                const tpcgpu_digits *input,
                                                const tpcgpu_clusters *output);

/* The same from raw pages: exactly the clusters of the digits that decoder.h describes, with the
 * same settings and errors. The digits are never stored as a whole. */
TPCGPU_API tpcgpu_status tpcgpu_clusterizer_run_pages(tpcgpu_clusterizer *clusterizer,
                                                      const tpcgpu_pages *input,
                                                      const tpcgpu_clusters *output);

/* The halves of _run and _run_pages: see "Start and wait" in tpcgpu.h. */
TPCGPU_API tpcgpu_status tpcgpu_clusterizer_start(tpcgpu_clusterizer *clusterizer,
                                                  const tpcgpu_digits *input,
                                                  const tpcgpu_clusters *output);
TPCGPU_API tpcgpu_status tpcgpu_clusterizer_start_pages(tpcgpu_clusterizer *clusterizer,
                                                        const tpcgpu_pages *input,
                                                        const tpcgpu_clusters *output);
TPCGPU_API tpcgpu_status tpcgpu_clusterizer_wait(tpcgpu_clusterizer *clusterizer);

/* Fills `report`, whose struct_size the caller has set, for the latest call that was started. It is
 * all zero if that failed or read digits. */
TPCGPU_API tpcgpu_status tpcgpu_clusterizer_report_pages(const tpcgpu_clusterizer *clusterizer,
                                                         tpcgpu_page_report *report);

#endif
