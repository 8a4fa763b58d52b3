/* The pad plane as the cluster finder lays it out.
 *
 * A row takes `pitch` columns: its pads, and at least two empty ones that keep a peak's window out
 * of the next time bin's line. Per-pad tables are indexed by column, rows one after the other.
 */
#ifndef TPCGPU_COMMON_CLUSTERIZER_PADS_H
#define TPCGPU_COMMON_CLUSTERIZER_PADS_H

#include "common/services.h"

MATHS uint32_t row_pitch(uint32_t pads) { return (pads + 2 + 3) & ~3u; }

typedef struct RowLayout {
    uint32_t first_column;
    uint16_t pads; /* 0 in rows that the detector lacks */
    /* Only these pads are tested for noise. */
    uint16_t tested_begin, tested_end;
} RowLayout;

typedef struct PadLayout {
    uint32_t sectors, rows;
    uint32_t columns; /* of a sector */
    uint32_t widest_pitch;
    RowLayout row[TPCGPU_MAX_ROWS];
} PadLayout;

SHARED void pad_layout_fill(PadLayout *layout, const tpcgpu_clusterizer_job *job);

/* Fills sectors * columns factors with the job's gain map, rounded as O2 stores it. */
SHARED void pad_gains_fill(float *gains, const PadLayout *layout,
                           const tpcgpu_clusterizer_job *job);

#endif
