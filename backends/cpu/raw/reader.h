/* Reads a frame's pages on the CPU: checks them all, lists their records by line, and then turns
 * any range of sectors into sorted digits. */
#ifndef TPCGPU_CPU_RAW_READER_H
#define TPCGPU_CPU_RAW_READER_H

#include "common/raw/verdict.h"
#include "common/raw/walk.h"
#include "cpu/device.h"

/* What the sector has before a line. */
typedef struct LineStart {
    uint64_t record, digit;
} LineStart;

typedef struct SectorLines {
    uint64_t first_page, first_line, first_record, first_digit; /* in the reader's arrays */
    uint32_t first_time, last_time;
} SectorLines;

typedef struct PageReader {
    const tpcgpu_device *device;
    const tpcgpu_decoder_job *job;
    RawRules rules;
    bool knows_duplicates;
    PageTally tally;
    BadPage first_bad;
    SectorLines sectors[TPCGPU_MAX_SECTORS + 1];

    /* Kept between calls. */
    bool has_tables;
    uint64_t wiring_version;
    Scratch tables;
    Scratch pages, heads, stitches, duplicate_times; /* one for each page of the list */
    Scratch records;                                 /* by line, and tagged with their pages */
    Scratch spans, pages_by_sector, lines, workers;
} PageReader;

/* How far a call has come when the DigitUser begins. */
#define PAGES_LISTED_AT 0.15

/* Takes all the digits that it wants from read_sectors(), and stops if that finds a duplicate. It
 * is then called again, without the pages that repeat cells. */
typedef tpcgpu_status DigitUser(void *user, PageReader *reader, bool *has_duplicates);

/* `reader` starts out as zeros but for its device. Pages hold no time bin from `time_end` on. */
tpcgpu_status read_pages(PageReader *reader, const tpcgpu_decoder_job *job, uint32_t time_end,
                         DigitUser *use, void *user);
tpcgpu_status page_reader_bound(const tpcgpu_device *dry_run, const tpcgpu_bound_request *request,
                                uint32_t time_end);
void page_reader_release(PageReader *reader);

static inline uint64_t digits_before(const PageReader *reader, uint32_t sector)
{
    return reader->sectors[sector].first_digit;
}

/* Writes the digits of sectors [first, end), in what is left of the stage. */
tpcgpu_status read_sectors(PageReader *reader, uint32_t first, uint32_t end, tpcgpu_digit *digits,
                           bool *has_duplicates);

#endif
