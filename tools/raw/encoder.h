/* Digits to raw pages of versions 1 to 4, laid out so that ALICE O2 reads them too. */
#ifndef TPCGPU_TOOLS_RAW_ENCODER_H
#define TPCGPU_TOOLS_RAW_ENCODER_H

#include <tpcgpu/tpcgpu.h>

#include "base/failure.h"

/* Stream 2 * region + endpoint of a sector. */
enum { RAW_SECTOR_STREAMS = 2 * TPCGPU_REGIONS };

typedef struct RawFormat {
    uint32_t version;                /* 1 to 4 */
    uint32_t first_orbit;            /* at whose start time bin 0 lies */
    const tpcgpu_detector *detector; /* NULL for ALICE, whose pad plane versions 1 and 2 need */
    const uint8_t *channel_map;      /* for versions 3 and 4: one that the detector would accept */
} RawFormat;

/* The pages of one sector, grouped by stream. A stream without digits in the first orbit begins
 * with an empty page. */
typedef struct RawSector {
    tpcgpu_page *pages; /* to be freed */
    uint64_t page_count;
    uint32_t stream_pages[RAW_SECTOR_STREAMS];
    uint64_t rounded;   /* charges that were no multiple of the format's unit; halves go up */
    uint64_t saturated; /* charges that were too large; these do not count as rounded */
} RawSector;

typedef struct RawEncoder RawEncoder;

/* Keeps none of the format's pointers. The result is to be freed. */
RawEncoder *raw_encoder_create(const RawFormat *format);

/* `digits` are all those of `sector`, sorted and unique, with finite charges of 0 or more. It fails
 * if they are not, or if one is on a pad that has no channel. Threads may share an encoder. */
bool raw_encode_sector(const RawEncoder *encoder, uint32_t sector, const tpcgpu_digit *digits,
                       uint64_t count, RawSector *result);

#endif
