/* Digits and pages on the host. Nothing here uses Check, so that the fuzzer can share it. */
#ifndef TPCGPU_TESTS_RAW_JUDGE_FRAME_H
#define TPCGPU_TESTS_RAW_JUDGE_FRAME_H

#include <stdlib.h>
#include <string.h>

#include "raw/encoder.h"

enum { PAGE_BYTES = sizeof(tpcgpu_page), HEADER_BYTES = 64, ORBIT_CROSSINGS = 3564 };
enum { LONGEST_RECORD = 1322 }; /* in version 4 */
enum { HAS_TRIGGER_WORD = 1, LONG_SPAN = 2, CONTINUES = 4 };

/* Grows as digits are added. Starts zeroed. */
typedef struct DigitList {
    tpcgpu_digit *at;
    uint64_t count, capacity;
} DigitList;

void push_digit(DigitList *digits, tpcgpu_digit digit);
uint64_t cell_of(const tpcgpu_digit *digit); /* ascends in the decoder's order */
void sort_digits(DigitList *digits);
bool same_digits(DigitList actual, DigitList expected);

/* A time frame's pages, and how they are handed over. Starts zeroed. */
typedef struct Frame {
    tpcgpu_page *pages;
    uint32_t count, capacity;
    uint32_t first_orbit;
    uint32_t bins;         /* last_time_bin + 1; 0 leaves it unset */
    uint32_t buffer_pages; /* 0 puts them all into one buffer */
    tpcgpu_memory memory;  /* or MIXED_MEMORY */
} Frame;

enum { MIXED_MEMORY = 3 };

uint8_t *page_bytes(const Frame *frame, uint32_t page);

/* Each returns the index of the first page that it adds. `page` may be one of the frame's own. */
uint32_t push_page(Frame *frame, const tpcgpu_page *page);
uint32_t push_frame(Frame *frame, Frame other); /* frees the other's pages */
void remove_page(Frame *frame, uint32_t page);

/* The pages of sorted digits, with or without the encoder's empty ones. */
Frame encode_frame(RawFormat format, DigitList digits, bool keep_empty);

/* ---- The fields of the header and the descriptor ---- */

typedef enum Field {
    RDH_VERSION,
    RDH_SIZE,
    RDH_LINK,
    RDH_ENDPOINT,
    RDH_CRU,
    RDH_DISTANCE,
    RDH_USED,
    RDH_PACKET,
    RDH_ORBIT,
    RDH_COUNTER,
    RDH_TYPE,
    ZS_VERSION,
    ZS_SPAN,
    ZS_CRU,
    ZS_TIME_OFFSET,
    ZS_SAMPLES,
    ZS_FIRST, /* from here on only in versions 3 and 4 */
    ZS_RECORDS,
    ZS_FLAGS,
    ZS_MAGIC,
    FIELD_COUNT
} Field;

uint32_t read_bits(const uint8_t *bytes, uint32_t first_bit, uint32_t bits);
void write_bits(uint8_t *bytes, uint32_t first_bit, uint32_t bits, uint32_t value);

uint32_t field_maximum(Field field);

/* The link id and the used size say where the descriptor is, and must leave room for it. */
uint32_t get_field(const Frame *frame, uint32_t page, Field field);
void set_field(Frame *frame, uint32_t page, Field field, uint32_t value);

/* ---- Pages made by hand ---- */

typedef struct Draft {
    uint32_t version, cru, endpoint, orbit, counter;
    uint32_t span, time_offset, samples, first, records, flags;
} Draft;

uint32_t payload_start(uint32_t version);

/* Adds a page that is just long enough for `payload`. Its unused bytes are not zero. */
uint32_t push_draft(Frame *frame, Draft draft, const uint8_t *payload, uint32_t bytes);

/* Writes `bytes` bytes, 42 or more, of version 4 records for one card, in consecutive time bins
 * from the draft's time_offset. Adds them to its records and samples. */
void fill_with_records(Draft *draft, uint32_t card, uint8_t *payload, uint32_t bytes);

#endif
