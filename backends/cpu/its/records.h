/* Between LANES records of eight words, one after the other, and a vector for each word. */
#ifndef TPCGPU_CPU_ITS_RECORDS_H
#define TPCGPU_CPU_ITS_RECORDS_H

#include "common/lanes.h"

enum { GROUP_WORDS = 8 };

typedef union RecordGroup {
    vfloat vectors[GROUP_WORDS];
    float records[LANES][GROUP_WORDS];
} RecordGroup;

#define EVERY_OTHER(lane, first) (2 * (lane) + (first))
#define IN_TURNS(lane, first) ((lane) / 2 + (lane) % 2 * LANES + (first))

/* Each round deals all words out into two piles, and three rounds make eight. */
MATHS void records_to_vectors(RecordGroup *group)
{
    UNROLL
    for (int round = 0; round < 3; round++) {
        const RecordGroup old = *group;
        UNROLL
        for (int i = 0; i < GROUP_WORDS / 2; i++) {
            const vfloat a = old.vectors[2 * i], b = old.vectors[2 * i + 1];
            group->vectors[i] = __builtin_shufflevector(a, b, ALL_LANES(EVERY_OTHER, 0));
            group->vectors[i + 4] = __builtin_shufflevector(a, b, ALL_LANES(EVERY_OTHER, 1));
        }
    }
}

MATHS void vectors_to_records(RecordGroup *group)
{
    UNROLL
    for (int round = 0; round < 3; round++) {
        const RecordGroup old = *group;
        UNROLL
        for (int i = 0; i < GROUP_WORDS / 2; i++) {
            const vfloat a = old.vectors[i], b = old.vectors[i + 4];
            group->vectors[2 * i] = __builtin_shufflevector(a, b, ALL_LANES(IN_TURNS, 0));
            group->vectors[2 * i + 1] =
                __builtin_shufflevector(a, b, ALL_LANES(IN_TURNS, LANES / 2));
        }
    }
}

#endif
