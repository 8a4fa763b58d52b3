#include "raw/stream.h"

#include <string.h>

#include "base/failure.h"

enum { HEADER_VERSION = 7, ZERO_SUPPRESSED = 2, LONG_SPAN_FLAG = 2, DESCRIPTOR_MAGIC = 0xFD };

void raw_stream_open_page(RawStream *stream, uint32_t bin)
{
    const bool same_orbit = stream->page_count && stream->orbit == orbit_of_bin(bin);
    if (stream->page_count == stream->page_capacity) {
        stream->page_capacity = 2 * stream->page_capacity + 1;
        stream->pages = must_reallocate(stream->pages, stream->page_capacity, RAW_PAGE_BYTES);
    }
    stream->page = memset(&stream->pages[stream->page_count++], 0, RAW_PAGE_BYTES);
    stream->used = RAW_HEADER_BYTES;
    stream->orbit = orbit_of_bin(bin);
    stream->page_counter = same_orbit ? stream->page_counter + 1 : 0;
    stream->first_bin = stream->last_bin = bin;
    stream->samples = stream->records = stream->first = stream->flags = 0;
}

static void write_descriptor(const RawStream *stream, uint8_t *descriptor)
{
    const bool by_row = stream->version <= 2;
    const uint32_t span = stream->last_bin - stream->first_bin + by_row;
    descriptor[0] = (uint8_t)stream->version;
    descriptor[1] = (uint8_t)span;
    put_u16(descriptor + 2, stream->cru);
    put_u16(descriptor + 4, crossing_of_bin(stream->first_bin));
    put_u16(descriptor + 6, stream->samples);
    if (by_row) return;
    put_u16(descriptor + 8, stream->first);
    put_u16(descriptor + 10, stream->records);
    descriptor[12] = (uint8_t)(stream->flags | (span > UINT8_MAX ? LONG_SPAN_FLAG : 0));
    descriptor[15] = DESCRIPTOR_MAGIC;
}

static void write_header(const RawStream *stream, uint32_t used)
{
    const uint32_t link = stream->version <= 2 ? 15 : stream->version == 3 ? 21 : 22;
    const uint32_t orbit = stream->first_orbit + stream->orbit;
    uint8_t *header = stream->page;
    header[0] = HEADER_VERSION;
    header[1] = RAW_HEADER_BYTES;
    put_u16(header + 2, link | stream->endpoint << 6 | stream->cru << 7);
    put_u16(header + 10, used);
    header[12] = (uint8_t)link;
    put_u16(header + 20, orbit);
    put_u16(header + 22, orbit >> 16);
    put_u16(header + 36, stream->page_counter);
    header[48] = ZERO_SUPPRESSED;
}

static uint32_t round_up(uint32_t bytes, uint32_t unit) { return (bytes + unit - 1) / unit * unit; }

void raw_stream_close_page(RawStream *stream)
{
    uint32_t used = stream->used;
    if (used > RAW_HEADER_BYTES) {
        const bool at_end = stream->version == 4;
        used = at_end ? round_up(used + RAW_DESCRIPTOR_BYTES, 32) : round_up(used, 16);
        write_descriptor(stream,
                         stream->page + (at_end ? used - RAW_DESCRIPTOR_BYTES : RAW_HEADER_BYTES));
    }
    write_header(stream, used);
    stream->page = NULL;
}
