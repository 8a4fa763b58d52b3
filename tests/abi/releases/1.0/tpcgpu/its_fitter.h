/* The Kalman fit of tracks in a barrel of silicon layers, in a uniform field along z. */
#ifndef TPCGPU_ITS_FITTER_H
#define TPCGPU_ITS_FITTER_H

#include "bound.h"
#include "buffer.h"
#include "detector.h"

typedef struct tpcgpu_its_fitter tpcgpu_its_fitter;

/* Silicon hits and the roads through them, as one argument. */
typedef struct tpcgpu_its_roads {
    uint64_t struct_size;
    tpcgpu_buffer *hits;  /* TPCGPU_RECORD_ITS_HIT */
    tpcgpu_buffer *roads; /* TPCGPU_RECORD_I32: per road, each layer's index in `hits`, or -1 */
} tpcgpu_its_roads;

TPCGPU_API tpcgpu_status tpcgpu_its_fitter_create(tpcgpu_context *context,
                                                  const tpcgpu_detector *detector,
                                                  tpcgpu_its_fitter **fitter);
TPCGPU_API tpcgpu_status tpcgpu_its_fitter_destroy(tpcgpu_its_fitter *fitter);

TPCGPU_API tpcgpu_status tpcgpu_its_fitter_set(tpcgpu_its_fitter *fitter, const char *name,
                                               double value);
TPCGPU_API tpcgpu_status tpcgpu_its_fitter_get(const tpcgpu_its_fitter *fitter, const char *name,
                                               double *value);

/* See bound.h. It reads its_hits and roads. */
TPCGPU_API tpcgpu_status tpcgpu_its_fitter_bound_memory(const tpcgpu_its_fitter *fitter,
                                                        const tpcgpu_call_size *size,
                                                        tpcgpu_memory_bound *bound);

/* Writes one record per road to `tracks` (TPCGPU_RECORD_ITS_TRACK), in the roads' order. A road
 * that cannot be fitted says why in its status, and is no error; neither is a hit that is not
 * finite or not positive definite. An index that is neither a hit's nor -1 is TPCGPU_ERROR_DATA.
 *
 * A road has one index for each of the detector's layers, in the order of flight. The index's place
 * in the road decides the material that goes with the hit: a hit's own `layer` is never read. */
TPCGPU_API tpcgpu_status tpcgpu_its_fitter_run(tpcgpu_its_fitter *fitter,
                                               const tpcgpu_its_roads *input,
                                               tpcgpu_buffer *tracks);

/* The two halves of _run: see "Start and wait" in tpcgpu.h. */
TPCGPU_API tpcgpu_status tpcgpu_its_fitter_start(tpcgpu_its_fitter *fitter,
                                                 const tpcgpu_its_roads *input,
                                                 tpcgpu_buffer *tracks);
TPCGPU_API tpcgpu_status tpcgpu_its_fitter_wait(tpcgpu_its_fitter *fitter);

#endif
