/* How a cluster's list of Monte Carlo labels is made: it visits the cells of its footprint in O2's
 * order, and appends each of their labels that names a particle which the list lacks. */
#ifndef TPCGPU_COMMON_CLUSTERIZER_LABELS_LISTS_H
#define TPCGPU_COMMON_CLUSTERIZER_LABELS_LISTS_H

#include "common/portable.h"

enum { PARTICLE_BITS = 58 }; /* track, event and source; the bits above are marks */

MATHS uint64_t particle_of(uint64_t label) { return label & ((UINT64_C(1) << PARTICLE_BITS) - 1); }
MATHS bool is_same_particle(uint64_t a, uint64_t b) { return particle_of(a ^ b) == 0; }

/* The window_bit() of the cell that is visited at `step`, from 0 to 24: the peak, its neighbours,
 * and then the cells behind each of those. */
MATHS int visited_cell(int step)
{
    const uint8_t cells[] = {12, 6,  11, 16, 7,  17, 8, 13, 18, 5,  0,  1, 10,
                             15, 20, 21, 2,  22, 9,  4, 3,  14, 19, 24, 23};
    return cells[step];
}

#endif
