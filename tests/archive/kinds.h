/* Archives of every kind that the format has, to be freed. */
#ifndef TPCGPU_TESTS_ARCHIVE_KINDS_H
#define TPCGPU_TESTS_ARCHIVE_KINDS_H

#include "archive/samples.h"

/* The reference context's. Seed 0 gave the frozen files of these names. */
typedef enum Kind {
    FAST,
    FOUND,
    TRACKS,
    ROUNDED,
    REJECTED,
    EMPTY,
    NO_PLACES,
    ODD_CLUSTERS,
    ODD_PADS,
    KINDS
} Kind;
Flat written_archive(Kind kind, uint64_t seed);

/* A valid archive that no compressor would write: random weights and constants, a table for almost
 * every context, and random tokens. Chains are as long as chance makes them, and streams may be
 * empty or start without a head. With odd seeds, values go to their extremes. */
Flat forged_archive(uint64_t seed, uint32_t clusters);

#endif
