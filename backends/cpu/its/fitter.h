#ifndef TPCGPU_CPU_ITS_FITTER_H
#define TPCGPU_CPU_ITS_FITTER_H

#include "common/its/job.h"
#include "cpu/isa.h"

typedef struct RoadRange {
    const ItsFit *fit;
    const tpcgpu_its_hit *hits;
    const int32_t *roads;
    tpcgpu_its_track *tracks;
    uint64_t first, end;
    bool bypass_cache; /* the tracks are too many to stay in it */
} RoadRange;

/* Gives the position of the range's first bad index, or NO_BAD_INDEX. */
typedef uint64_t FitRoads(const RoadRange *range);
ISA_DECLARE(FitRoads, fit_roads);

#endif
