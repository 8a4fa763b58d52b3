/* The Kalman fit of TPC tracks, for callers who bring their own lists of clusters. */
#ifndef TPCGPU_TPC_FITTER_H
#define TPCGPU_TPC_FITTER_H

#include "bound.h"
#include "buffer.h"
#include "detector.h"

typedef struct tpcgpu_tpc_fitter tpcgpu_tpc_fitter;

/* The detector must say where its pads lie. The first half of its sectors are on the side of
 * positive z and the others face them; each half is spread evenly around the axis. */
TPCGPU_API tpcgpu_status tpcgpu_tpc_fitter_create(tpcgpu_context *context,
                                                  const tpcgpu_detector *detector,
                                                  tpcgpu_tpc_fitter **fitter);
TPCGPU_API tpcgpu_status tpcgpu_tpc_fitter_destroy(tpcgpu_tpc_fitter *fitter);

TPCGPU_API tpcgpu_status tpcgpu_tpc_fitter_set(tpcgpu_tpc_fitter *fitter, const char *name,
                                               double value);
TPCGPU_API tpcgpu_status tpcgpu_tpc_fitter_get(const tpcgpu_tpc_fitter *fitter, const char *name,
                                               double *value);

/* See bound.h. It reads clusters, tracks and track_hits. */
TPCGPU_API tpcgpu_status tpcgpu_tpc_fitter_bound_memory(const tpcgpu_tpc_fitter *fitter,
                                                        const tpcgpu_call_size *size,
                                                        tpcgpu_memory_bound *bound);

/* Writes a track for each candidate, in their order, and their lists one after the other with the
 * hits' new states. The output's extras may be NULL, and its attachment must be.
 *
 * Of a candidate it reads first_hit, n_hits and merged_looper: it needs no rough state. One that
 * cannot be fitted comes out without `ok`, and is no error. A list that the compressors would
 * refuse is TPCGPU_ERROR_DATA. */
TPCGPU_API tpcgpu_status tpcgpu_tpc_fitter_run(tpcgpu_tpc_fitter *fitter,
                                               const tpcgpu_clusters *clusters,
                                               const tpcgpu_tracks *candidates,
                                               const tpcgpu_tracks *output);

/* The two halves of _run: see "Start and wait" in tpcgpu.h. */
TPCGPU_API tpcgpu_status tpcgpu_tpc_fitter_start(tpcgpu_tpc_fitter *fitter,
                                                 const tpcgpu_clusters *clusters,
                                                 const tpcgpu_tracks *candidates,
                                                 const tpcgpu_tracks *output);
TPCGPU_API tpcgpu_status tpcgpu_tpc_fitter_wait(tpcgpu_tpc_fitter *fitter);

#endif
