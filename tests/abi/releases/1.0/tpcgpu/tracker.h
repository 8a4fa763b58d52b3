/* The TPC tracker: it finds the tracks among clusters, and fits them. */
#ifndef TPCGPU_TRACKER_H
#define TPCGPU_TRACKER_H

#include "bound.h"
#include "buffer.h"
#include "detector.h"

typedef struct tpcgpu_tracker tpcgpu_tracker;

/* The detector must say where its pads lie. */
TPCGPU_API tpcgpu_status tpcgpu_tracker_create(tpcgpu_context *context,
                                               const tpcgpu_detector *detector,
                                               tpcgpu_tracker **tracker);
TPCGPU_API tpcgpu_status tpcgpu_tracker_destroy(tpcgpu_tracker *tracker);

/* It has every setting of the TPC fitter. */
TPCGPU_API tpcgpu_status tpcgpu_tracker_set(tpcgpu_tracker *tracker, const char *name,
                                            double value);
TPCGPU_API tpcgpu_status tpcgpu_tracker_get(const tpcgpu_tracker *tracker, const char *name,
                                            double *value);

/* See bound.h. It reads clusters. */
TPCGPU_API tpcgpu_status tpcgpu_tracker_bound_memory(const tpcgpu_tracker *tracker,
                                                     const tpcgpu_call_size *size,
                                                     tpcgpu_memory_bound *bound);

/* Replaces the contents of the buffers of `output`. Its attachment and extras may be NULL.
 * Both compressors take the result as it is.
 *
 * There may be up to 2^31 - 1 clusters, in any order within their rows. Hits and attachment follow
 * that order, and nothing else depends on it. Counts that do not add up to the number of clusters
 * are TPCGPU_ERROR_DATA. Labels are not read. */
TPCGPU_API tpcgpu_status tpcgpu_tracker_run(tpcgpu_tracker *tracker,
                                            const tpcgpu_clusters *clusters,
                                            const tpcgpu_tracks *output);

/* The two halves of _run: see "Start and wait" in tpcgpu.h. */
TPCGPU_API tpcgpu_status tpcgpu_tracker_start(tpcgpu_tracker *tracker,
                                              const tpcgpu_clusters *clusters,
                                              const tpcgpu_tracks *output);
TPCGPU_API tpcgpu_status tpcgpu_tracker_wait(tpcgpu_tracker *tracker);

#endif
