/* What can be wrong with a page. Each line has a flaw's name, its public cause, and its words,
 * which take the value that was found and up to two that bound it. */
#ifndef TPCGPU_COMMON_RAW_FLAWS_H
#define TPCGPU_COMMON_RAW_FLAWS_H

#include "common/services.h"

#define LOST_PAGE ": a page is missing, out of order or a duplicate"

/* clang-format off */
#define PAGE_FLAWS(X) \
    X(HEADER_VERSION, HEADER, "header version is %u, but must be 6 or 7") \
    X(HEADER_SIZE, HEADER, "header size is %u, but must be 64") \
    X(USED_SIZE, HEADER, "used size is %u, but must be 64, or %u to 8192") \
    X(VERSION, VERSION, "version is %u, but only 1 to 4 can be decoded") \
    X(LINK_VERSION, VERSION, "version is %u, which does not go with link id %u") \
    X(FRAME_VERSION, VERSION, "version is %u, but the frame's is %u") \
    X(MAGIC, MAGIC, "magic is %u, but must be %u") \
    X(RECORD_MAGIC, MAGIC, "a record's magic is %u, but must be %u") \
    X(CRU, SOURCE, "cru is %u, but the detector's last is %u") \
    X(SECOND_CRU, SOURCE, "cru is %u in the descriptor, but %u in the header's source") \
    X(ENDPOINT, SOURCE, "endpoint is %u in a row mask, but %u in the header's source") \
    X(ORBIT, TIME, "orbit is %u, but the frame has orbits %u to %u; see the settings first_orbit and last_time_bin") \
    X(TIME_OFFSET, TIME, "time_offset is %u, but an orbit's last bunch crossing is %u") \
    X(LATE_OFFSET, TIME, "time_offset is %u, which is time bin %u, but the frame's last is %u") \
    X(SPAN, TIME, "span is %u, which reaches time bin %u, but the frame's last is %u") \
    X(RECORD_TIME, TIME, "a record's time bin is %u, but time_offset and span announce %u to %u") \
    X(FIRST, LAYOUT, "first is %u, but must be %u to %u") \
    X(RECORDS, LAYOUT, "records is %u, but only %u fit the used size of %u") \
    X(ROW_RECORDS, LAYOUT, "span is %u, but only %u records fit the used size of %u") \
    X(ROW_OFFSET, LAYOUT, "a row offset is %u, but its block begins at %u") \
    X(RUNS, LAYOUT, "a row's number of runs is %u, but must be at least 1") \
    X(RUN_TOTAL, LAYOUT, "a run's total of samples is %u, but must exceed the %u before it") \
    X(DATA_WORDS, LAYOUT, "a record's number of data words is %u, but its channel mask needs %u") \
    X(CARD_COUNT, CHANNEL, "a record's number of cards is %u, but a stream has at most %u") \
    X(CARD, CHANNEL, "card is %u, which endpoint %u of region %u does not have") \
    X(ROW, CHANNEL, "a row mask is %u, but its stream has %u rows") \
    X(PAD, CHANNEL, "pad is %u, but the last in row %u is %u") \
    X(SAMPLES, SAMPLES, "samples is %u, but its records hold %u") \
    X(NOTHING_CONTINUES, CONTINUATION, "flags is %u, so a record continues, but records is 0") \
    X(NOT_FULL, CONTINUATION, "used size is %u, but must be 8192 since flags say that a record continues") \
    X(NO_NEXT_PAGE, CONTINUATION, "flags is %u, so a record continues, but no page of the same link and orbit follows" LOST_PAGE) \
    X(NEXT_COUNTER, CONTINUATION, "page counter is %u and a record continues, but the next page has %u" LOST_PAGE) \
    X(NEXT_DESCRIPTOR, CONTINUATION, "first is %u in the next page, whose used size is %u, so no record can continue there") \
    X(NEXT_FIRST, CONTINUATION, "first is %u in the next page, whose used size is %u; the record that continues there does not fit") \
    X(NO_PREVIOUS_PAGE, CONTINUATION, "first is %u, so a record ends here, but the page before is not the one with page counter %u" LOST_PAGE) \
    X(DUPLICATE, DUPLICATE, "duplicate: at time %u in sector %u it repeats a cell of its own or of an earlier page")

#define FLAW_NAME(name, cause, words) FLAW_##name,
typedef enum FlawKind { NO_FLAW, PAGE_FLAWS(FLAW_NAME) FLAW_KINDS } FlawKind;
/* clang-format on */

typedef struct Flaw {
    uint32_t kind;
    uint32_t value, bounds[2];
} Flaw;

/* The page may be sound, and its neighbour the one that is missing or bad. */
MATHS bool may_be_neighbours(uint32_t kind)
{
    return kind == FLAW_NO_NEXT_PAGE || kind == FLAW_NEXT_COUNTER || kind == FLAW_NEXT_DESCRIPTOR ||
           kind == FLAW_NO_PREVIOUS_PAGE;
}

/* The page's bytes are not what was sent. */
MATHS bool is_damage(uint32_t kind)
{
    return kind != NO_FLAW && kind != FLAW_FRAME_VERSION && kind != FLAW_DUPLICATE &&
           !may_be_neighbours(kind);
}

/* Returns false, for `return flawed(...)`. */
MATHS bool flawed(Flaw *flaw, FlawKind kind, uint32_t value, uint32_t bound, uint32_t second_bound)
{
    flaw->kind = kind;
    flaw->value = value;
    flaw->bounds[0] = bound;
    flaw->bounds[1] = second_bound;
    return false;
}

#endif
