/* The check of a whole page, which also finds its records. */
#ifndef TPCGPU_COMMON_RAW_WALK_H
#define TPCGPU_COMMON_RAW_WALK_H

#include "common/raw/records.h"

/* A record that crosses pages is copied, so that no reader has to know. */
typedef struct Stitch {
    uint32_t words[(LONGEST_DENSE_RECORD + 2 * 3 + 16) / 4];
} Stitch;

/* Offsets into a stitch are the only ones that are smaller than a header. */
typedef struct __attribute__((aligned(8))) RecordSpan {
    uint32_t time;
    uint16_t offset, samples;
} RecordSpan;

/* A page's first records, if they are known to be sound and have their spans. */
typedef struct Progress {
    uint32_t records, bytes, samples, spans;
} Progress;

typedef struct PageWalk {
    const uint32_t *page;
    const uint32_t *previous, *next; /* in the caller's list, or NULL */
    uint32_t duplicate_time;         /* the first bin in which it repeats a cell, or NO_DUPLICATE */
    Stitch *stitch;
    RecordSpan *spans; /* most_spans() of them */
    Progress done;
} PageWalk;

#define NO_DUPLICATE UINT32_MAX

/* What is known of a page after its check. */
typedef struct __attribute__((aligned(8))) CheckedPage {
    const uint32_t *words;
    uint64_t first_span;
    uint32_t index;          /* in the caller's list */
    uint16_t spans, samples; /* both 0 unless it is to be decoded */
    uint8_t kind, sector, stream;
    bool has_lost_record;
    Flaw flaw;
} CheckedPage;

MATHS bool has_records(uint32_t kind) { return kind >= 1 && kind <= LAST_VERSION; }

MATHS bool can_read(const RawRules *rules, uint32_t version)
{
    return is_by_row(version) ? rules->reads_rows : rules->reads_links;
}

/* The last record may lie mostly in the next page. */
MATHS uint32_t most_spans(const PageHead *head)
{
    if (!has_records(head->kind)) return 0;
    return min_u32(head->records, (head->end - head->begin) / SHORTEST_RECORD + 1);
}

/* An empty page, or one of another data type, has no part of a record. */
MATHS bool share_link_and_orbit(const uint32_t *a, const uint32_t *b)
{
    return a && b && page_source(a) == page_source(b) && page_orbit(a) == page_orbit(b) &&
           page_data_type(a) == page_data_type(b) && page_used_size(a) != HEADER_BYTES &&
           page_used_size(b) != HEADER_BYTES;
}

MATHS bool counters_follow(const uint32_t *a, const uint32_t *b)
{
    return page_counter(b) == ((page_counter(a) + 1) & 0xFFFF);
}

/* Several loads before the first store, which a compiler must assume to change them. */
MATHS void copy_words(uint32_t *to, const uint32_t *from, uint32_t count)
{
    enum { IN_FLIGHT = 16 };
    for (uint32_t first = 0; first < count; first += IN_FLIGHT) {
        uint32_t words[IN_FLIGHT];
        UNROLL
        for (uint32_t i = 0; i < IN_FLIGHT; i++) words[i] = first + i < count ? from[first + i] : 0;
        UNROLL
        for (uint32_t i = 0; i < IN_FLIGHT; i++)
            if (first + i < count) to[first + i] = words[i];
    }
}

/* Moves the cursor to a copy of what is left of the page, joined to the next page's beginning. Both
 * parts meet at a whole word, since the page is full. */
MATHS bool stitch_record(const PageWalk *walk, const PageHead *head, Cursor *at, Flaw *flaw)
{
    if (!share_link_and_orbit(walk->page, walk->next))
        return flawed(flaw, FLAW_NO_NEXT_PAGE, head->flags, 0, 0);
    if (!counters_follow(walk->page, walk->next))
        return flawed(flaw, FLAW_NEXT_COUNTER, page_counter(walk->page), page_counter(walk->next),
                      0);
    const uint32_t used = page_used_size(walk->next);
    const bool has_descriptor = used >= HEADER_BYTES + DESCRIPTOR_BYTES && used <= PAGE_BYTES;
    const uint32_t first =
        has_descriptor ? two_bytes_at(walk->next, used - DESCRIPTOR_BYTES + 8) : 0;
    if (first < HEADER_BYTES || first + DESCRIPTOR_BYTES > used)
        return flawed(flaw, FLAW_NEXT_DESCRIPTOR, first, used, 0);

    /* This flaw stands, unless the record fits or has one of its own. */
    flawed(flaw, FLAW_NEXT_FIRST, first, used, 0);
    const uint32_t here = at->end - at->offset;
    if (here > LONGEST_DENSE_RECORD) return false;
    const uint32_t there = min_u32(first - HEADER_BYTES, LONGEST_DENSE_RECORD - here);
    const uint32_t *from = walk->page + at->offset / 4, *rest = walk->next + HEADER_BYTES / 4;
    const uint32_t own_words = at->end / 4 - at->offset / 4;
    uint32_t *to = walk->stitch->words;
    copy_words(to, from, own_words);
    copy_words(to + own_words, rest, (there + 3) / 4 + 4);
    at->words = to;
    at->offset %= 4;
    at->end = at->offset + here + there;
    return true;
}

MATHS bool measure_record(const RawTables *tables, const PageHead *head, uint32_t stream,
                          uint32_t index, Cursor *at, RecordSpan *span, Flaw *flaw)
{
    Measure measure = {0, 0};
    bool is_sound;
    span->offset = (uint16_t)at->offset;
    if (head->kind == 4) {
        is_sound = measure_dense_record(tables, stream, at, &measure, flaw);
        span->time = bin_of(head, measure.crossing);
    } else if (head->kind == 3) {
        is_sound = measure_card_record(tables, stream, at, &measure, flaw);
        span->time = bin_of(head, head->time_offset + measure.crossing);
    } else {
        is_sound = measure_row_record(tables, stream, head->kind, at, &measure, flaw);
        span->time = head->first_bin + index;
    }
    span->samples = (uint16_t)measure.samples;
    return is_sound;
}

MATHS bool walk_records(const RawTables *tables, const PageWalk *walk, const PageHead *head,
                        CheckedPage *checked)
{
    Flaw *flaw = &checked->flaw;
    Cursor at = {walk->page, head->begin + walk->done.bytes, head->end};
    uint32_t samples = walk->done.samples, spans = walk->done.spans;
    for (uint32_t index = walk->done.records; index < head->records; index++) {
        const bool is_cut = head->flags & CONTINUES && index + 1 == head->records;
        if (is_cut && !stitch_record(walk, head, &at, flaw)) return false;
        RecordSpan span;
        if (!measure_record(tables, head, checked->stream, index, &at, &span, flaw))
            return flaw->kind == NO_FLAW &&
                   flawed(flaw, is_by_row(head->kind) ? FLAW_ROW_RECORDS : FLAW_RECORDS,
                          head->records, index, page_used_size(walk->page));
        if (span.samples == 0) continue;
        if (!is_announced(head, span.time))
            return flawed(flaw, FLAW_RECORD_TIME, span.time, head->first_bin, head->last_bin);
        samples += span.samples;
        walk->spans[spans++] = span;
    }
    flaw->kind = NO_FLAW;
    checked->spans = (uint16_t)spans;
    checked->samples = (uint16_t)samples;
    return samples == head->samples || flawed(flaw, FLAW_SAMPLES, head->samples, samples, 0);
}

/* Of a page that is sound in itself. */
MATHS bool fits_frame(const RawRules *rules, const PageWalk *walk, const PageHead *head,
                      CheckedPage *checked)
{
    Flaw *flaw = &checked->flaw;
    const bool has_lost_record = head->kind == 4 && head->begin > HEADER_BYTES &&
                                 !(share_link_and_orbit(walk->previous, walk->page) &&
                                   counters_follow(walk->previous, walk->page));
    if (has_lost_record && !rules->skips_bad_pages)
        return flawed(flaw, FLAW_NO_PREVIOUS_PAGE, head->begin,
                      (page_counter(walk->page) - 1) & 0xFFFF, 0);
    if (rules->version && head->kind != rules->version)
        return flawed(flaw, FLAW_FRAME_VERSION, head->kind, rules->version, 0);
    if (walk->duplicate_time != NO_DUPLICATE)
        return flawed(flaw, FLAW_DUPLICATE, walk->duplicate_time, checked->sector, 0);
    checked->has_lost_record = has_lost_record;
    return true;
}

/* `checked` has its words, first span and index, and the flaw that read_head() left. A page of a
 * version that cannot be read passes without records: whether that matters depends on the frame's
 * version.
 */
MATHS void check_page(const RawRules *rules, const RawTables *tables, const PageWalk *walk,
                      const PageHead *head, CheckedPage *checked)
{
    checked->spans = checked->samples = 0;
    checked->kind = (uint8_t)head->kind;
    checked->sector = (uint8_t)page_sector(walk->page);
    checked->stream = (uint8_t)page_stream(walk->page);
    checked->has_lost_record = false;
    if (!has_records(head->kind)) return;
    if ((!can_read(rules, head->kind) || walk_records(tables, walk, head, checked)) &&
        fits_frame(rules, walk, head, checked))
        return;
    checked->kind = PAGE_IS_BAD;
    checked->spans = checked->samples = 0;
}

/* Of bad pages, the one with the lowest is named. */
MATHS uint32_t naming_rank(const CheckedPage *page)
{
    return (uint32_t)may_be_neighbours(page->flaw.kind) << 31 | page->index;
}

/* Takes from a page the record that ends in the next, if that one is damaged. Returns
 * its samples. */
MATHS uint32_t drop_damaged_record(CheckedPage *page, const RecordSpan *all_spans,
                                   const CheckedPage *next)
{
    if (page->spans == 0 || !is_damage(next->flaw.kind)) return 0;
    const RecordSpan last = all_spans[page->first_span + page->spans - 1];
    if (last.offset >= HEADER_BYTES) return 0;
    page->spans--;
    page->samples -= last.samples;
    return last.samples;
}

MATHS Record record_of(const CheckedPage *page, const Stitch *stitch, RecordSpan span, uint32_t tag)
{
    Record record;
    record.words = span.offset < HEADER_BYTES ? stitch->words : page->words;
    record.samples = span.samples;
    record.offset = span.offset;
    record.stream = page->stream;
    record.version_from_0 = page->kind - 1u;
    record.tag = tag;
    return record;
}

#endif
