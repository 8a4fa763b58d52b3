/* The pages of one stream while they are written. */
#ifndef TPCGPU_TOOLS_RAW_STREAM_H
#define TPCGPU_TOOLS_RAW_STREAM_H

#include <stdbool.h>
#include <tpcgpu/tpcgpu.h>

enum {
    RAW_PAGE_BYTES = sizeof(tpcgpu_page),
    RAW_HEADER_BYTES = 64,
    RAW_DESCRIPTOR_BYTES = 16, /* versions 1 and 2 have only the first half */
    RAW_PACKET_COUNTER = 13,   /* its offset in the header */
    RAW_BIN_CROSSINGS = 8,
    RAW_ORBIT_CROSSINGS = 3564
};

typedef struct RawStream {
    uint32_t version, cru, endpoint, first_orbit;
    uint32_t first_card;

    tpcgpu_page *pages;
    uint32_t page_count, page_capacity;

    /* The last page, if it is still open. */
    uint8_t *page;
    uint32_t used;
    uint32_t orbit; /* counted from the first */
    uint32_t page_counter;
    uint32_t first_bin, last_bin;
    uint32_t samples, records, first, flags;
} RawStream;

static inline uint32_t orbit_of_bin(uint32_t bin)
{
    return bin * RAW_BIN_CROSSINGS / RAW_ORBIT_CROSSINGS;
}

static inline uint32_t crossing_of_bin(uint32_t bin)
{
    return bin * RAW_BIN_CROSSINGS % RAW_ORBIT_CROSSINGS;
}

static inline void put_u16(uint8_t *to, uint32_t value)
{
    to[0] = (uint8_t)value;
    to[1] = (uint8_t)(value >> 8);
}

/* Appends a zeroed page that begins at `bin`, and has only its header in use. */
void raw_stream_open_page(RawStream *stream, uint32_t bin);

/* Writes the header, and the descriptor unless the page is empty. In version 4 that goes behind
 * what is used so far; the other versions have left room for it behind the header. */
void raw_stream_close_page(RawStream *stream);

#endif
