/* A plain decoder, written from the formats' description and sharing no code with the library. */
#ifndef TPCGPU_TESTS_RAW_JUDGE_ORACLE_H
#define TPCGPU_TESTS_RAW_JUDGE_ORACLE_H

#include "raw_judge/frame.h"

typedef struct Readout {
    uint32_t sectors;
    const uint8_t *channel_map;
} Readout;

/* What skip_bad_pages must give. It knows no causes, since a page may have several. */
typedef struct Verdict {
    DigitList digits; /* to be freed */
    uint64_t decoded_pages, empty_pages, other_pages, skipped_pages, lost_records;
    uint32_t version;
    uint32_t named_page; /* by the error without that setting; UINT32_MAX if there is none */
} Verdict;

Verdict oracle_decode(const Readout *readout, const Frame *frame);

/* The samples in a page's records, up to its first fault. */
uint32_t oracle_count_samples(const Readout *readout, const Frame *frame, uint32_t page);

#endif
