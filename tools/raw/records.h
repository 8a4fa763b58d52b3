/* The records of each version. */
#ifndef TPCGPU_TOOLS_RAW_RECORDS_H
#define TPCGPU_TOOLS_RAW_RECORDS_H

#include "raw/stream.h"

/* A lane is one of a stream's rows in versions 1 and 2, and one of its cards in the others. A place
 * in it is a pad or a channel. */
enum { RAW_LANES = 10, RAW_LANE_WORDS = 3, RAW_LANE_PLACES = 64 * RAW_LANE_WORDS };

typedef struct RawLane {
    uint64_t lit[RAW_LANE_WORDS];
    uint16_t samples[RAW_LANE_PLACES];
} RawLane;

/* What one stream has in one time bin. */
typedef struct RawBin {
    uint32_t lit_lanes;
    RawLane lanes[RAW_LANES];
} RawBin;

/* Appends a bin that has samples and is later than all before. */
void raw_write_bin(RawStream *stream, uint32_t time, const RawBin *bin);

/* Closes the open page, if there is one, as the last of its orbit. */
void raw_end_orbit(RawStream *stream);

#endif
