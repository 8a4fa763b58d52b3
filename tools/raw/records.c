#include "raw/records.h"

#include <string.h>

enum {
    MAX_RECORD_BYTES = 4096,
    MAX_SHORT_SPAN = 255,
    ROW_RECORDS_START = RAW_HEADER_BYTES + RAW_DESCRIPTOR_BYTES / 2,
    LINK_WORD_BYTES = 16,
    LINK_MAGIC = 0xFC,
    CARD_GROUPS = TPCGPU_CARD_CHANNELS / 8,
    ALL_GROUPS_BIT = 0x20,
    DENSE_PAYLOAD_END = RAW_PAGE_BYTES - RAW_DESCRIPTOR_BYTES,
    TRIGGER_WORD_BYTES = 16,
    TRIGGER_FLAG = 1,
    CONTINUES_FLAG = 4
};

static const RawLane *lowest_lane(const RawBin *bin, uint32_t lanes)
{
    return &bin->lanes[__builtin_ctz(lanes)];
}

static uint32_t lowest_card(const RawStream *stream, uint32_t lanes)
{
    return stream->first_card + (uint32_t)__builtin_ctz(lanes);
}

/* Lists a lane's samples by ascending place, and returns their number. */
static uint32_t list_samples(const RawLane *lane, uint16_t *samples)
{
    uint32_t count = 0;
    for (int word = 0; word < RAW_LANE_WORDS; word++)
        for (uint64_t lit = lane->lit[word]; lit; lit &= lit - 1)
            samples[count++] = lane->samples[64 * word + __builtin_ctzll(lit)];
    return count;
}

/* Returns the end of what it wrote, as the other functions do that take `to`. */
static uint8_t *pack(uint8_t *to, const uint16_t *samples, uint32_t count, uint32_t bits)
{
    uint32_t pending = 0, pending_bits = 0;
    for (uint32_t i = 0; i < count; i++) {
        pending |= (uint32_t)samples[i] << pending_bits;
        for (pending_bits += bits; pending_bits >= 8; pending_bits -= 8, pending >>= 8)
            *to++ = (uint8_t)pending;
    }
    if (pending_bits) *to++ = (uint8_t)pending;
    return to;
}

static uint8_t channel_group(const RawLane *lane, uint32_t group)
{
    return (uint8_t)(lane->lit[group / 8] >> group % 8 * 8);
}

/* Makes sure of an open page with room for `bytes` and for `time`, where a record is never cut. */
static void make_room(RawStream *stream, uint32_t time, uint32_t bytes, uint32_t records_start)
{
    if (stream->page &&
        (stream->used + bytes > RAW_PAGE_BYTES || time - stream->first_bin >= MAX_SHORT_SPAN))
        raw_stream_close_page(stream);
    if (stream->page) return;
    raw_stream_open_page(stream, time);
    stream->used = records_start;
}

static void append(RawStream *stream, const uint8_t *bytes, uint32_t count)
{
    memcpy(stream->page + stream->used, bytes, count);
    stream->used += count;
}

static void count_record(RawStream *stream, uint32_t time, uint32_t samples)
{
    if (!stream->records++) stream->first_bin = time;
    stream->last_bin = time;
    stream->samples += samples;
}

/* ---- Versions 1 and 2 ---- */

static uint8_t *put_runs(uint8_t *to, const RawLane *row)
{
    uint8_t *run = to - 1;
    uint8_t total = 0;
    int next_pad = -1;
    for (int word = 0; word < RAW_LANE_WORDS; word++)
        for (uint64_t lit = row->lit[word]; lit; lit &= lit - 1) {
            const int pad = 64 * word + __builtin_ctzll(lit);
            if (pad != next_pad) {
                run += 2;
                run[0] = (uint8_t)pad;
            }
            run[1] = ++total;
            next_pad = pad + 1;
        }
    *to = (uint8_t)((run + 1 - to) / 2);
    return run + 2;
}

static void write_rows(RawStream *stream, uint32_t time, const RawBin *bin)
{
    uint8_t record[MAX_RECORD_BYTES];
    uint32_t starts[RAW_LANES], rows = 0, total = 0;
    uint8_t *end = record + 2 * __builtin_popcount(bin->lit_lanes);
    for (uint32_t lanes = bin->lit_lanes; lanes; lanes &= lanes - 1) {
        uint16_t samples[RAW_LANE_PLACES];
        const uint32_t count = list_samples(lowest_lane(bin, lanes), samples);
        starts[rows++] = (uint32_t)(end - record);
        end = put_runs(end, lowest_lane(bin, lanes));
        end = pack(end, samples, count, stream->version == 1 ? 10 : 12);
        total += count;
    }
    if ((end - record) % 2) *end++ = 0;

    const uint32_t bytes = (uint32_t)(end - record), empty_mask = stream->endpoint << 15;
    make_room(stream, time, bytes + 2 * (time - stream->last_bin - 1), ROW_RECORDS_START);
    for (uint32_t gap = stream->last_bin + 1; gap < time; gap++, stream->used += 2)
        put_u16(stream->page + stream->used, empty_mask);
    put_u16(record, empty_mask | bin->lit_lanes);
    for (uint32_t row = 1; row < rows; row++) put_u16(record + 2 * row, stream->used + starts[row]);
    append(stream, record, bytes);
    count_record(stream, time, total);
}

/* ---- Version 3 ---- */

static void write_link(RawStream *stream, uint32_t time, uint32_t card, const RawLane *lane)
{
    uint16_t samples[RAW_LANE_PLACES];
    const uint32_t count = list_samples(lane, samples), words = (count + 9) / 10;
    const uint32_t bytes = LINK_WORD_BYTES * (1 + words);
    make_room(stream, time, bytes, RAW_HEADER_BYTES + RAW_DESCRIPTOR_BYTES);

    uint8_t *record = stream->page + stream->used;
    for (uint32_t group = 0; group < CARD_GROUPS; group++)
        record[group] = channel_group(lane, group);
    put_u16(record + 10, (time - stream->first_bin) * RAW_BIN_CROSSINGS | words << 12);
    record[13] = (uint8_t)card;
    record[15] = LINK_MAGIC;
    for (uint32_t i = 0; i < count; i += 5)
        pack(record + LINK_WORD_BYTES + i / 5 * 8, samples + i, count - i < 5 ? count - i : 5, 12);
    stream->used += bytes;
    count_record(stream, time, count);
}

static void write_links(RawStream *stream, uint32_t time, const RawBin *bin)
{
    for (uint32_t lanes = bin->lit_lanes; lanes; lanes &= lanes - 1)
        write_link(stream, time, lowest_card(stream, lanes), lowest_lane(bin, lanes));
}

/* ---- Version 4 ---- */

static uint8_t *put_card_header(uint8_t *to, uint32_t card, const RawLane *lane)
{
    uint32_t groups = 0;
    for (uint32_t group = 0; group < CARD_GROUPS; group++)
        groups |= (uint32_t)(channel_group(lane, group) != 0) << group;
    const bool all = groups == (1u << CARD_GROUPS) - 1;
    *to++ = (uint8_t)(card | (all ? ALL_GROUPS_BIT : groups >> 8 << 6));
    if (!all) *to++ = (uint8_t)groups;
    for (; groups; groups &= groups - 1)
        *to++ = channel_group(lane, (uint32_t)__builtin_ctz(groups));
    return to;
}

static void open_dense_page(RawStream *stream, uint32_t time)
{
    if (stream->page) raw_stream_close_page(stream);
    raw_stream_open_page(stream, time);
    stream->first = RAW_HEADER_BYTES;
}

static void write_dense(RawStream *stream, uint32_t time, const RawBin *bin)
{
    uint8_t record[MAX_RECORD_BYTES], *end = record + 2;
    uint16_t samples[RAW_LANES * TPCGPU_CARD_CHANNELS];
    uint32_t count = 0;
    put_u16(record, (uint32_t)__builtin_popcount(bin->lit_lanes) | crossing_of_bin(time) << 4);
    for (uint32_t lanes = bin->lit_lanes; lanes; lanes &= lanes - 1) {
        end = put_card_header(end, lowest_card(stream, lanes), lowest_lane(bin, lanes));
        count += list_samples(lowest_lane(bin, lanes), samples + count);
    }
    const uint32_t bytes = (uint32_t)(pack(end, samples, count, 12) - record);

    if (!stream->page || stream->used == DENSE_PAYLOAD_END) open_dense_page(stream, time);
    count_record(stream, time, count);
    const uint32_t room = DENSE_PAYLOAD_END - stream->used;
    append(stream, record, bytes < room ? bytes : room);
    if (bytes <= room) return;
    stream->flags |= CONTINUES_FLAG;
    open_dense_page(stream, time);
    append(stream, record + room, bytes - room);
    stream->first = stream->used;
}

static void add_trigger_word(RawStream *stream)
{
    if (stream->used + TRIGGER_WORD_BYTES > DENSE_PAYLOAD_END)
        open_dense_page(stream, stream->last_bin);
    stream->used += TRIGGER_WORD_BYTES;
    stream->flags |= TRIGGER_FLAG;
}

/* ---- All versions ---- */

void raw_end_orbit(RawStream *stream)
{
    if (!stream->page) return;
    if (stream->version == 4) add_trigger_word(stream);
    raw_stream_close_page(stream);
}

void raw_write_bin(RawStream *stream, uint32_t time, const RawBin *bin)
{
    if (orbit_of_bin(time) != stream->orbit) raw_end_orbit(stream);
    if (stream->version <= 2) write_rows(stream, time, bin);
    else if (stream->version == 3) write_links(stream, time, bin);
    else write_dense(stream, time, bin);
}
