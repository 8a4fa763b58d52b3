/* The records of the three layouts: by row (versions 1 and 2), by card (3) and dense (4). Each has
 * a function that measures and checks a record, and one that visits the samples of a checked one.
 */
#ifndef TPCGPU_COMMON_RAW_RECORDS_H
#define TPCGPU_COMMON_RAW_RECORDS_H

#include "common/raw/head.h"

enum { SAMPLE_BITS = 12, LONGEST_DENSE_RECORD = 1322, CARD_RECORD_MAGIC = 0xFC };

/* A place in a page, or in the copy of a record that crosses pages. */
typedef struct Cursor {
    const uint32_t *words;
    uint32_t offset, end; /* in bytes */
} Cursor;

typedef struct Measure {
    uint32_t crossing; /* as the record states it */
    uint32_t samples;
} Measure;

/* Measuring moves the cursor past the record. It returns false with a flaw, or without one if the
 * record runs past the cursor's end. */
MATHS bool has_room(const Cursor *at, uint32_t bytes) { return at->offset + bytes <= at->end; }

/* Gets each sample in quarters of an ADC count. */
typedef void SampleVisitor(void *visit, uint32_t cell, uint32_t sample);

/* In every layout, a sample lies in exactly two bytes. */
MATHS uint32_t sample_at(const void *data, uint32_t bit, uint32_t bits)
{
    return two_bytes_at(data, bit / 8) >> bit % 8 & ((1u << bits) - 1);
}

MATHS uint32_t packed_bytes(uint32_t samples, uint32_t bits) { return (samples * bits + 7) / 8; }

/* ---- By row: a mask of rows, and for each of them runs of adjacent pads ---- */

enum { ROW_MASK = 0x7FFF };

MATHS uint32_t row_sample_bits(uint32_t version) { return version == 1 ? 10 : SAMPLE_BITS; }

MATHS bool measure_row_block(const RawTables *tables, uint32_t row, uint32_t bits, Cursor *at,
                             Measure *measure, Flaw *flaw)
{
    if (!has_room(at, 1)) return false;
    const uint32_t runs = byte_at(at->words, at->offset++);
    const uint32_t pads = tables->row_first_cell[row + 1] - tables->row_first_cell[row];
    if (runs == 0) return flawed(flaw, FLAW_RUNS, runs, 0, 0);
    if (!has_room(at, 2 * runs)) return false;
    uint32_t before = 0;
    for (uint32_t run = 0; run < runs; run++, at->offset += 2) {
        const uint32_t pad = byte_at(at->words, at->offset),
                       total = byte_at(at->words, at->offset + 1);
        if (total <= before) return flawed(flaw, FLAW_RUN_TOTAL, total, before, 0);
        const uint32_t last_pad = pad + total - before - 1;
        if (last_pad >= pads) return flawed(flaw, FLAW_PAD, max_u32(pad, pads), row, pads - 1);
        before = total;
    }
    measure->samples += before;
    at->offset += packed_bytes(before, bits);
    return has_room(at, 0);
}

MATHS bool measure_row_record(const RawTables *tables, uint32_t stream, uint32_t version,
                              Cursor *at, Measure *measure, Flaw *flaw)
{
    if (!has_room(at, 2)) return false;
    const uint32_t mask = two_bytes_at(at->words, at->offset),
                   first_row = tables->stream_first_row[stream];
    const uint32_t stream_rows = tables->stream_first_row[stream + 1] - first_row;
    uint32_t rows = mask & ROW_MASK, stated_offsets = at->offset;
    if (rows >> stream_rows) return flawed(flaw, FLAW_ROW, mask, stream_rows, 0);
    if (rows && mask >> 15 != stream % 2)
        return flawed(flaw, FLAW_ENDPOINT, mask >> 15, stream % 2, 0);
    at->offset += 2 * max_u32(count_set_bits(rows), 1);
    while (rows) {
        if (!measure_row_block(tables, first_row + lowest_set_bit(rows), row_sample_bits(version),
                               at, measure, flaw))
            return false;
        rows &= rows - 1;
        stated_offsets += 2;
        if (rows && two_bytes_at(at->words, stated_offsets) != at->offset)
            return flawed(flaw, FLAW_ROW_OFFSET, two_bytes_at(at->words, stated_offsets),
                          at->offset, 0);
    }
    at->offset += at->offset % 2;
    return true;
}

MATHS void visit_row_record(const RawTables *tables, uint32_t stream, uint32_t version,
                            const uint32_t *words, uint32_t offset, SampleVisitor *visitor,
                            void *visit)
{
    const uint32_t bits = row_sample_bits(version);
    uint32_t rows = two_bytes_at(words, offset) & ROW_MASK;
    for (offset += 2 * count_set_bits(rows); rows; rows &= rows - 1) {
        const uint32_t first_cell =
            tables->row_first_cell[tables->stream_first_row[stream] + lowest_set_bit(rows)];
        const uint32_t samples = offset + 1 + 2 * byte_at(words, offset);
        uint32_t done = 0;
        for (uint32_t run = offset + 1; run < samples; run += 2)
            for (uint32_t cell = first_cell + byte_at(words, run), total = byte_at(words, run + 1);
                 done < total; done++)
                visitor(visit, cell++,
                        sample_at(words, 8 * samples + done * bits, bits) << (SAMPLE_BITS - bits));
        offset = samples + packed_bytes(done, bits);
    }
}

/* ---- By card: a 128-bit word with a mask of channels, and then five samples to 64 bits ---- */

enum { CARD_WORD_BYTES = 16, CARD_WORD_SAMPLES = 10 };

MATHS bool check_card(const RawTables *tables, uint32_t stream, uint32_t card, Flaw *flaw)
{
    return (card < TPCGPU_REGION_CARDS && tables->stream_cards[stream] >> card & 1) ||
           flawed(flaw, FLAW_CARD, card, stream % 2, stream / 2);
}

MATHS uint32_t first_channel(uint32_t stream, uint32_t card)
{
    return stream / 2 * REGION_CHANNELS + card * TPCGPU_CARD_CHANNELS;
}

MATHS bool measure_card_record(const RawTables *tables, uint32_t stream, Cursor *at,
                               Measure *measure, Flaw *flaw)
{
    if (!has_room(at, CARD_WORD_BYTES)) return false;
    const uint32_t *word = at->words + at->offset / 4;
    const uint32_t magic = word[3] >> 24, data_words = word[2] >> 28;
    if (magic != CARD_RECORD_MAGIC)
        return flawed(flaw, FLAW_RECORD_MAGIC, magic, CARD_RECORD_MAGIC, 0);
    if (!check_card(tables, stream, word[3] >> 8 & 0xFF, flaw)) return false;
    measure->crossing = word[2] >> 16 & 0xFFF;
    measure->samples =
        count_set_bits(word[0]) + count_set_bits(word[1]) + count_set_bits(word[2] & 0xFFFF);
    const uint32_t needed = (measure->samples + CARD_WORD_SAMPLES - 1) / CARD_WORD_SAMPLES;
    if (data_words < needed) return flawed(flaw, FLAW_DATA_WORDS, data_words, needed, 0);
    at->offset += (1 + data_words) * CARD_WORD_BYTES;
    return has_room(at, 0);
}

MATHS void visit_card_record(const RawTables *tables, uint32_t stream, const uint32_t *words,
                             uint32_t offset, SampleVisitor *visitor, void *visit)
{
    const uint32_t *word = words + offset / 4;
    const uint16_t *cells = tables->channel_cell + first_channel(stream, word[3] >> 8 & 0xFF);
    for (uint32_t part = 0, done = 0; part < 3; part++)
        for (uint32_t mask = part < 2 ? word[part] : word[2] & 0xFFFF; mask;
             mask &= mask - 1, done++)
            visitor(visit, cells[32 * part + lowest_set_bit(mask)],
                    sample_at(word + 4, done / 5 * 64 + done % 5 * SAMPLE_BITS, SAMPLE_BITS));
}

/* ---- Dense: the headers of all cards, and then all their samples ---- */

enum { DENSE_START_BYTES = 2, ALL_GROUPS_FOLLOW = 0x20 };

typedef struct CardHeader {
    uint32_t card;
    uint32_t groups;  /* a bit for each group of 8 channels that has a mask */
    uint32_t mask[3]; /* those masks, one after the other */
    uint32_t bytes;
} CardHeader;

MATHS uint32_t joined_words(uint32_t low, uint32_t high, uint32_t shift)
{
    return (uint32_t)(((uint64_t)high << 32 | low) >> shift);
}

/* Reads 16 bytes. A page's descriptor leaves room for that after every record. */
MATHS void load_three_words(const uint32_t *words, uint32_t offset, uint32_t *three)
{
    const uint32_t *aligned = words + offset / 4;
    UNROLL
    for (int i = 0; i < 3; i++) three[i] = joined_words(aligned[i], aligned[i + 1], offset % 4 * 8);
}

MATHS CardHeader card_header_at(const uint32_t *words, uint32_t offset)
{
    uint32_t word[4] = {0, 0, 0, 0};
    load_three_words(words, offset, word);
    const bool is_full = word[0] & ALL_GROUPS_FOLLOW;
    const uint32_t lead = is_full ? 1 : 2;
    CardHeader header;
    header.card = word[0] & 0x1F;
    header.groups =
        is_full ? (1 << CARD_GROUPS) - 1 : (word[0] >> 8 & 0xFF) | (word[0] & 0xC0) << 2;
    const uint32_t groups = count_set_bits(header.groups);
    header.bytes = lead + groups;
    UNROLL
    for (uint32_t i = 0; i < 3; i++)
        header.mask[i] = joined_words(word[i], word[i + 1], 8 * lead) &
                         low_bits(max_u32(8 * groups, 32 * i) - 32 * i);
    return header;
}

MATHS uint32_t card_samples(const CardHeader *header)
{
    return count_set_bits(header->mask[0]) + count_set_bits(header->mask[1]) +
           count_set_bits(header->mask[2]);
}

/* Three words with a bit for each of the card's channels. */
MATHS void channel_masks(const CardHeader *header, uint32_t *masks)
{
    uint32_t rest[3] = {header->mask[0], header->mask[1], header->mask[2]};
    UNROLL
    for (uint32_t part = 0; part < 3; part++) {
        const uint32_t set = header->groups >> 4 * part & 0xF, taken = 8 * count_set_bits(set);
        masks[part] = spread_bytes(rest[0], set);
        rest[0] = joined_words(rest[0], rest[1], taken);
        rest[1] = joined_words(rest[1], rest[2], taken);
    }
}

/* Of a record's first two bytes. */
MATHS uint32_t dense_cards(uint32_t start) { return start & 0xF; }
MATHS uint32_t dense_crossing(uint32_t start) { return start >> 4; }

MATHS bool measure_dense_record(const RawTables *tables, uint32_t stream, Cursor *at,
                                Measure *measure, Flaw *flaw)
{
    if (!has_room(at, DENSE_START_BYTES)) return false;
    const uint32_t start = two_bytes_at(at->words, at->offset), cards = dense_cards(start);
    if (cards > STREAM_CARDS) return flawed(flaw, FLAW_CARD_COUNT, cards, STREAM_CARDS, 0);
    measure->crossing = dense_crossing(start);
    at->offset += DENSE_START_BYTES;
    for (uint32_t i = 0; i < cards; i++) {
        if (!has_room(at, 1)) return false;
        const CardHeader header = card_header_at(at->words, at->offset);
        if (!check_card(tables, stream, header.card, flaw)) return false;
        measure->samples += card_samples(&header);
        at->offset += header.bytes;
    }
    at->offset += packed_bytes(measure->samples, SAMPLE_BITS);
    return has_room(at, 0);
}

MATHS void visit_dense_record(const RawTables *tables, uint32_t stream, const uint32_t *words,
                              uint32_t offset, SampleVisitor *visitor, void *visit)
{
    const uint32_t first_header = offset + DENSE_START_BYTES;
    uint32_t headers_end = first_header;
    for (uint32_t i = dense_cards(byte_at(words, offset)); i > 0; i--)
        headers_end += card_header_at(words, headers_end).bytes;
    for (uint32_t next = first_header, bit = 8 * headers_end; next < headers_end;) {
        const CardHeader header = card_header_at(words, next);
        const uint16_t *cells = tables->channel_cell + first_channel(stream, header.card);
        uint32_t masks[3];
        channel_masks(&header, masks);
        const uint64_t halves[2] = {(uint64_t)masks[1] << 32 | masks[0], masks[2]};
        UNROLL
        for (uint32_t half = 0; half < 2; half++)
            for (uint64_t mask = halves[half]; mask; mask &= mask - 1, bit += SAMPLE_BITS)
                visitor(visit, cells[64 * half + lowest_set_bit(mask)],
                        sample_at(words, bit, SAMPLE_BITS));
        next += header.bytes;
    }
}

/* ---- Any layout ---- */

/* A checked record that has samples. */
typedef struct __attribute__((aligned(16))) Record {
    const uint32_t *words;
    uint32_t offset : 13, samples : 12, stream : 5, version_from_0 : 2;
    uint32_t tag; /* for whoever lists it */
} Record;

MATHS void visit_record(const RawTables *tables, Record record, SampleVisitor *visitor, void *visit)
{
    const uint32_t version = record.version_from_0 + 1u;
    if (version == 4)
        visit_dense_record(tables, record.stream, record.words, record.offset, visitor, visit);
    else if (version == 3)
        visit_card_record(tables, record.stream, record.words, record.offset, visitor, visit);
    else
        visit_row_record(tables, record.stream, version, record.words, record.offset, visitor,
                         visit);
}

#endif
