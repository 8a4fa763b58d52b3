/* A page's header and descriptor: all that can be checked without reading a record. */
#ifndef TPCGPU_COMMON_RAW_HEAD_H
#define TPCGPU_COMMON_RAW_HEAD_H

#include "common/raw/flaws.h"
#include "common/raw/tables.h"

enum {
    PAGE_BYTES = sizeof(tpcgpu_page),
    HEADER_BYTES = 64,
    SHORT_DESCRIPTOR_BYTES = 8,
    DESCRIPTOR_BYTES = 16,
    TRIGGER_BYTES = 16,
    SHORTEST_RECORD = 6, /* that has a sample */
    LAST_VERSION = 4,
    ORBIT_CROSSINGS = 3564,
    BIN_CROSSINGS = 8
};

enum { LINK_BY_ROW = 15, LINK_BY_CARD = 21, LINK_DENSE = 22, ZERO_SUPPRESSED = 2 };
enum { HAS_TRIGGER = 1, HAS_LONG_SPAN = 2, CONTINUES = 4, DESCRIPTOR_MAGIC = 0xFD };

MATHS uint32_t byte_at(const void *data, uint32_t offset)
{
    return ((const uint8_t *)data)[offset];
}

MATHS uint32_t two_bytes_at(const void *data, uint32_t offset)
{
    const uint8_t *bytes = (const uint8_t *)data + offset;
    return bytes[0] | (uint32_t)bytes[1] << 8;
}

MATHS uint32_t page_source(const uint32_t *page) { return page[0] >> 16; }
MATHS uint32_t page_link(const uint32_t *page) { return page_source(page) & 0x3F; }
MATHS uint32_t page_cru(const uint32_t *page) { return page_source(page) >> 7; }
MATHS uint32_t page_sector(const uint32_t *page) { return page_cru(page) / TPCGPU_REGIONS; }
MATHS uint32_t page_stream(const uint32_t *page)
{
    return (page_source(page) >> 6) % SECTOR_STREAMS;
}
MATHS uint32_t page_used_size(const uint32_t *page) { return page[2] >> 16; }
MATHS uint32_t page_orbit(const uint32_t *page) { return page[5]; }
MATHS uint32_t page_counter(const uint32_t *page) { return page[9] & 0xFFFF; }
MATHS uint32_t page_data_type(const uint32_t *page) { return page[12]; }

/* What a page is. The versions count from 1. */
enum { PAGE_IS_BAD = 0, PAGE_IS_EMPTY = LAST_VERSION + 1, PAGE_IS_OTHER, PAGE_KINDS };

typedef struct PageHead {
    uint32_t kind;
    uint32_t records, samples, flags;
    uint32_t begin, end;  /* of its own records, in bytes */
    uint32_t orbit_start; /* in bunch crossings of the frame */
    uint32_t time_offset, span;
    uint32_t first_bin, last_bin;
} PageHead;

MATHS uint32_t bin_of(const PageHead *head, uint32_t crossing)
{
    return (head->orbit_start + crossing) / BIN_CROSSINGS;
}

MATHS bool is_announced(const PageHead *head, uint32_t bin)
{
    return bin - head->first_bin <= head->last_bin - head->first_bin;
}

MATHS bool is_by_row(uint32_t version) { return version <= 2; }

MATHS bool read_times(const RawRules *rules, const uint32_t *page, uint32_t version, PageHead *head,
                      Flaw *flaw)
{
    const uint32_t orbit = page_orbit(page) - rules->first_orbit, last_bin = rules->time_end - 1;
    const uint32_t last_orbit = (rules->time_end * BIN_CROSSINGS - 1) / ORBIT_CROSSINGS;
    if (orbit > last_orbit)
        return flawed(flaw, FLAW_ORBIT, page_orbit(page), rules->first_orbit,
                      rules->first_orbit + last_orbit);
    if (head->time_offset >= ORBIT_CROSSINGS)
        return flawed(flaw, FLAW_TIME_OFFSET, head->time_offset, ORBIT_CROSSINGS - 1, 0);
    head->orbit_start = orbit * ORBIT_CROSSINGS;
    head->first_bin = bin_of(head, head->time_offset);
    head->last_bin = head->first_bin + head->span - (is_by_row(version) && head->span);
    if (head->first_bin > last_bin)
        return flawed(flaw, FLAW_LATE_OFFSET, head->time_offset, head->first_bin, last_bin);
    return head->last_bin <= last_bin ||
           flawed(flaw, FLAW_SPAN, head->span, head->last_bin, last_bin);
}

MATHS bool find_card_records(const uint32_t *page, uint32_t first, PageHead *head, Flaw *flaw)
{
    const uint32_t payload = HEADER_BYTES + DESCRIPTOR_BYTES;
    head->begin = payload + 16 * first;
    head->end = page_used_size(page);
    return head->begin <= head->end ||
           flawed(flaw, FLAW_FIRST, first, 0, (head->end - payload) / 16);
}

MATHS bool find_dense_records(const uint32_t *page, uint32_t first, PageHead *head, Flaw *flaw)
{
    const uint32_t used = page_used_size(page);
    const uint32_t trailer = DESCRIPTOR_BYTES + (head->flags & HAS_TRIGGER ? TRIGGER_BYTES : 0);
    if (head->flags & HAS_LONG_SPAN) head->span += 256;
    if (used < HEADER_BYTES + trailer)
        return flawed(flaw, FLAW_USED_SIZE, used, HEADER_BYTES + trailer, 0);
    head->begin = first == 0 && head->records == 0 ? (uint32_t)HEADER_BYTES : first;
    head->end = used - trailer;
    if (head->begin < HEADER_BYTES || head->begin > head->end)
        return flawed(flaw, FLAW_FIRST, first, HEADER_BYTES, head->end);
    if (!(head->flags & CONTINUES)) return true;
    if (head->records == 0) return flawed(flaw, FLAW_NOTHING_CONTINUES, head->flags, 0, 0);
    return used == PAGE_BYTES || flawed(flaw, FLAW_NOT_FULL, used, 0, 0);
}

MATHS bool find_records(const uint32_t *page, uint32_t descriptor, uint32_t version, PageHead *head,
                        Flaw *flaw)
{
    if (is_by_row(version)) {
        head->records = head->span;
        head->begin = HEADER_BYTES + SHORT_DESCRIPTOR_BYTES;
        head->end = page_used_size(page);
        return true;
    }
    const uint32_t first = two_bytes_at(page, descriptor + 8),
                   magic = byte_at(page, descriptor + 15);
    if (magic != DESCRIPTOR_MAGIC) return flawed(flaw, FLAW_MAGIC, magic, DESCRIPTOR_MAGIC, 0);
    head->records = two_bytes_at(page, descriptor + 10);
    if (version == 3) return find_card_records(page, first, head, flaw);
    head->flags = byte_at(page, descriptor + 12);
    return find_dense_records(page, first, head, flaw);
}

MATHS uint32_t link_of_version(uint32_t version)
{
    return is_by_row(version) ? LINK_BY_ROW : version == 3 ? LINK_BY_CARD : LINK_DENSE;
}

MATHS bool read_descriptor(const RawRules *rules, const uint32_t *page, PageHead *head, Flaw *flaw)
{
    const uint32_t link = page_link(page), used = page_used_size(page);
    const uint32_t least =
        HEADER_BYTES + (link == LINK_BY_ROW ? SHORT_DESCRIPTOR_BYTES : DESCRIPTOR_BYTES);
    if (used < least || used > PAGE_BYTES) return flawed(flaw, FLAW_USED_SIZE, used, least, 0);

    const uint32_t descriptor =
        link == LINK_DENSE ? used - DESCRIPTOR_BYTES : (uint32_t)HEADER_BYTES;
    const uint32_t version = byte_at(page, descriptor), cru = two_bytes_at(page, descriptor + 2);
    if (version < 1 || version > LAST_VERSION) return flawed(flaw, FLAW_VERSION, version, 0, 0);
    if (link != link_of_version(version)) return flawed(flaw, FLAW_LINK_VERSION, version, link, 0);
    if (cru != page_cru(page)) return flawed(flaw, FLAW_SECOND_CRU, cru, page_cru(page), 0);
    if (page_sector(page) >= rules->sectors)
        return flawed(flaw, FLAW_CRU, cru, rules->sectors * TPCGPU_REGIONS - 1, 0);

    head->span = byte_at(page, descriptor + 1);
    head->time_offset = two_bytes_at(page, descriptor + 4);
    head->samples = two_bytes_at(page, descriptor + 6);
    if (!find_records(page, descriptor, version, head, flaw) ||
        !read_times(rules, page, version, head, flaw))
        return false;
    head->kind = version;
    return true;
}

/* Leaves a flaw exactly if the head's kind is PAGE_IS_BAD. */
MATHS PageHead read_head(const RawRules *rules, const uint32_t *page, Flaw *flaw)
{
    PageHead head;
    __builtin_memset(&head, 0, sizeof head);
    flaw->kind = NO_FLAW;
    const uint32_t header_version = byte_at(page, 0), link = page_link(page);
    if (header_version != 6 && header_version != 7)
        flawed(flaw, FLAW_HEADER_VERSION, header_version, 0, 0);
    else if (byte_at(page, 1) != HEADER_BYTES)
        flawed(flaw, FLAW_HEADER_SIZE, byte_at(page, 1), 0, 0);
    else if (page_used_size(page) == HEADER_BYTES) head.kind = PAGE_IS_EMPTY;
    else if (page_data_type(page) != ZERO_SUPPRESSED ||
             (link != LINK_BY_ROW && link != LINK_BY_CARD && link != LINK_DENSE))
        head.kind = PAGE_IS_OTHER;
    else read_descriptor(rules, page, &head, flaw);
    return head;
}

#endif
