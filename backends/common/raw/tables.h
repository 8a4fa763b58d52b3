/* What the decoder knows of a detector and a frame.
 *
 * A stream is one endpoint of one region's read-out unit. A cell is a pad's index within its
 * sector, so cells ascend by row and pad. A line is one time bin of one sector.
 */
#ifndef TPCGPU_COMMON_RAW_TABLES_H
#define TPCGPU_COMMON_RAW_TABLES_H

#include "common/services.h"

enum {
    SECTOR_STREAMS = 2 * TPCGPU_REGIONS,
    STREAM_CARDS = TPCGPU_REGION_CARDS / 2,
    REGION_CHANNELS = TPCGPU_REGION_CARDS * TPCGPU_CARD_CHANNELS,
    CARD_GROUPS = TPCGPU_CARD_CHANNELS / 8,
    LINE_CELLS = TPCGPU_MAX_SECTOR_CELLS
};

typedef struct RawTables {
    uint32_t stream_cards[SECTOR_STREAMS];         /* a bit for each */
    uint32_t stream_first_row[SECTOR_STREAMS + 1]; /* in the formats by row */
    uint32_t row_first_cell[TPCGPU_MAX_ROWS + 1];
    uint16_t channel_cell[TPCGPU_REGIONS * REGION_CHANNELS];
    uint16_t cell_place[LINE_CELLS]; /* its pad over its row, a byte each */
} RawTables;

SHARED void raw_tables_fill(RawTables *tables, const tpcgpu_decoder_job *job);

typedef struct RawRules {
    uint32_t sectors;
    uint32_t first_orbit, time_end;
    bool skips_bad_pages;
    bool reads_rows, reads_links; /* whether the detector says enough for those formats */
    uint32_t version;             /* of the frame; 0 takes every page as it comes */
} RawRules;

/* Pages may hold no time bin from `time_end` on. */
SHARED RawRules raw_rules(const tpcgpu_decoder_job *job, uint32_t time_end);

/* The part of a cluster finder's job that concerns its pages. */
SHARED tpcgpu_decoder_job decoder_job_of(const tpcgpu_clusterizer_job *job);

/* The last word of a tpcgpu_digit. */
MATHS uint32_t digit_place(const RawTables *tables, uint32_t sector, uint32_t cell)
{
    return (uint32_t)tables->cell_place[cell] << 8 | sector;
}

/* Samples count quarters of an ADC count, in 12 bits. */
MATHS float sample_charge(uint32_t sample) { return 0.25f * (float)sample; }

#endif
